"""What `stoker run` adds to a bare run of the same command, beside torch.profiler and py-spy."""

from __future__ import annotations

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import ROOT, STOKER, Command, Run, begin, in_turns, ratio, run

ROUNDS = 7
RECORD: Command = [STOKER, "run", "--"]
PY_SPY: Command = [Path(sys.executable).parent / "py-spy", "record", "-o", "spy.svg", "--"]
STEP_SECONDS = 0.01
ATTACH = """
import sys, time, torch
sys.path.append(sys.prefix + "/libexec/stoker/hooks")
start = time.perf_counter()
from stoker_hooks.attach import attach_to_torch
attach_to_torch()
print(time.perf_counter() - start)
"""


def printed(one: Run) -> Any:
    return json.loads(next(line for line in one.stdout.splitlines() if line.startswith("{")))


def pair_with_peers() -> list[Any]:
    """Returns what the recorded runs printed."""
    job: Command = [sys.executable, ROOT / "bench/steady_steps.py"]
    tools: dict[str, Command] = {
        "a second bare run": job,
        "stoker run": [*RECORD, *job],
        "torch.profiler": [*job, "profile"],
        "py-spy": [*PY_SPY, *job],
    }
    bare, *others = (
        [printed(one) for one in runs] for runs in in_turns([job, *tools.values()], ROUNDS)
    )
    steps = [one["step"] for one in bare]
    print(f"  A step of {statistics.median(steps) * 1e3:.1f} ms takes, over a bare run:")
    for name, runs in zip(tools, others):
        print(f"    {name:<26}{ratio([one['step'] for one in runs], steps)}")
    return others[1]


def main() -> None:
    begin("Recording")
    recorded = pair_with_peers()

    # Noise between runs hides a cost of 1%, so each part is also measured by itself.
    hooks = printed(run([*RECORD, sys.executable, ROOT / "bench/hook_cost.py"]))
    print(f"  The hooks, on a step that takes {hooks.pop('bare'):.0f} us bare:")
    for name, added in hooks.items():
        print(f"    {name:<26}{added:.1f} us")
    print("  Other threads, as a share of one core:")
    cores = {
        name: statistics.median(one["cores"][name] for one in recorded)
        for name in recorded[0]["cores"]
    }
    for name, share in cores.items():
        print(f"    {'the machine sampler' if name == 'stoker' else name:<26}{share:.2%}")
    on_thread = (hooks["all"] + recorded[0]["modules"] * hooks["inner module"]) / 1e6 / STEP_SECONDS
    print(f"  Of a 10 ms step of that model, on its thread: {on_thread:.2%}")
    print(f"  With no core free for the other threads: {on_thread + sum(cores.values()):.2%}")
    event = run([*RECORD, ROOT / "build/release/bench/native_events"]).stdout.strip()
    print(f"  One NVTX call: {event} ns")

    # Importing PyTorch varies by more than is measured here, so attaching to it is timed by itself.
    start: Command = [sys.executable, "-c", "import stoker; stoker.step()"]
    bare, ours = in_turns([start, [*RECORD, *start]], 3 * ROUNDS)
    added = statistics.median(b.seconds - a.seconds for a, b in zip(bare, ours))
    attach = statistics.median(float(run([sys.executable, "-c", ATTACH]).stdout) for _ in range(3))
    print(f"  Start and end: {added * 1e3:.0f} ms, and {attach * 1e3:.0f} ms to attach to PyTorch")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
