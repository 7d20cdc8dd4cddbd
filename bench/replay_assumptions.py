"""Measures, on loops of its own, costs that the replay assumes because no one run shows them."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from measure import ratio
from torch.utils.data import DataLoader, TensorDataset

ROUNDS = 9
LARGE_BYTES = 20_000_000


class Sorting:
    """Batches of two tensors that take a core for 8 ms."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __len__(self) -> int:
        return 30

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        numbers, began = np.random.rand(50_000), time.thread_time()
        while time.thread_time() - began < 0.008:
            np.sort(numbers)
        return torch.ones(self.size // 4), torch.ones(32)


def one_pass(size: int, workers: int) -> tuple[float, float, float]:
    """The median seconds of a fetch, of reading the batch, and of dispatching 100 small layers."""
    model = torch.nn.Sequential(*(torch.nn.Linear(8, 8) for _ in range(100)))
    target = torch.ones(size // 4)
    dataset: Any = Sorting(size)
    rows = []
    ended = time.perf_counter()
    for batch, _ in DataLoader(dataset, None, num_workers=workers):
        fetched = time.perf_counter()
        target.copy_(batch)
        read = time.perf_counter()
        for _ in range(2):
            model(torch.ones(2, 8)).sum().backward()
        rows.append((fetched - ended, read - fetched, (ended := time.perf_counter()) - read))
    fetch, reading, dispatch = map(statistics.median, zip(*rows))
    return fetch, reading, dispatch


def workers() -> None:
    torch.set_num_threads(1)
    small = [(one_pass(4096, 0), one_pass(4096, 1)) for _ in range(ROUNDS)]
    large = [(one_pass(LARGE_BYTES, 0), one_pass(LARGE_BYTES, 1)) for _ in range(3)]
    mapping = statistics.median(worker[1] - alone[1] for alone, worker in large)
    print("One worker beside a loop of small operators")
    print(f"  receiving a batch  {statistics.median(w[0] for _, w in small) * 1e3:.2f} ms")
    print(f"  mapping its pages  {mapping / LARGE_BYTES * 1e9:.2f} ns a byte")
    print(f"  the loop's time    {ratio([w[2] for _, w in small], [a[2] for a, _ in small])}")


def fetches() -> None:
    def seconds(batch: int) -> float:
        loader = DataLoader(
            TensorDataset(torch.ones(batch * 300, 8), torch.ones(batch * 300)), batch
        )
        model, times, ended = torch.nn.Linear(8, 8), [], time.perf_counter()
        for x, _ in loader:
            times.append(time.perf_counter() - ended)
            model(x).sum().backward()
            ended = time.perf_counter()
        return statistics.median(times)

    fixed = statistics.median((65 * seconds(1) - seconds(65)) / 64 for _ in range(ROUNDS))
    print(f"A fetch without workers, before its first sample: {fixed * 1e6:.0f} us")


def layers() -> None:
    nn = torch.nn
    print("Forward and backward of one layer with next to nothing to compute")
    for layer, shape in [
        (nn.Linear(8, 8), (2, 8)),
        (nn.Conv2d(4, 4, 3), (2, 4, 8, 8)),
        (nn.LSTM(8, 8), (16, 2, 8)),
    ]:
        times, x = [], torch.ones(shape, requires_grad=True)
        for _ in range(300):
            began = time.perf_counter()
            layer(x)[0].sum().backward()
            times.append(time.perf_counter() - began)
        print(f"  {type(layer).__name__:<8}{statistics.median(times) * 1e6:.0f} us")


def aftermath(width: int, pause: Callable[[], object]) -> str:
    model = torch.nn.Sequential(*(torch.nn.Linear(width, width) for _ in range(3)))
    optimizer, x = torch.optim.Adam(model.parameters()), torch.ones(64, width)

    def seconds(paused: bool) -> float:
        times = []
        for _ in range(12):
            if paused:
                pause()
            began = time.perf_counter()
            optimizer.zero_grad()
            model(x).sum().backward()
            optimizer.step()
            times.append(time.perf_counter() - began)
        return statistics.mean(times[2:])

    plain, paused = zip(*((seconds(False), seconds(True)) for _ in range(ROUNDS)))
    return f"{statistics.median(plain) * 1e3:5.1f} ms, and {ratio(paused, plain)}"


def main() -> None:
    print("\nA step on the CPU, and how much longer it takes after a pause")
    numbers = np.random.rand(1_000_000)
    pauses = {"sleep": lambda: time.sleep(0.02), "sort": lambda: np.sort(numbers)}
    for width in (128, 512, 1536):
        for name, pause in pauses.items():
            print(f"  {name:<6}{aftermath(width, pause)}")
    layers()
    fetches()
    workers()


if __name__ == "__main__":
    main()
