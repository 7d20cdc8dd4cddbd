"""Finds the native program that was installed with this package."""

from __future__ import annotations

import os
from importlib.metadata import files
from pathlib import Path


def program_path() -> Path:
    for file in files("stoker") or []:
        if file.parts[-2:] == ("bin", "stoker"):
            return Path(os.path.normpath(str(file.locate())))
    raise FileNotFoundError("the stoker program is missing: install the package again")
