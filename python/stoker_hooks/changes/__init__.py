"""Changes to a job that are made from outside it. src/changes/recipe.cpp lists the same names."""

from __future__ import annotations

import json
import os

from ..versions import why_too_old
from . import checkpoints, copies, loaders, models, optimizers, precision, process
from .support import attempt, settings

_UNITS = (process, loaders, copies, checkpoints, optimizers, precision, models)


def apply(recipe: str) -> None:
    """Takes the JSON that stoker made of a recipe, once PyTorch has been imported."""
    settings.update(json.loads(recipe))
    if settings and (reason := why_too_old()):
        settings.clear()
        os.write(
            2, f"stoker: warning: the recipe is left out: {reason}. The job goes on.\n".encode()
        )
    for unit in _UNITS:
        wanted = [name for name in unit.NAMES if settings.get(name, False) is not False]
        if wanted:
            attempt(wanted[0], unit.attach)
