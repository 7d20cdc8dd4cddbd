"""Times forward, backward and the optimizer."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import is_grad_enabled
from torch.fx import GraphModule

from . import native, sites
from .batches import leading_dimension, plain_size
from .census import census_of
from .dynamo import called_by_compiler, rehearsing
from .native import BACKWARD, FETCH, FORWARD, LOADER_START, OPTIMIZER, begin
from .probe import Arguments, Keywords, Probe, mask_of
from .session import session
from .wrapper_importlib_bootstrap import patch, wrap

_torch: Any = torch
_jit_trace = _torch._C._get_tracing_state
# Not negative inside backward, which for a GPU runs on a thread where no phase of ours is open.
_graph_task = _torch._C._current_graph_task_id


class Forward(Probe):
    """The outermost module only. Transforms in a data set and recomputation are not forward."""

    muted_by = mask_of(FORWARD, BACKWARD, FETCH, LOADER_START)

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if rehearsing() or _jit_trace() or _graph_task() >= 0:
            return
        if not (session.recording or session.start()):
            return
        module = args[0]
        session.calls_until_review -= 1
        if session.calls_until_review < 0:
            session.review()
            if issubclass(type(module), torch.nn.DataParallel) and len(module.device_ids) > 1:
                session.describe_process(data_parallel=len(module.device_ids))
        flags = 0 if is_grad_enabled() else native.FORWARD_NO_GRAD
        if not getattr(module, "training", True):
            flags |= native.FORWARD_EVAL_MODE
        first = args[1] if len(args) > 1 else None
        size = plain_size(first) or leading_dimension(args[1:]) or leading_dimension(kwargs)
        if isinstance(module, GraphModule) and called_by_compiler():
            flags = size = 0  # Its inputs include the weights, and it runs without gradients.
        begin(FORWARD, flags, id(module) >> 4, 0, size)


def _stamp_last_gradient(_gradients: Any) -> None:
    # Queued from the graph's first node, it runs ahead of the callback in which DDP waits.
    _torch.autograd.Variable._execution_engine.queue_callback(native.last_gradient)


def _watch_for_last_gradient(roots: Any) -> Any:
    """Returns the handle of a hook on the loss's node, which lasts for this one call."""
    compiled = sys.modules.get("torch._dynamo.compiled_autograd")
    if getattr(compiled, "compiled_autograd_enabled", False):
        return None
    root = roots[0] if isinstance(roots, (tuple, list)) and roots else roots
    node = getattr(root, "grad_fn", None)
    return None if node is None else node.register_prehook(_stamp_last_gradient)


class Backward(Probe):
    muted_by = mask_of(BACKWARD, FETCH)

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if rehearsing() or _graph_task() >= 0 or not (session.recording or session.start()):
            return None
        site = 0
        if not session.has_trained:
            session.has_trained = True
            session.describe_setup()
            session.describe_process(**census_of(args[0] if args else ()))
            site = session.site_id(sites.caller())
        if not kwargs.get("accumulate_grad", True):
            begin(BACKWARD, native.BACKWARD_GRAD_ONLY, 0, site)
            return None
        handle = _watch_for_last_gradient(args[0]) if session.ranks > 1 and args else None
        begin(BACKWARD, 0, 0, site)
        return handle

    def after(self, note: Any, result: Any) -> None:
        note.remove()


class OptimizerStep(Probe):
    """The outermost step: a subclass's, a wrapper's, or the gradient scaler's, which may skip."""

    muted_by = mask_of(OPTIMIZER)

    def __init__(self, position: int) -> None:
        self._position = position

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if rehearsing() or _graph_task() >= 0 or not (session.recording or session.start()):
            return
        optimizer = args[self._position] if len(args) > self._position else kwargs.get("optimizer")
        begin(OPTIMIZER, 0, id(optimizer) >> 4)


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
