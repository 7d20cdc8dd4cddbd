"""Changes to a job that are made from outside it. src/changes/recipe.cpp lists the same names."""

from __future__ import annotations

import json

from . import checkpoints, copies, loaders, models, optimizers, precision, process
from .support import attempt, settings

_UNITS = (process, loaders, copies, checkpoints, optimizers, precision, models)


def apply(recipe: str) -> None:
    """Takes the JSON that stoker made of a recipe, once PyTorch has been imported."""
    settings.update(json.loads(recipe))
    for unit in _UNITS:
        wanted = [name for name in unit.NAMES if settings.get(name, False) is not False]
        if wanted:
            attempt(wanted[0], unit.attach)
