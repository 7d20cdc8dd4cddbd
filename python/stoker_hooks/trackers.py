"""Keeps a trial from experiment trackers that the job's own code points at a server.

The variables that turn trackers off are set by src/tune/layer.cpp. Arguments would override them.
"""

from __future__ import annotations

import functools
import os
import sys

from . import imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _force(module: str, name: str, **forced: Any) -> None:
    """Every call of the function gets these arguments, and none by position that they replace."""

    def patch() -> None:
        owner = sys.modules[module]
        original = getattr(owner, name, None)
        if original is None:
            return

        @functools.wraps(original)
        def call(*args: Any, **kwargs: Any) -> Any:
            return original(*(() if "uri" in forced else args), **{**kwargs, **forced})

        setattr(owner, name, call)

    imports.after_import(module, patch)


def attach() -> None:
    _force("wandb", "init", mode="disabled")
    _force("neptune", "init_run", mode="debug")
    _force("mlflow", "set_tracking_uri", uri=os.environ.get("MLFLOW_TRACKING_URI"))
