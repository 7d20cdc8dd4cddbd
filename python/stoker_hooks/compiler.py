"""Times `torch.compile`'s work, through the calls that tell its own callbacks of it."""

from __future__ import annotations

import re
import sys
from typing import Any

from . import imports, native, sites
from .dynamo import never_compile
from .native import COMPILE
from .session import session

# "3/1" is the second compilation of the fourth frame.
_COMPILED_BEFORE = re.compile(r"\d+/[1-9]")


def _begin(arguments: tuple[Any, ...]) -> None:
    if not session.start():
        return
    details = arguments[0] if arguments else None
    by_dynamo = getattr(getattr(details, "callback_trigger", None), "name", "") == "DYNAMO"
    again = by_dynamo and _COMPILED_BEFORE.search(str(getattr(details, "compile_id", "")))
    native.begin(COMPILE, native.COMPILE_AGAIN if again else 0, 0, session.site_id(sites.caller()))


def _attach_to_handler() -> None:
    # Not as a callback, which `torch.compiler.reset()` would remove and the job could count.
    handler = getattr(sys.modules["torch._dynamo.callback"], "CompilationCallbackHandler", None)
    start = getattr(handler, "run_start_callbacks", None)
    end = getattr(handler, "run_end_callbacks", None)
    if handler is None or start is None or end is None:
        return

    def run_start_callbacks(self: Any, *arguments: Any) -> None:
        start(self, *arguments)
        try:
            _begin(arguments)
        except Exception as error:
            session.fail(error)

    def run_end_callbacks(self: Any, *arguments: Any) -> None:
        native.end(COMPILE)
        end(self, *arguments)

    for function in (run_start_callbacks, run_end_callbacks):
        never_compile(function.__code__)
        setattr(handler, function.__name__, function)


def attach() -> None:
    imports.after_import("torch._dynamo.callback", _attach_to_handler)
