"""What `stoker run` adds to a bare run of the same command."""

from __future__ import annotations

import os
import re
import statistics
import sys
import tempfile

from measure import ROOT, SHARED, STOKER, Command, Run, begin, in_turns, ratio

WORKLOADS = ("compute_bound.py", "accumulation.py", "tiny_batches.py")
ROUNDS = 5


def pair(command: Command) -> list[list[Run]]:
    return in_turns([command, [STOKER, "run", "--", *command]], ROUNDS)


def loop_seconds(runs: list[Run]) -> list[float]:
    return [float(re.findall(r"seconds=(\S+)", one.stdout)[0]) for one in runs]


def main() -> None:
    begin("Recording, over a bare run")
    for name in WORKLOADS:
        bare, recorded = pair([sys.executable, SHARED / "workloads" / name])
        print(f"  {name:<20} the loop takes {ratio(loop_seconds(recorded), loop_seconds(bare))}")

    # Noise between runs hides a cost of 1%, so it is also measured where it is the larger part.
    bare, recorded = pair([sys.executable, ROOT / "bench/empty_steps.py"])
    before, after = (min(float(one.stdout) for one in runs) for runs in (bare, recorded))
    print(f"  an empty step        {after - before:.1f} us more ({before:.0f} us bare)")

    bare, recorded = pair(
        [sys.executable, "-c", "import torch; torch.nn.Identity()(torch.ones(1))"]
    )
    added = statistics.median(b.seconds - a.seconds for a, b in zip(bare, recorded))
    print(f"  start and end        {added * 1e3:.0f} ms more")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
