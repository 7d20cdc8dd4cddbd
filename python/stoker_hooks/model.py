"""Times forward, backward and the optimizer."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import torch

from . import native, sites
from .batches import leading_dimension
from .dynamo import rehearsing
from .native import BACKWARD, FETCH, FORWARD, LOADER_START, OPTIMIZER
from .probe import Arguments, Keywords, Probe, identity, mask_of
from .session import session, world_size
from .wrapper_importlib_bootstrap import patch, wrap

_torch: Any = torch


class Forward(Probe):
    """The outermost module only. Transforms in a data set and recomputation are not forward."""

    opens = mask_of(FORWARD)
    muted_by = mask_of(FORWARD, BACKWARD, FETCH, LOADER_START)

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if rehearsing() or not session.start():
            return None
        module = args[0]
        flags = 0 if torch.is_grad_enabled() else native.FORWARD_NO_GRAD
        if not getattr(module, "training", True):
            flags |= native.FORWARD_EVAL_MODE
        size = leading_dimension(args[1:]) or leading_dimension(kwargs)
        native.begin(FORWARD)
        return flags, identity(module), 0, size

    def after(self, note: Any, result: Any) -> None:
        native.end(FORWARD, *note)


def _stamp_last_gradient(_gradients: Any) -> None:
    # Queued from the graph's first node, it runs ahead of the callback in which DDP waits.
    _torch.autograd.Variable._execution_engine.queue_callback(native.last_gradient)


def _watch_for_last_gradient(roots: Any) -> Any:
    """Returns the handle of a hook on the loss's node, which lasts for this one call."""
    compiled = sys.modules.get("torch._dynamo.compiled_autograd")
    if world_size() < 2 or getattr(compiled, "compiled_autograd_enabled", False):
        return None
    root = roots[0] if isinstance(roots, (tuple, list)) and roots else roots
    node = getattr(root, "grad_fn", None)
    return None if node is None else node.register_prehook(_stamp_last_gradient)


class Backward(Probe):
    opens = mask_of(BACKWARD)
    muted_by = mask_of(BACKWARD, FETCH)

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if rehearsing() or not session.start():
            return None
        site = 0
        if not session.has_trained:
            session.has_trained = True
            session.describe_setup()
            site = session.site_id(sites.caller())
        accumulates = kwargs.get("accumulate_grad", True)
        handle = _watch_for_last_gradient(args[0]) if accumulates and args else None
        native.begin(BACKWARD)
        return 0 if accumulates else native.BACKWARD_GRAD_ONLY, site, handle

    def after(self, note: Any, result: Any) -> None:
        flags, site, handle = note
        native.end(BACKWARD, flags, 0, site, 0)
        if handle is not None:
            handle.remove()


class OptimizerStep(Probe):
    """The outermost step: a subclass's, a wrapper's, or the gradient scaler's, which may skip."""

    opens = muted_by = mask_of(OPTIMIZER)

    def __init__(self, position: int) -> None:
        self._position = position

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if rehearsing() or not session.start():
            return None
        optimizer = args[self._position] if len(args) > self._position else kwargs.get("optimizer")
        native.begin(OPTIMIZER)
        return identity(optimizer)

    def after(self, note: Any, result: Any) -> None:
        native.end(OPTIMIZER, 0, note, 0, 0)


def _attach_to_optimizers() -> None:
    # PyTorch passes each optimizer class's `step` through this function once.
    add_hooks = _torch.optim.Optimizer.profile_hook_step

    def profile_hook_step(step: Callable[..., Any]) -> Callable[..., Any]:
        return wrap(add_hooks(step), OptimizerStep(0))

    _torch.optim.Optimizer.profile_hook_step = staticmethod(profile_hook_step)
    scaler = getattr(torch.amp, "GradScaler", None) or torch.cuda.amp.GradScaler
    patch(scaler, "step", OptimizerStep(1))


def attach() -> None:
    patch(torch.nn.Module, "__call__", Forward())
    # Every way of running backward ends in the first, which Dynamo does not know by name.
    has_engine_call = hasattr(torch.autograd, "_engine_run_backward")
    patch(torch.autograd, "_engine_run_backward" if has_engine_call else "backward", Backward())
    _attach_to_optimizers()
