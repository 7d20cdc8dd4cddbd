"""Keeps the hooks out of `torch.compile`'s sight, without importing Dynamo, which takes seconds."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import torch

_torch: Any = torch
_frames = _torch._C._dynamo.eval_frame
_compiler = getattr(torch, "compiler", None)

# Dynamo knows this function and takes it as True; run by Python it returns False.
being_traced: Callable[[], bool] = (
    getattr(_compiler, "is_dynamo_compiling", None) or _torch._utils.is_compiling
)


# Whether a compiler is running the model to learn its graph. As a partial it runs no bytecode.
rehearsing: Callable[[], Any] = functools.partial(
    vars(_compiler).get if _compiler else {}.get, "_is_compiling_flag"
)


def called_by_compiler() -> bool:
    """Whether the nearest caller outside `torch.fx` and the hooks runs compiled code."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__name__", "").startswith(
        ("stoker_hooks", "torch.fx")
    ):
        frame = frame.f_back
    module = "" if frame is None else frame.f_globals.get("__name__", "")
    return bool(module.startswith(("torch._dynamo", "torch._functorch", "torch._inductor")))


def never_compile(code: CodeType, nor_what_it_calls: bool = True) -> None:
    """After a graph break Dynamo offers to compile every frame that runs, ours included."""
    if hasattr(_frames, "set_code_exec_strategy"):
        action = _frames._FrameAction
        below = action.SKIP if nor_what_it_calls else action.DEFAULT
        _frames.set_code_exec_strategy(code, _frames._FrameExecStrategy(action.SKIP, below))
    else:
        _frames.skip_code(code)


def never_compile_module(module: ModuleType) -> None:
    """Covers the functions and methods that `module` defines, but not functions nested in them."""
    for member in list(vars(module).values()):
        for function in vars(member).values() if isinstance(member, type) else [member]:
            if isinstance(function, FunctionType) and function.__module__ == module.__name__:
                never_compile(function.__code__)


never_compile(being_traced.__code__)
