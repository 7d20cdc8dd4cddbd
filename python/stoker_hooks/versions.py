"""Which PyTorch can be changed and tried. Recording asks for less."""

from __future__ import annotations

import re

import torch

_OLDEST = (2, 4)


def why_too_old() -> str | None:
    found = tuple(int(part) for part in re.findall(r"\d+", torch.__version__)[:2])
    if found >= _OLDEST:
        return None
    return f"it needs PyTorch {_OLDEST[0]}.{_OLDEST[1]} or later, and this is {torch.__version__}"
