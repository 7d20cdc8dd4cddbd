"""Changes to the model: any module with parameters that the job itself calls."""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any

import torch

from . import precision
from .support import UnsupportedError, around, attempt, refused, settings, took_effect

NAMES = ("precision", "channels_last", "fp8", "compile", "cuda_graphs")

_torch: Any = torch
_FIRST_GPU_WITH_FP8 = (8, 9)


class _Depth(threading.local):
    inside = False


_depth = _Depth()
# The kind of device of each module that has been met; empty for one that is no model.
_devices: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()


def _uses_transformer_engine(model: Any) -> bool:
    return any(type(one).__module__.startswith("transformer_engine") for one in model.modules())


def _to_fp8(model: Any, device: str) -> None:
    if device != "cuda" or torch.cuda.get_device_capability() < _FIRST_GPU_WITH_FP8:
        raise UnsupportedError("it needs a GPU with FP8")
    if _uses_transformer_engine(model):
        return
    try:
        float8 = importlib.import_module("torchao.float8")
    except ImportError:
        raise UnsupportedError("it needs torchao, or a model of Transformer Engine") from None

    def fits(layer: Any, _name: str) -> bool:
        return bool(layer.in_features % 16 == 0 and layer.out_features % 16 == 0)

    float8.convert_to_float8_training(model, module_filter_fn=fits)


def _to_channels_last(model: Any, _device: str) -> None:
    if not any(one.dim() == 4 for one in model.parameters()):
        raise UnsupportedError("the model has no convolutions")
    for one in model.parameters():
        if one.dim() == 4:
            one.data = one.data.contiguous(memory_format=torch.channels_last)


def _compile(model: Any, device: str) -> None:
    if settings.get("cuda_graphs") and device != "cuda":
        raise UnsupportedError("it needs a GPU")
    if model._compiled_call_impl is None and not hasattr(model, "_orig_mod"):
        model.compile(mode="reduce-overhead" if settings.get("cuda_graphs") else None)


_PREPARATIONS: dict[str, Callable[[Any, str], None]] = {
    "precision": precision.check,
    "channels_last": _to_channels_last,
    "fp8": _to_fp8,
    "compile": _compile,
    "cuda_graphs": _compile,
}


def _meet(module: Any) -> str:
    first = next((one for one in module.parameters() if one.requires_grad), None)
    device = _devices[module] = "" if first is None else first.device.type
    for name, prepare in _PREPARATIONS.items():
        wanted = device and settings.get(name)
        if wanted and attempt(name, functools.partial(prepare, module, device)):
            took_effect(name)
    return device


def _call(original: Callable[..., Any], module: Any, /, *args: Any, **kwargs: Any) -> Any:
    # In backward, a part of the model is recomputed as it first ran.
    if _depth.inside or _torch._C._current_graph_task_id() >= 0:
        return original(module, *args, **kwargs)
    if type(module).__hash__ is None or torch.utils.data.get_worker_info() is not None:
        return original(module, *args, **kwargs)
    device = _devices.get(module)
    if not (_meet(module) if device is None else device):
        return original(module, *args, **kwargs)
    forward = functools.partial(original, module, *args, **kwargs)
    engine = sys.modules.get("transformer_engine.pytorch")
    in_fp8 = engine and settings.get("fp8") and "fp8" not in refused
    _depth.inside = True
    try:
        with engine.fp8_autocast() if engine and in_fp8 else contextlib.nullcontext():
            if precision.is_wanted() and "precision" not in refused:
                return precision.run(_devices[module], forward)
            return forward()
    finally:
        _depth.inside = False


def attach() -> None:
    around(torch.nn.Module, "__call__", _call)
