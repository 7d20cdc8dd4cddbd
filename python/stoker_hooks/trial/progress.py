"""Counts a trial's turns, keeps its losses, and ends it. src/tune/evidence.cpp reads its notes.

A turn is a backward or, in a job that has none, a batch.
"""

from __future__ import annotations

import atexit
import contextlib
import json
import math
import os
import signal
import time
from typing import Any

import torch

from ..changes import precision, support
from ..probe import Arguments, Keywords, Probe
from ..session import session
from ..wrapper_importlib_bootstrap import patch
from . import fingerprints

_cuda: Any = torch.cuda
_MOST_LOSSES = 20_000
# How many times its time a trial may take to reach its second epoch, or its least turns.
_PATIENCE = 3
_TURNS_OF_SECOND_EPOCH = 5
# Ranks stop this many turns after the first of them has had enough, so that all get there.
_TURNS_OF_NOTICE = 3
_LONGEST_WAIT_FOR_THE_END_SECONDS = 60


def _fullest_gpu() -> int:
    """A job may train on a GPU that it never makes the current one."""
    current = torch.cuda.current_device()
    return max([current, *range(torch.cuda.device_count())], key=torch.cuda.max_memory_reserved)


class _Trial:
    def __init__(self) -> None:
        self.plan: dict[str, Any] = {}
        self.reset()

    def reset(self) -> None:
        self.turns = 0
        self.trains = False
        self.began = 0.0
        self.losses: list[torch.Tensor] = []

    def turn(self) -> None:
        """Called as one begins. The first is warm-up, so the clock starts at the second."""
        if self.turns == 1:
            self.began = time.monotonic()
        if self.plan["told_when"] and self.turns > 1:
            self._consider_stopping()
        if self.turns >= (self.plan.get("turns") or math.inf):
            self._stop()
        self.turns += 1

    def _has_had_enough(self) -> bool:
        used = (time.monotonic() - self.began) / (self.plan["seconds"] or math.inf)
        if used < 1:
            return False
        wanted = self.plan["least_turns"]
        if self.plan["epochs"] and (length := fingerprints.epoch_length()):
            second = length + _TURNS_OF_SECOND_EPOCH
            wanted = max(wanted, second) if second / self.turns * used < _PATIENCE else wanted
        return bool(self.turns >= wanted or used > _PATIENCE)

    def _consider_stopping(self) -> None:
        notice = os.path.join(self.plan["folder"], "stop-at")
        if self._has_had_enough() or os.path.exists(os.path.join(self.plan["folder"], "enough")):
            with contextlib.suppress(FileExistsError):
                os.symlink(str(self.turns + _TURNS_OF_NOTICE), notice)
        if os.path.islink(notice):
            self.plan.update(turns=int(os.readlink(notice)), told_when=False)

    def _stop(self) -> None:
        """It does not exit, since whatever follows in the user's command must not run."""
        if _cuda.is_initialized():
            torch.cuda.synchronize(_fullest_gpu())
        session.close()
        self.leave_notes(stopped=True)
        time.sleep(_LONGEST_WAIT_FOR_THE_END_SECONDS)
        os.killpg(0, signal.SIGKILL)

    def leave_notes(self, stopped: bool = False) -> None:
        if not self.turns and not support.refused:
            return
        index = _fullest_gpu() if _cuda.is_initialized() else None
        gpu = None if index is None else torch.cuda.get_device_properties(index)
        losses = [loss.item() for loss in self.losses]
        notes = {
            "rank": fingerprints.rank(),
            "ranks": session.ranks or 1,
            "turns": self.turns,
            "stopped": stopped,
            "losses": [loss if math.isfinite(loss) else None for loss in losses],
            "updates": precision.scaler.updates,
            "skipped": precision.scaler.skipped,
            "applied": support.applied,
            "refused": support.refused,
            "gpu": gpu and gpu.name,
            "gpu_bytes": gpu and gpu.total_memory,
            "gpu_peak_bytes": gpu and torch.cuda.max_memory_reserved(index),
            **fingerprints.notes(),
        }
        self.turns = 0
        path = os.path.join(self.plan["folder"], f"notes-{os.getpid()}")
        with open(path, "w") as file:
            json.dump(notes, file)
        os.rename(path, path + ".json")


_trial = _Trial()


class _Backward(Probe):
    def before(self, args: Arguments, kwargs: Keywords) -> None:
        if not kwargs.get("accumulate_grad", True) or torch._C._current_graph_task_id() >= 0:
            return
        if not _trial.trains:
            _trial.reset()
            _trial.trains = True
        _trial.turn()
        loss = args[0][0]
        if isinstance(loss, torch.Tensor) and loss.numel() == 1 and _trial.turns <= _MOST_LOSSES:
            # A copy, since the loss may be the output buffer of a CUDA graph.
            _trial.losses.append(loss.detach().clone())


class _Batch(Probe):
    def before(self, args: Arguments, kwargs: Keywords) -> None:
        if not _trial.trains and not _has_optimizer and not _in_worker():
            _trial.turn()


class _MakeOptimizer(Probe):
    """Batches before the first backward of a job that trains are no turns."""

    def before(self, args: Arguments, kwargs: Keywords) -> None:
        global _has_optimizer
        _has_optimizer = True


class _Leave(Probe):
    def before(self, args: Arguments, kwargs: Keywords) -> None:
        if not _in_worker():
            _trial.leave_notes()


_has_optimizer = False


def _in_worker() -> bool:
    return torch.utils.data.get_worker_info() is not None


def attach(plan: dict[str, Any]) -> None:
    _trial.plan = plan
    patch(torch.autograd, "_engine_run_backward", _Backward())
    patch(torch.utils.data.dataloader._BaseDataLoaderIter, "__next__", _Batch())
    patch(torch.optim.Optimizer, "add_param_group", _MakeOptimizer())
    patch(os, "_exit", _Leave())
    os.register_at_fork(after_in_child=_trial.reset)
    atexit.register(_trial.leave_notes)
