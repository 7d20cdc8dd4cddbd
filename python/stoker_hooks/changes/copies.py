"""Copies to the GPU that do not block. One to the host must, or it is read unwritten."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

import torch

from .support import around, took_effect

NAMES = ("non_blocking",)

_torch: Any = torch
_pinned_by_loader: weakref.WeakValueDictionary[int, torch.Tensor] = weakref.WeakValueDictionary()


def _may_overlap(tensor: Any) -> bool:
    """A pinned buffer of the job's own may be filled again while its copy is still under way."""
    if type(tensor) is not torch.Tensor or tensor.device.type != "cpu":
        return False
    return _pinned_by_loader.get(id(tensor)) is tensor or not tensor.is_pinned()


def _names_gpu(value: Any) -> bool:
    if isinstance(value, str):
        return value.startswith("cuda")
    device = value.device if isinstance(value, torch.Tensor) else value
    return type(value) is int or (isinstance(device, torch.device) and device.type == "cuda")


def _copy(original: Callable[..., Any], tensor: Any, /, *args: Any, **kwargs: Any) -> Any:
    target = args[0] if args else kwargs.get("device")
    to_gpu = original.__name__ == "cuda" or _names_gpu(target)
    chosen = "non_blocking" in kwargs or any(type(value) is bool for value in args)
    if to_gpu and not chosen and _may_overlap(tensor):
        took_effect("non_blocking")
        kwargs["non_blocking"] = True
    return original(tensor, *args, **kwargs)


def _pin(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    pinned = original(*args, **kwargs)
    if type(pinned) is torch.Tensor and pinned is not args[0]:
        _pinned_by_loader[id(pinned)] = pinned
    return pinned


def attach() -> None:
    around(torch.Tensor, "to", _copy)
    around(torch.Tensor, "cuda", _copy)
    # Lazy modules' parameters allow a few methods, which they know by identity.
    _torch.nn.parameter.UninitializedTensorMixin._allowed_methods += [
        torch.Tensor.to,
        torch.Tensor.cuda,
    ]
    around(_torch.utils.data._utils.pin_memory, "pin_memory", _pin)
