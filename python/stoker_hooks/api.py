"""What `stoker.range`, `stoker.step` and `stoker.metric` call under `stoker run`.

The job's `stoker` package may be of another version than the hooks, so these four functions keep
their names and parameters. None of them raises: outside `stoker run` the same calls do nothing.
"""

from __future__ import annotations

import operator
import os
import sys
import time
from collections.abc import Callable
from typing import Any

from . import native, sites
from .native import encode
from .session import session
from .tracebacks import from_signal_handler

# Replaced once PyTorch is there. It is asked first, so that Dynamo meets none of our state.
being_traced: Callable[[], bool] = bool

_PHASES = {
    "data": native.FETCH,
    "forward": native.FORWARD,
    "backward": native.BACKWARD,
    "optimizer": native.OPTIMIZER,
    "communication": native.COMMUNICATION,
    "checkpoint": native.CHECKPOINT,
}
_NO_PHASE = -1
# Reading a number from a GPU waits for it, so one name's is read no more often than this.
_GPU_READ_PERIOD_SECONDS = 10.0

_next_gpu_read: dict[bytes, float] = {}
_warned = False
# Set in a trial, which is ended when a metric meets its target.
_metrics_log = os.environ.get("STOKER_METRICS_LOG")


def _refuse(call: str, error: Exception) -> None:
    global _warned
    if from_signal_handler(error):
        raise error
    if not _warned:
        _warned = True
        os.write(2, encode(f"stoker: warning: {call} was left out ({error}). The job goes on.\n"))


def _phase_named(name: str) -> int:
    """Only those that the hooks do not time better themselves."""
    phase = _PHASES.get(name, _NO_PHASE)
    hooked = phase != native.CHECKPOINT and (phase != native.FETCH or session.has_loader)
    if phase == _NO_PHASE or (hooked and "torch" in sys.modules):
        return _NO_PHASE
    return _NO_PHASE if native.open_phases() & (1 << phase) else phase


def push(name: Any) -> int | None:
    """Returns what `pop` needs."""
    if being_traced():
        return None
    try:
        if not (session.recording or session.start()):
            return None
        phase = _phase_named(str(name))
        native.push(encode(name))
        if phase != _NO_PHASE:
            names_line = phase in (native.FETCH, native.CHECKPOINT)
            native.begin(phase, 0, 0, session.site_id(sites.caller()) if names_line else 0)
        return phase
    except Exception as error:
        _refuse("a stoker.range", error)
        return None


def pop(pushed: int | None) -> None:
    if being_traced() or pushed is None:
        return
    if pushed != _NO_PHASE:
        native.end(pushed)
    native.pop()


def step(samples: Any) -> None:
    if being_traced():
        return
    try:
        count = 0 if samples is None else max(operator.index(samples), 0)
    except Exception as error:
        count = 0
        _refuse("the samples of a stoker.step", error)
    try:
        if session.recording or session.start():
            native.begin(native.DECLARED_STEP, 0, 0, 0, count)
            native.end(native.DECLARED_STEP)
    except Exception as error:
        _refuse("a stoker.step", error)


def metric(name: Any, value: Any) -> None:
    if being_traced():
        return
    try:
        if not (session.recording or session.start()):
            return
        key = encode(name)
        if getattr(value, "is_cuda", False):
            if time.monotonic() < _next_gpu_read.get(key, 0):
                return
            _next_gpu_read[key] = time.monotonic() + _GPU_READ_PERIOD_SECONDS
        number = float(value.item() if hasattr(value, "item") else value)
        native.metric(-1, key, b"", number)
        if _metrics_log:
            with open(_metrics_log, "ab") as log:
                log.write(b"%s %r\n" % (key, number))
    except Exception as error:
        _refuse("a stoker.metric", error)
