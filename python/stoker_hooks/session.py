"""This process's part of the recording: when it starts, what it has described, when it stops."""

from __future__ import annotations

import atexit
import os
import sys
import time
from collections.abc import Hashable
from typing import Any

from . import native, sites
from .native import encode

# Calls of the model between two looks at what changes slowly. It doubles up to this.
_LONGEST_REVIEW_GAP = 128
# Asking PyTorch's allocator takes about 0.1 ms a GPU.
_MEMORY_PERIOD_SECONDS = 2.0


def _torch() -> Any:
    """None in a job that only calls `stoker.step` and the like."""
    torch = sys.modules.get("torch")
    return torch if hasattr(getattr(torch, "utils", None), "data") else None


class Session:
    """A process gets a file only once it does something that training does.

    So launchers, loader workers and helper scripts leave none.
    """

    def __init__(self) -> None:
        self.stopped = False
        self.has_loader = False
        self.forget()

    def forget(self) -> None:
        """Back to the start, as in a forked child."""
        self.recording = False
        self.has_trained = False
        self.ranks = 0
        self.calls_until_review = 0
        self._review_gap = 1
        self._memory_read_at = -_MEMORY_PERIOD_SECONDS
        self._ids: dict[Hashable, int] = {}
        self._described: dict[str, Any] = {}

    def start(self) -> bool:
        """Whether this process records."""
        if self.recording or self.stopped:
            return self.recording
        torch = _torch()
        if torch is not None and torch.utils.data.get_worker_info() is not None:
            self.stopped = True
            return False
        native.open_file()
        self.recording = True
        self.describe_process(torch=torch and torch.__version__)
        self.describe_setup()
        file, line, function = sites.innermost()
        native.sample_stacks(sys.version_info[1], encode(file), encode(function), line)
        return True

    def close(self) -> None:
        try:
            if self.recording:
                self.describe_setup()
                self._describe_memory(before_forward=False)
        except Exception as error:
            self.fail(error)
        self.recording = False
        self.stopped = True
        native.close_file()

    def fail(self, error: BaseException) -> None:
        self.recording = False
        self.stopped = True
        native.fail(encode(f"a hook raised {error!r}"))

    def review(self) -> None:
        self.calls_until_review = self._review_gap
        self._review_gap = min(2 * self._review_gap, _LONGEST_REVIEW_GAP)
        if time.monotonic() - self._memory_read_at >= _MEMORY_PERIOD_SECONDS:
            self._memory_read_at = time.monotonic()
            self.describe_setup()
            self._describe_memory(before_forward=self.has_trained)

    def describe_setup(self) -> None:
        """What a script may still change between its first batch and its first backward."""
        self.describe_process(cores=len(os.sched_getaffinity(0)))
        torch = _torch()
        if torch is None:
            return
        distributed = torch.distributed
        ready = distributed.is_available() and distributed.is_initialized()
        self.ranks = distributed.get_world_size() if ready else 0
        self.describe_process(
            threads=torch.get_num_threads(),
            cuda=torch.cuda.is_initialized(),
            rank=distributed.get_rank() if ready else None,
            world_size=self.ranks or None,
            trainer="transformers" if "transformers.trainer" in sys.modules else None,
        )

    def _describe_memory(self, before_forward: bool) -> None:
        """The allocator's own peaks, which are only read: the job may be using them too."""
        torch = _torch()
        if torch is None or not torch.cuda.is_initialized():
            return
        for gpu in range(torch.cuda.device_count()):
            try:
                statistics = torch.cuda.memory_stats_as_nested_dict(gpu)
            except RuntimeError:  # An allocator of the job's own keeps none.
                return
            for kind in ("allocated", "reserved"):
                if peak := statistics.get(f"{kind}_bytes", {}).get("all", {}).get("peak"):
                    native.metric(gpu, encode(f"peak memory {kind}"), b"bytes", peak)
            held = statistics.get("allocated_bytes", {}).get("all", {}).get("current")
            if held and before_forward:
                native.metric(gpu, b"memory allocated before forward", b"bytes", held)

    def describe_process(self, **settings: Any) -> None:
        changed = {key: new for key, new in settings.items() if self._described.get(key) != new}
        self._described.update(changed)
        self._describe(native.PROCESS, 0, changed)

    def identify(self, scope: int, **settings: Any) -> int:
        """The number that stands for these settings, which are written when first seen."""
        key = (scope, *settings.values())
        if key not in self._ids:
            self._ids[key] = len(self._ids) + 1
            self._describe(scope, self._ids[key], settings)
        return self._ids[key]

    def site_id(self, site: sites.Site | None) -> int:
        return 0 if site is None else self.identify(native.SITE, **site._asdict())

    @staticmethod
    def _describe(scope: int, number: int, settings: dict[str, Any]) -> None:
        for key, value in settings.items():
            if value is not None:
                native.attribute(scope, number, key.encode(), encode(value))


session = Session()
os.register_at_fork(after_in_child=session.forget)
atexit.register(session.close)
