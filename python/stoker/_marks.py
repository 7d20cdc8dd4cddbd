"""Marks for loops that stoker cannot see into. Outside `stoker run` they do nothing."""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import Any, SupportsFloat, SupportsIndex, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


_RUN_LATER = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)


def _find_hooks() -> Any:
    """`stoker run` has imported its hooks before the job's first line."""
    try:
        return (
            importlib.import_module("stoker_hooks.api") if "stoker_hooks" in sys.modules else None
        )
    except (ImportError, OSError):  # The hooks of an earlier stoker, or ones that cannot record.
        return None


_hooks = _find_hooks()
# Older Dynamos cannot compare a module with None.
_IS_RECORDED = _hooks is not None


class range:
    """Names a part of the loop, as `with stoker.range("augment"):` or as a decorator.

    The names data, forward, backward, optimizer, communication and checkpoint also count as those
    phases, where stoker does not time them itself.
    """

    __slots__ = ("_name", "_pushed")

    def __init__(self, name: str) -> None:
        self._name = name
        self._pushed: list[Any] = []

    def __enter__(self) -> None:
        if _IS_RECORDED:
            self._pushed.append(_hooks.push(self._name))

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if _IS_RECORDED:
            _hooks.pop(self._pushed.pop())

    def __call__(self, function: Function) -> Function:
        # These return at once and run later, so a range around the call would time nothing.
        if not _IS_RECORDED or any(test(function) for test in _RUN_LATER):
            return function
        name = self._name

        @functools.wraps(function)
        def in_range(*args: Any, **kwargs: Any) -> Any:
            with range(name):
                return function(*args, **kwargs)

        return cast(Function, in_range)


def step(samples: SupportsIndex | None = None) -> None:
    """Ends a step, in which this process trained on so many `samples`.

    Once it is called, it alone decides where steps end.
    """
    if _IS_RECORDED:
        _hooks.step(samples)


def metric(name: str, value: SupportsFloat) -> None:
    """Records a number over time, such as the loss.

    Reading a tensor that is on a GPU waits for the GPU, so it is done once in ten seconds at most.
    """
    if _IS_RECORDED:
        _hooks.metric(name, value)
