"""What a hook does before and after one of the job's calls."""

from __future__ import annotations

import threading
from typing import Any

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]

RAISED = object()
"""The result of a call that ended with an exception."""


class _OpenPhases(threading.local):
    mask = 0


open_phases = _OpenPhases()


def mask_of(*phases: int) -> int:
    return sum(1 << phase for phase in phases)


def identity(thing: object) -> int:
    """A 32-bit number that tells one module or optimizer from another."""
    return (id(thing) >> 4) & 0xFFFFFFFF


class Probe:
    opens = 0
    """The phase that the call is, as a mask."""

    muted_by = 0
    """Phases inside which the call is not looked at."""

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        """Returns a note for `after`, or None to leave this call out."""
        raise NotImplementedError

    def after(self, note: Any, result: Any) -> None:
        raise NotImplementedError
