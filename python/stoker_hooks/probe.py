"""What a hook does before and after one of the job's calls."""

from __future__ import annotations

from typing import Any

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]

RAISED = object()
"""The result of a call that ended with an exception."""


def mask_of(*phases: int) -> int:
    return sum(1 << phase for phase in phases)


class Probe:
    """The phases that `before` begins end with the call."""

    muted_by = 0
    """Phases inside which the call is not looked at."""

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        """Returns a note for `after`, or None if there is no need of that."""
        raise NotImplementedError

    def after(self, note: Any, result: Any) -> None:
        raise NotImplementedError
