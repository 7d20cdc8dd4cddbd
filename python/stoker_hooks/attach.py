"""Puts every hook in place, once PyTorch has been imported."""

from __future__ import annotations

import atexit
import os
import sys
from typing import Any

from . import checkpoints, collectives, collector, loaders, model
from .dynamo import never_compile_module
from .probe import Arguments, Keywords, Probe
from .session import session
from .wrapper_importlib_bootstrap import patch


class Leave(Probe):
    """A call after which `atexit` does not run. Forked `multiprocessing` children end in one."""

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        session.close()


def attach_to_torch(folder: str) -> None:
    session.folder = os.fsencode(folder)
    for name, module in list(sys.modules.items()):
        if name.startswith("stoker_hooks."):
            never_compile_module(module)
    os.register_at_fork(after_in_child=session.forget)
    atexit.register(session.close)
    patch(os, "_exit", Leave())
    for hooks in (model, loaders, collectives, checkpoints, collector):
        hooks.attach()
