"""How often `stoker compare` is wrong: on runs of one script, and with a slowdown put into it."""

from __future__ import annotations

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import SHARED, STOKER, begin, run

PAIRS = 20
RUNS = 3
WORKLOAD = SHARED / "workloads/compute_bound.py"
# Runs a script with a wait after each step, of a share of that step's own time.
JOB = """
import runpy, sys, time
from torch.optim.optimizer import register_optimizer_step_post_hook
slowdown, sys.argv, last = float(sys.argv[1]), sys.argv[2:], None
def wait(*_):
    global last
    now = time.perf_counter()
    until = now + slowdown * (now - (last or now))
    while (last := time.perf_counter()) < until:
        pass
register_optimizer_step_post_hook(wait)
runpy.run_path(sys.argv[0], run_name="__main__")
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
                    job += [str(WORKLOAD), "--scale", "0.6"]
                    run([STOKER, "run", "-o", paths[-1], "--", *job])
            for side in ("same", "slow"):
                for count in (1, RUNS):
                    tally = tallies.setdefault(f"{side}, {count} a side", Counter())
                    tally[verdict(sides["base"][:count], sides[side][:count])] += 1
    for name, tally in tallies.items():
        print(f"  {name}: {dict(tally)}")


if __name__ == "__main__":
    main()
