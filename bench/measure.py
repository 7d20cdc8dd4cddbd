"""Times whole processes, in turns, so that a machine that drifts treats them alike."""

from __future__ import annotations

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
STOKER = Path(sys.executable).parent / "stoker"
PEAK_MEMORY = ROOT / "build/release/bench/peak_memory"

Command = Sequence["str | Path"]


@dataclass
class Run:
    seconds: float
    peak_bytes: int
    stdout: str


def run(command: Command) -> Run:
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.run(
            [PEAK_MEMORY, *command], stdout=out, stderr=errors, env=environment
        )
        seconds = time.perf_counter() - start
        out.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            sys.exit(f"{command} failed:\n{errors.read()}")
        return Run(seconds, int(errors.read().split()[-1]), out.read())


def in_turns(commands: Sequence[Command], rounds: int) -> list[list[Run]]:
    """Each command's runs. Every other round goes backwards."""
    runs: list[list[Run]] = [[] for _ in commands]
    for turn in range(rounds):
        order = list(enumerate(commands))
        for index, command in order[::-1] if turn % 2 else order:
            runs[index].append(run(command))
    return runs


def ratio(above: Sequence[float], below: Sequence[float]) -> str:
    """The median of the ratios within rounds, and their range."""
    ratios = [a / b for a, b in zip(above, below)]
    return f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"


def begin(title: str) -> None:
    if not SHARED.is_dir():
        print(f"{title}: skipped, as the public traces and workloads in ../shared are absent")
        sys.exit(0)
    heading(title)


def heading(title: str) -> None:
    models = [
        line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line
    ]
    processor = models[0].partition(": ")[2] if models else platform.machine()
    print(f"\n{title} ({len(os.sched_getaffinity(0))} cores, {processor})")
