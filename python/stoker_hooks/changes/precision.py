"""Autocast around the model, and for fp16 a gradient scaler that the job does not see."""

from __future__ import annotations

import copy
import dataclasses
import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_map, tree_map_only

from .support import UnsupportedError, around, in_front_of, settings

NAMES = ("precision",)

_torch: Any = torch
_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
# As torch.amp.GradScaler has them.
_FIRST_SCALE = 65536.0
_STEPS_UNTIL_GROWTH = 2000


class _Scaler:
    """Gradients are unscaled as they arrive, so the job can clip, log and accumulate them."""

    def __init__(self) -> None:
        self.in_use = False
        self.scale = _FIRST_SCALE
        self.updates = 0
        self.skipped = 0
        self._good_steps = 0
        self._scaled = False
        self._optimizers: weakref.WeakSet[Any] = weakref.WeakSet()

    def note_optimizer(self, original: Callable[..., None], optimizer: Any, group: Any) -> None:
        self._optimizers.add(optimizer)
        original(optimizer, group)

    def backward(self, original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if not self.in_use or self._scaled or not kwargs.get("accumulate_grad") or len(args) < 2:
            return original(*args, **kwargs)
        trained = {one for own in self._optimizers for one in _parameters(own) if one.requires_grad}
        handles = [one.register_hook(lambda gradient: gradient / self.scale) for one in trained]
        self._scaled = True
        try:
            return original(
                args[0], tuple(one * self.scale for one in args[1]), *args[2:], **kwargs
            )
        finally:
            self._scaled = False
            for handle in handles:
                handle.remove()

    def step(
        self, original: Callable[..., Any], optimizer: Any, /, *args: Any, **kwargs: Any
    ) -> Any:
        if isinstance(optimizer, torch.optim.LBFGS):  # It calls its closure many times.
            return original(optimizer, *args, **kwargs)
        # Lightning runs backward in a closure, which has to come before the check.
        closure = args[0] if args else kwargs.get("closure")
        loss = None
        if closure is not None:
            with torch.enable_grad():
                loss = closure()
            args, kwargs = (), {"closure": lambda: loss}
        if not self.in_use:
            return original(optimizer, *args, **kwargs)
        gradients = [one.grad for one in _parameters(optimizer) if one.grad is not None]
        self.updates += 1
        if gradients and not torch.stack([one.sum() for one in gradients]).sum().isfinite():
            self.skipped += 1
            self.scale, self._good_steps = max(self.scale / 2, 1.0), 0
            return loss
        self._good_steps += 1
        if self._good_steps % _STEPS_UNTIL_GROWTH == 0:
            self.scale *= 2
        return original(optimizer, *args, **kwargs)


scaler = _Scaler()


def _parameters(optimizer: Any) -> list[Any]:
    return [one for group in optimizer.param_groups for one in group["params"]]


def _is_sharded(module: Any) -> bool:
    names = {kind.__name__ for kind in type(module).__mro__}
    return not names.isdisjoint({"FSDPModule", "FullyShardedDataParallel"})


def check(model: Any, device: str) -> None:
    # FSDP sets its shards' gradients itself, past the hooks that would unscale them.
    if settings["precision"] == "fp16" and any(map(_is_sharded, model.modules())):
        raise UnsupportedError("under FSDP, fp16 needs the job's own gradient scaler")
    # Its threads take over whether autocast is on, but not its type.
    replicated = isinstance(model, torch.nn.DataParallel) and len(model.device_ids) > 1
    if settings["precision"] == "bf16" and replicated:
        raise UnsupportedError("DataParallel would run its replicas in fp16")
    emulated = device == "cuda" and torch.cuda.get_device_capability()[0] < 8
    if settings["precision"] == "bf16" and emulated and torch.version.hip is None:
        raise UnsupportedError("this GPU has no bf16")


def is_wanted() -> bool:
    """Not where the job has chosen a precision itself."""
    own = torch.is_autocast_enabled() or torch.is_autocast_enabled("cpu")
    return settings.get("precision") in _TYPES and not own


def run(device: str, forward: Callable[[], Any]) -> Any:
    """The results are in single precision, as the job's loss and metrics expect them."""
    kind = _TYPES[settings["precision"]]
    scaler.in_use = kind is torch.float16
    with torch.autocast(device, kind):
        result = forward()
    return _in_single_precision(result, kind)


def _in_single_precision(result: Any, kind: torch.dtype) -> Any:
    def convert(leaf: Any) -> Any:
        if isinstance(leaf, torch.Tensor):
            return leaf.float() if leaf.dtype is kind else leaf
        if (
            dataclasses.is_dataclass(leaf)
            and hasattr(leaf, "__dict__")
            and not isinstance(leaf, type)
        ):
            leaf = copy.copy(leaf)
            vars(leaf).update(tree_map_only(torch.Tensor, convert, vars(leaf)))
        return leaf

    return tree_map(convert, result)


def attach() -> None:
    if settings["precision"] != "fp16":
        return
    optimizer = _torch.optim.Optimizer
    around(optimizer, "add_param_group", scaler.note_optimizer)
    around(torch.autograd, "_engine_run_backward", scaler.backward)
    add_hooks = optimizer.profile_hook_step
    optimizer.profile_hook_step = staticmethod(
        lambda step: in_front_of(add_hooks(step), scaler.step)
    )
