"""One kernel for a whole update."""

from __future__ import annotations

import inspect
from typing import Any

import torch

from .support import construct_with, took_effect

NAMES = ("fused_optimizer",)


def _fuse(arguments: dict[str, Any]) -> None:
    if arguments.get("fused") is None and not arguments.get("differentiable"):
        arguments.update(fused=True, foreach=None)
        took_effect("fused_optimizer")


def attach() -> None:
    for kind in (torch.optim.Adam, torch.optim.AdamW, torch.optim.SGD):
        if "fused" in inspect.signature(kind).parameters:
            construct_with(kind, _fuse)
