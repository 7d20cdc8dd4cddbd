"""Puts every hook in place, once PyTorch has been imported."""

from __future__ import annotations

import os
import sys
from typing import Any

from . import api, checkpoints, collectives, collector, compiler, loaders, model, native, profilers
from .dynamo import being_traced, never_compile_module
from .probe import Arguments, Keywords, Probe
from .session import session
from .versions import why_too_old
from .wrapper_importlib_bootstrap import patch


class Leave(Probe):
    """A call after which `atexit` does not run. Forked `multiprocessing` children end in one."""

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        session.close()


def attach_to_torch() -> None:
    api.being_traced = being_traced
    if plan := os.environ.get("STOKER_TRIAL"):
        import json

        if (reason := why_too_old()) and json.loads(plan)["needs_hooks"]:
            raise SystemExit(f"stoker cannot try this job: {reason}")
        from . import trial
    for name, module in list(sys.modules.items()):
        if name.startswith("stoker_hooks."):
            never_compile_module(module)
    # Any process may turn out to be a loader's worker, which its parent samples.
    native.publish_thread()
    os.register_at_fork(after_in_child=native.publish_thread)
    patch(os, "_exit", Leave())
    for hooks in (model, loaders, collectives, checkpoints, collector, compiler, profilers):
        hooks.attach()
    if plan:
        trial.attach(plan)
