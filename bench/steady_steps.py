"""steady_steps.py [profile]: trains at about 10 ms a step for 8 s, and prints what it took as JSON.

With "profile" it runs under torch.profiler, with stacks.
"""

from __future__ import annotations

import contextlib
import json
import os
import statistics
import sys
import time
from pathlib import Path

import torch
from torch.utils.data import DataLoader, TensorDataset

SECONDS = 8


def cpu_seconds_by_thread(pid: int) -> dict[str, float]:
    used: dict[str, float] = {}
    for thread in Path(f"/proc/{pid}/task").iterdir():
        name = (thread / "comm").read_text().strip()
        used[name] = used.get(name, 0) + int((thread / "schedstat").read_text().split()[0]) / 1e9
    return used


def cpu_seconds_of_stoker() -> dict[str, float]:
    used = {**cpu_seconds_by_thread(os.getppid()), **cpu_seconds_by_thread(os.getpid())}
    return {name: seconds for name, seconds in used.items() if name.startswith("stoker")}


torch.set_num_threads(1)
layers = [torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU()) for _ in range(8)]
model = torch.nn.Sequential(*layers)
optimizer = torch.optim.SGD(model.parameters(), lr=0)
loader = DataLoader(TensorDataset(torch.randn(128 * 50, 256)), batch_size=128)
profiler = torch.profiler.profile(with_stack=True) if sys.argv[1:] else contextlib.nullcontext()
with profiler:
    before = cpu_seconds_of_stoker()
    ends = [time.perf_counter()]
    while ends[-1] - ends[0] < SECONDS:
        for (x,) in loader:
            optimizer.zero_grad()
            model(x).mean().backward()
            optimizer.step()
            ends.append(time.perf_counter())
    cores = {
        name: (seconds - before.get(name, 0)) / (ends[-1] - ends[0])
        for name, seconds in cpu_seconds_of_stoker().items()
    }
    step = statistics.median(b - a for a, b in zip(ends, ends[1:]))
    print(
        json.dumps({"step": step, "cores": cores, "modules": len(list(model.modules()))}),
        flush=True,
    )
    os._exit(0)  # A profiler's own ending is not what is measured.
