"""Times Python's garbage collector, and tells the code's own collections from automatic ones."""

from __future__ import annotations

import gc
from typing import Any

from . import native, sites
from .probe import Arguments, Keywords, Probe
from .session import session
from .wrapper_importlib_bootstrap import patch


class Collect(Probe):
    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if not session.recording:
            return None
        native.gc_site(session.site_id(sites.caller()))
        return True

    def after(self, note: Any, result: Any) -> None:
        native.gc_site(-1)


def attach() -> None:
    gc.callbacks.append(native.gc_callback)
    patch(gc, "collect", Collect())
