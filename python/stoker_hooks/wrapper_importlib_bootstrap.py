"""The one function that stands between the job and PyTorch.

The file's name matters. `warnings` and `logging` pass over frames whose path holds both "importlib"
and "_bootstrap" when they count a `stacklevel`, so messages name the lines that they would name in
a bare run.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any

from .dynamo import being_traced, never_compile
from .probe import RAISED, Probe, open_phases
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
    opens, muted_by, before, after = probe.opens, probe.muted_by, probe.before, probe.after

    # torch.profiler reads a parameter `self`, unchecked, from each frame that runs the code of
    # `Module.__call__`. So there is one, and below each wrapper gets a code object of its own.
    def wrapper(self: Any = _ABSENT, /, *args: Any, **kwargs: Any) -> Any:
        if self is not _ABSENT:
            args = (self, *args)
        # Early, so that Dynamo meets none of our state: it would guard on it and recompile.
        if being_traced():
            return original(*args, **kwargs)
        try:
            outer = open_phases.mask
            if outer & muted_by:
                return original(*args, **kwargs)
            note = None
            result = RAISED
            try:
                open_phases.mask = outer | opens
                try:
                    note = before(args, kwargs)
                except Exception as error:
                    if not _give_up(error):
                        raise
                result = original(*args, **kwargs)
                return result
            finally:
                open_phases.mask = outer
                if note is not None:
                    try:
                        after(note, result)
                    except Exception as error:
                        if not _give_up(error):
                            raise
        except BaseException as error:
            hide_our_frames(error)
            raise

    wrapper.__code__ = wrapper.__code__.replace()
    never_compile(wrapper.__code__, nor_what_it_calls=False)
    with contextlib.suppress(ValueError):  # Built-in functions may have none.
        wrapper.__signature__ = inspect.signature(original)  # type: ignore[attr-defined]
    return functools.update_wrapper(wrapper, original)


def patch(owner: Any, name: str, probe: Probe) -> None:
    """Wraps `owner.name`, if this version of the library has it."""
    if hasattr(owner, name):
        setattr(owner, name, wrap(getattr(owner, name), probe))
