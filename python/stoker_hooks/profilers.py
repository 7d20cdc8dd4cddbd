"""Hands CUPTI over before a profiler of the job's own asks for it, since it serves one client."""

from __future__ import annotations

from . import native
from .probe import Arguments, Keywords, Probe
from .wrapper_importlib_bootstrap import patch_when_imported

_STARTS = {
    "torch.autograd.profiler": "_prepare_profiler",
    "torch.profiler._cupti_monitor": "CuptiMonitor.register_callbacks",
}


class StartProfiler(Probe):
    def before(self, args: Arguments, kwargs: Keywords) -> None:
        native.step_aside()


def attach() -> None:
    for module, name in _STARTS.items():
        patch_when_imported(module, {name: StartProfiler()})
