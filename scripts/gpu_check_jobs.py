"""The jobs of gpu-check: gpu_check_jobs.py NAME ARGUMENT... Each prints one JSON object."""

from __future__ import annotations

import inspect
import json
import os
import signal
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.utils.data import DataLoader

cuda: Any = torch.cuda
Printed = dict[str, Any]


class Training:
    def __init__(self, width: int, layers: int) -> None:
        torch.manual_seed(0)
        parts = [part for _ in range(layers) for part in (nn.Linear(width, width), nn.GELU())]
        self.model: Any = nn.Sequential(*parts).cuda()
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=1e-3)
        self.batch = torch.randn(width, width)
        self.on_gpu = self.batch.cuda()

    def step(self, batch: torch.Tensor | None = None) -> Any:
        self.optimizer.zero_grad()
        loss = self.model(self.on_gpu if batch is None else batch).square().mean()
        loss.backward()
        self.optimizer.step()
        return loss.detach()


def known(how: str, trace: str = "") -> Printed:
    """The same 20 steps, between cudaProfilerStart and cudaProfilerStop or under torch.profiler."""
    training = Training(1024, 4)
    pinned = training.batch.pin_memory()

    def train(steps: int) -> None:
        for step in range(steps):
            batch = pinned.cuda(non_blocking=True) if step % 2 else training.batch.cuda()
            training.step(batch).item()
        cuda.synchronize()

    train(5)
    with torch.profiler.profile() if how == "profile" else cuda.profiler.profile() as profiler:
        train(20)
    if trace:
        profiler.export_chrome_trace(trace)
    lines, first = inspect.getsourcelines(train)
    maps = Path("/proc/self/maps").read_text().split()
    return {
        "item_line": first + next(i for i, line in enumerate(lines) if ".item()" in line),
        "cupti": sorted({word for word in maps if "libcupti" in word}),
    }


def launch_bound() -> Printed:
    training = Training(64, 40)
    ends = []
    for _ in range(1700):
        loss = training.step()
        ends.append(time.perf_counter())
    steps = [b - a for a, b in zip(ends[5:], ends[6:])]
    return {
        "loss": loss.item(),
        "mean": statistics.mean(steps),
        "late": statistics.median(steps[1200:]),
    }


def graph() -> Printed:
    """Forward and backward as one CUDA graph, fed by forked workers."""
    training = Training(512, 8)
    warm_up = cuda.Stream()
    warm_up.wait_stream(cuda.current_stream())
    with cuda.stream(warm_up):
        training.model(training.on_gpu).square().mean().backward()
    cuda.synchronize()
    training.optimizer.zero_grad()
    captured = cuda.CUDAGraph()
    with cuda.graph(captured):
        training.model(training.on_gpu).square().mean().backward()
    batches: Any = [training.batch] * 170
    for batch in DataLoader(batches, None, num_workers=2, pin_memory=True):
        training.on_gpu.copy_(batch, non_blocking=True)
        captured.replay()
        training.optimizer.step()
        time.sleep(0.005)
    cuda.synchronize()
    uuid = f"GPU-{cuda.get_device_properties(0).uuid}"
    return {"steps": len(batches), "peak": cuda.max_memory_allocated(), "uuid": uuid}


def end(how: str) -> Printed:
    training = Training(256, 2)
    training.step().item()
    time.sleep(2)
    if how == "exit":
        os._exit(3)
    if how.startswith("SIG"):
        os.kill(os.getpid(), getattr(signal, how))
    raise RuntimeError("as asked")


def compiled() -> Printed:
    training = Training(256, 1)
    training.model = torch.compile(training.model)
    return {"losses": [training.step().item() for _ in range(10)]}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
