"""This process's part of the recording: when it starts, what it has described, when it stops."""

from __future__ import annotations

import os
from collections.abc import Hashable
from typing import Any

import torch

from . import native
from .sites import Site

_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID")


def _encode(value: object) -> bytes:
    text = str(int(value) if isinstance(value, bool) else value)
    return text.encode(errors="backslashreplace")


def world_size() -> int:
    distributed = torch.distributed
    ready = distributed.is_available() and distributed.is_initialized()
    return distributed.get_world_size() if ready else 0


class Session:
    """A process gets a file only once it does something that training does.

    So launchers, loader workers and helper scripts leave none.
    """

    def __init__(self) -> None:
        self.folder = b""
        self.stopped = False
        self.forget()

    def forget(self) -> None:
        """Back to the start, as in a forked child."""
        self.recording = False
        self.has_trained = False
        self._ids: dict[Hashable, int] = {}

    def start(self) -> bool:
        """Whether this process records."""
        if not self.recording and not self.stopped:
            if torch.utils.data.get_worker_info() is not None:
                self.stopped = True
                return False
            native.open_file(self.folder)
            self.recording = True
            rank = next((os.environ[name] for name in _RANK_VARIABLES if name in os.environ), None)
            self.describe_process(rank=rank, torch=torch.__version__)
            self.describe_setup()
        return self.recording

    def close(self) -> None:
        if self.recording:
            self.describe_setup()
        self.recording = False
        self.stopped = True
        native.close_file()

    def fail(self, error: BaseException) -> None:
        self.recording = False
        self.stopped = True
        native.fail(self.folder, _encode(f"a hook raised {error!r}"))

    def describe_setup(self) -> None:
        """What a script may still change between its first batch and its first backward."""
        ranks = world_size()
        self.describe_process(
            cores=len(os.sched_getaffinity(0)),
            threads=torch.get_num_threads(),
            cuda=torch.cuda.is_initialized(),  # type: ignore[no-untyped-call]
            rank=torch.distributed.get_rank() if ranks else None,
            world_size=ranks or None,
        )

    def describe_process(self, **settings: Any) -> None:
        self._describe(native.PROCESS, 0, settings)

    def identify(self, scope: int, **settings: Any) -> int:
        """The number that stands for these settings, which are written when first seen."""
        key = (scope, *settings.values())
        if key not in self._ids:
            self._ids[key] = len(self._ids) + 1
            self._describe(scope, self._ids[key], settings)
        return self._ids[key]

    def site_id(self, site: Site | None) -> int:
        return 0 if site is None else self.identify(native.SITE, **site._asdict())

    @staticmethod
    def _describe(scope: int, number: int, settings: dict[str, Any]) -> None:
        for key, value in settings.items():
            if value is not None:
                native.attribute(scope, number, key.encode(), _encode(value))


session = Session()
