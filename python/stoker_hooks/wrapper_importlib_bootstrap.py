"""The functions that stand between the job and PyTorch.

The file's name matters. `warnings` and `logging` pass over frames whose path holds both "importlib"
and "_bootstrap" when they count a `stacklevel`, so messages name the lines that they would name in
a bare run.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

from . import imports
from .dynamo import being_traced, never_compile
from .native import end_since, open_phases
from .probe import RAISED, Probe
from .session import session
from .tracebacks import from_signal_handler, hide_our_frames

_ABSENT = object()


def _give_up(error: Exception) -> bool:
    """Stops recording, unless the error is the job's and has to reach it."""
    if from_signal_handler(error):
        return False
    session.fail(error)
    return True


def wrap(original: Callable[..., Any], probe: Probe) -> Callable[..., Any]:
    muted_by, before, after = probe.muted_by, probe.before, probe.after

    # torch.profiler reads a parameter `self`, unchecked, from each frame that runs the code of
    # `Module.__call__`. So there is one, and below each wrapper gets a code object of its own.
    def wrapper(self: Any = _ABSENT, /, *args: Any, **kwargs: Any) -> Any:
        if self is not _ABSENT:
            args = (self, *args)
        # Early, so that Dynamo meets none of our state: it would guard on it and recompile.
        if being_traced():
            return original(*args, **kwargs)
        try:
            outer = open_phases()
            if outer & muted_by:
                return original(*args, **kwargs)
            note = None
            result = RAISED
            try:
                try:
                    note = before(args, kwargs)
                except Exception as error:
                    if not _give_up(error):
                        raise
                result = original(*args, **kwargs)
                return result
            finally:
                try:
                    if note is not None:
                        after(note, result)
                except Exception as error:
                    if not _give_up(error):
                        raise
                finally:
                    end_since(outer)
        except BaseException as error:
            hide_our_frames(error)
            raise

    wrapper.__code__ = wrapper.__code__.replace()
    never_compile(wrapper.__code__, nor_what_it_calls=False)
    with contextlib.suppress(ValueError):  # Built-in functions may have none.
        wrapper.__signature__ = inspect.signature(original)  # type: ignore[attr-defined]
    return functools.update_wrapper(wrapper, original)


def observe(method: Callable[[Any], Any], see: Callable[[Any, Any], None]) -> Callable[[Any], Any]:
    """A cheaper `wrap`, for a method without arguments of which only the result matters."""

    def observer(self: Any) -> Any:
        try:
            result = method(self)
            see(self, result)
            return result
        except BaseException as error:
            hide_our_frames(error)
            raise

    never_compile(observer.__code__, nor_what_it_calls=False)
    return functools.update_wrapper(observer, method)


def patch(owner: Any, name: str, probe: Probe) -> None:
    """Wraps `owner.name`, if this version of the library has it."""
    if hasattr(owner, name):
        setattr(owner, name, wrap(getattr(owner, name), probe))


def patch_when_imported(module: str, probes: dict[str, Probe]) -> None:
    """Takes names such as "function" and "Class.method"."""

    def patch_all() -> None:
        try:
            for path, probe in probes.items():
                owner, _, name = path.rpartition(".")
                found = sys.modules[module]
                patch(getattr(found, owner, None) if owner else found, name, probe)
        except Exception as error:
            session.fail(error)

    imports.after_import(module, patch_all)
