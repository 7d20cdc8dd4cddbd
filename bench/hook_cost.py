"""Run under `stoker run`: prints what the hooks add to a step that does almost nothing, as JSON.

Two processes differ by more than that, so the hooks are taken off and put on again within one, in
shuffled blocks. A figure is the median difference from its round's bare block, in microseconds.
"""

from __future__ import annotations

import json
import random
import statistics
import time
from collections.abc import Collection
from typing import Any

import torch
from torch.utils.data import DataLoader, TensorDataset, dataloader

ROUNDS = 200

torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(1, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0)
loader = DataLoader(TensorDataset(torch.ones(40, 1)))
iterator = dataloader._BaseDataLoaderIter
PLACES: dict[str, list[tuple[Any, str]]] = {
    "data": [(iterator, "__next__"), (iterator, "_next_index")],
    "forward": [(torch.nn.Module, "__call__")],
    "backward": [(torch.autograd, "_engine_run_backward")],
    "optimizer": [(torch.optim.SGD, "step")],
}
HOOKS = {place: getattr(*place) for places in PLACES.values() for place in places}
leaf = torch.nn.Identity()


class Deep(torch.nn.Module):
    def forward(self) -> float:
        start = time.perf_counter()
        for _ in range(200):
            leaf(None)
        return (time.perf_counter() - start) / 200


def keep_hooks(names: Collection[str]) -> None:
    for name, places in PLACES.items():
        for place in places:
            setattr(*place, HOOKS[place] if name in names else HOOKS[place].__wrapped__)


def step_seconds() -> float:
    ends = []
    for (x,) in loader:
        model(x).backward()
        optimizer.step()
        ends.append(time.perf_counter())
    return statistics.median(b - a for a, b in zip(ends, ends[1:]))


def main() -> None:
    blocks = {"bare": [], "all": list(PLACES), **{name: [name] for name in PLACES}}
    steps: dict[str, list[float]] = {name: [] for name in blocks}
    inner: dict[str, list[float]] = {name: [] for name in blocks}
    order = random.Random(0)
    for _ in range(ROUNDS):
        for name in order.sample(list(blocks), len(blocks)):
            keep_hooks(blocks[name])
            steps[name].append(step_seconds())
            inner[name].append(Deep()())

    def added(times: dict[str, list[float]], name: str) -> float:
        return 1e6 * statistics.median(a - b for a, b in zip(times[name], times["bare"]))

    result = {name: added(steps, name) for name in blocks}
    bare = 1e6 * statistics.median(steps["bare"])
    print(json.dumps({**result, "bare": bare, "inner module": added(inner, "all")}))


if __name__ == "__main__":
    main()
