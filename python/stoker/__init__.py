"""stoker finds out why training is slow. The `stoker` command does the work."""

from importlib.metadata import version

__version__ = version("stoker")
