"""How often `stoker compare` is wrong: on runs of one script, and with a slowdown put into it."""

from __future__ import annotations

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import STOKER, begin, run

PAIRS = 20
RUNS = 3
# The slowdown is a wait of that share of each step's own time.
JOB = """
import sys, time, torch
from torch import nn
slowdown = float(sys.argv[1])
model = nn.Sequential(nn.Linear(512, 1024), nn.ReLU(), nn.Linear(1024, 10))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
data = torch.utils.data.TensorDataset(torch.randn(128 * 120, 512))
last = time.perf_counter()
for (x,) in torch.utils.data.DataLoader(data, batch_size=128):
    model(x).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
    until = time.perf_counter() + slowdown * (time.perf_counter() - last)
    while (last := time.perf_counter()) < until:
        pass
"""


def verdict(before: list[Path], after: list[Path]) -> str:
    done = run([STOKER, "compare", "--json", "--before", *before, "--after", *after])
    return str(json.loads(done.stdout)["verdict"])


def main() -> None:
    begin("Errors of compare")
    tallies: dict[str, Counter[str]] = {}
    for _ in range(PAIRS):
        with tempfile.TemporaryDirectory() as folder:
            sides: dict[str, list[Path]] = {"base": [], "same": [], "slow": []}
            for turn in range(RUNS):
                for side, paths in sides.items():
                    paths.append(Path(folder, f"{side}{turn}"))
                    job = [sys.executable, "-c", JOB, "0.15" if side == "slow" else "0"]
                    run([STOKER, "run", "-o", paths[-1], "--", *job])
            for side in ("same", "slow"):
                for count in (1, RUNS):
                    tally = tallies.setdefault(f"{side}, {count} a side", Counter())
                    tally[verdict(sides["base"][:count], sides[side][:count])] += 1
    for name, tally in tallies.items():
        print(f"  {name}: {dict(tally)}")


if __name__ == "__main__":
    main()
