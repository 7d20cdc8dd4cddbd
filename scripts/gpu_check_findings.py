"""One small job for each finding about a GPU, with the fix that stoker recommends for it.

gpu_check_findings.py ID run            its slow steps
gpu_check_findings.py ID profile FILE   the same under torch.profiler
gpu_check_findings.py ID time CHANGES   prints {"speedup": ...} for the finding's `changes`
"""

from __future__ import annotations

import itertools
import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import bf16_compress_hook
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset

STEPS = 40
RANK = int(os.environ.get("LOCAL_RANK", "0"))
DEVICE = torch.device("cuda", RANK)

Changes = dict[str, Any]
"""Empty for the slow job."""
Job = Iterator[int]
"""Takes a step for each item, which is that step's samples."""


def layers(width: int, depth: int, between: Callable[[], nn.Module] = nn.Identity) -> Any:
    parts = [part for _ in range(depth) for part in (nn.Linear(width, width, False), between())]
    return nn.Sequential(*parts).to(DEVICE)


def noise(*shape: int) -> torch.Tensor:
    return torch.randn(*shape, device=DEVICE)


def trainer(model: Any) -> Callable[[torch.Tensor], torch.Tensor]:
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)

    def train(batch: torch.Tensor) -> torch.Tensor:
        optimizer.zero_grad()
        loss: Any = model(batch).sum()
        loss.backward()
        optimizer.step()
        return torch.as_tensor(loss.detach())

    return train


def repeating(model: Any, batch: torch.Tensor) -> Job:
    train = trainer(model)
    while True:
        train(batch)
        yield len(batch)


class Sleepy(Dataset[torch.Tensor]):
    def __init__(self, seconds: float, rows: int) -> None:
        self.seconds, self.batch = seconds, torch.ones(rows, 2048)

    def __len__(self) -> int:
        return 100 * STEPS

    def __getitem__(self, index: int) -> torch.Tensor:
        time.sleep(self.seconds)
        return self.batch


def data_wait(changes: Changes) -> Job:
    train, dataset = trainer(layers(2048, 24)), Sleepy(0.03, 512)
    for batch in DataLoader(dataset, None, num_workers=changes.get("workers", 0)):
        train(batch.to(DEVICE))
        yield len(batch)


def pageable_copy(changes: Changes) -> Job:
    train, batch = trainer(layers(256, 1)), torch.ones(100_000, 256)
    batch = batch.pin_memory() if changes else batch
    while True:
        train(batch.to(DEVICE, non_blocking=bool(changes)))
        yield len(batch)


def blocking_sync(changes: Changes) -> Job:
    small, large = trainer(layers(64, 80)), trainer(layers(4096, 2))
    few, many = noise(64, 64), noise(1024, 4096)
    while True:
        small(few)
        loss = large(many)
        if not changes:
            loss.item()
        yield len(many)


def allocation(changes: Changes) -> Job:
    for samples in repeating(layers(2048, 8), noise(2048, 2048)):
        if not changes:
            torch.cuda.empty_cache()
        yield samples


def launch_bound(changes: Changes) -> Job:
    model = layers(64, 30)
    return repeating(
        torch.compile(model, mode="reduce-overhead") if changes else model, noise(64, 64)
    )


def small_batch(changes: Changes) -> Job:
    return repeating(layers(64, 30), noise(changes.get("batch", 2), 64))


def fp32_math(changes: Changes) -> Job:
    precision = changes.get("precision")
    job = repeating(layers(4096, 2), noise(4096, 4096))
    while True:
        torch.set_float32_matmul_precision("high" if precision == "tf32" else "highest")
        with torch.autocast(DEVICE.type, torch.float16, enabled=precision == "fp16"):
            samples = next(job)
        yield samples


def fp64_math(changes: Changes) -> Job:
    kind = torch.float32 if changes else torch.float64
    return repeating(layers(64, 4, nn.Tanh).to(kind), noise(500_000, 64).to(kind))


def fp8_candidate(changes: Changes) -> Job:
    model = layers(8192, 3).bfloat16()
    if changes:
        from torchao.float8 import convert_to_float8_training  # type: ignore[import-not-found]

        model = torch.compile(convert_to_float8_training(model))
    return repeating(model, noise(16384, 8192).bfloat16())


def unfused_ops(changes: Changes) -> Job:
    model = layers(64, 2, lambda: nn.Sequential(nn.GELU(), nn.Tanh(), nn.SiLU(), nn.Sigmoid()))
    return repeating(torch.compile(model) if changes else model, noise(1_000_000, 64))


def memory_bound(changes: Changes) -> Job:
    kind = torch.bfloat16 if changes else torch.float32
    return repeating(layers(8, 2).to(kind), noise(20_000_000, 8).to(kind))


def low_occupancy(changes: Changes) -> Job:
    """Softmax gives each row one block."""
    model = nn.Sequential(nn.PReLU(), nn.Softmax(1)).to(DEVICE)
    return repeating(model, noise(4 * changes.get("fill_gpu", 1), 2_000_000))


def exposed_communication(changes: Changes) -> Job:
    model = DistributedDataParallel(layers(8192, 4))
    if "compress_gradients" in changes:
        model.register_comm_hook(None, bf16_compress_hook)
    job = repeating(model, noise(32, 8192))
    for step in itertools.count(1):
        model.require_backward_grad_sync = step % changes.get("exchanges_rarer", 1) == 0
        yield next(job)


def straggler(changes: Changes) -> Job:
    train = trainer(DistributedDataParallel(layers(2048, 2)))
    for batch in DataLoader(Sleepy(0.02 if changes else 0.04 * RANK, 32), None):
        train(batch.to(DEVICE))
        yield len(batch)


def data_parallel(changes: Changes) -> Job:
    """The slow job is rank 0 alone, on both GPUs."""
    if changes:
        yield from (
            2 * n for n in repeating(DistributedDataParallel(layers(256, 30)), noise(64, 256))
        )
    elif RANK == 0:
        yield from repeating(nn.DataParallel(layers(256, 30), [0, 1]), noise(128, 256))
    yield from itertools.repeat(1)


def throttled(changes: Changes) -> Job:
    return repeating(layers(8192, 12).half(), noise(32768, 8192).half())


def samples_per_second(job: Job) -> float:
    sum(itertools.islice(job, 5))
    torch.cuda.synchronize()
    began = time.perf_counter()
    samples = sum(itertools.islice(job, STEPS))
    torch.cuda.synchronize()
    return samples / (time.perf_counter() - began)


def main(finding: str, how: str, argument: str = "") -> None:
    torch.cuda.set_device(DEVICE)
    if "RANK" in os.environ:
        dist.init_process_group("nccl")
    make: Callable[[Changes], Job] = globals()[finding.replace("-", "_")]
    slow = make({})
    if how == "time":
        fixed = make(json.loads(argument))
        pairs = [samples_per_second(fixed) / samples_per_second(slow) for _ in range(3)]
        if RANK == 0:
            print(json.dumps({"speedup": statistics.median(pairs)}))
    elif how == "profile":
        samples_per_second(slow)
        with torch.profiler.profile(record_shapes=True) as profiler:
            samples_per_second(slow)
        profiler.export_chrome_trace(argument)
    else:
        samples_per_second(slow)


if __name__ == "__main__":
    main(*sys.argv[1:])
