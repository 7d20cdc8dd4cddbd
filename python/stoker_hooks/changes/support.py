"""What every change needs: its settings, a way in front of a function, and a way to give up."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
from collections.abc import Callable
from typing import Any

from .. import sites
from ..dynamo import being_traced, never_compile

settings: dict[str, Any] = {}
# By name: the line at which a change first took effect, or why it could not.
applied: dict[str, sites.Site | None] = {}
refused: dict[str, str] = {}


class UnsupportedError(Exception):
    """This job or this machine cannot have the change."""


def took_effect(name: str) -> None:
    if name not in applied:
        applied[name] = sites.caller()


def attempt(name: str, change: Callable[[], object]) -> bool:
    """A change that fails is left out, with one warning."""
    if name in refused:
        return False
    try:
        change()
    except Exception as error:
        refused[name] = str(error) if isinstance(error, UnsupportedError) else repr(error)
        message = f"stoker: warning: {name} is left out: {refused[name]}. The job goes on.\n"
        os.write(2, message.encode(errors="replace"))
    return name not in refused


def around(owner: Any, name: str, call: Callable[..., Any]) -> None:
    """Has `call(original, *arguments)` run in place of `owner.name`, except under Dynamo."""
    setattr(owner, name, in_front_of(getattr(owner, name), call))


def in_front_of(original: Callable[..., Any], call: Callable[..., Any]) -> Callable[..., Any]:
    # torch.profiler expects the parameter `self`, as in the recorder's wrappers.
    def changed(self: Any = call, /, *args: Any, **kwargs: Any) -> Any:
        if self is not call:
            args = (self, *args)
        if being_traced():
            return original(*args, **kwargs)
        return call(original, *args, **kwargs)

    changed.__code__ = changed.__code__.replace()
    never_compile(changed.__code__, nor_what_it_calls=False)
    never_compile(call.__code__, nor_what_it_calls=False)
    with contextlib.suppress(ValueError, TypeError):  # Built-in functions may have none.
        changed.__signature__ = inspect.signature(original)  # type: ignore[attr-defined]
    return functools.update_wrapper(changed, original)


def construct_with(kind: type, edit: Callable[[dict[str, Any]], None]) -> None:
    """Lets `edit` change the arguments, by name, with which `kind` is constructed."""
    signature = inspect.signature(kind.__init__)  # type: ignore[misc]

    def construct(original: Callable[..., None], /, *args: Any, **kwargs: Any) -> None:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError:  # The job's own mistake, for PyTorch to name.
            return original(*args, **kwargs)
        edit(bound.arguments)
        return original(*bound.args, **bound.kwargs)

    around(kind, "__init__", construct)
