"""Predicts from a slow run alone, then makes the change that was recommended and times it."""

from __future__ import annotations

import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import SHARED, STOKER, begin

ROUNDS = int(os.environ.get("ROUNDS", "5"))
WORKLOADS = SHARED / "workloads"
TRACES = SHARED / "traces"
ENVIRONMENT = {
    **os.environ,
    "PATH": f"{STOKER.parent}:{os.environ['PATH']}",
    "PYTHONDONTWRITEBYTECODE": "1",
}
Changes = dict[str, Any]

# How a user would type each finding's `changes` into the script: what is replaced, and by what.
EDITS: dict[str, Callable[[Changes], tuple[str, str]]] = {
    "slow_reads.py": lambda c: (
        "num_workers=16 if args.fixed else 2",
        f"num_workers={c['workers']}, persistent_workers={c['persistent_workers']}",
    ),
    "short_epochs.py": lambda c: ("=args.fixed,", f"={c['persistent_workers']},"),
    "checkpoint_often.py": lambda c: ("else 5", f"else {round(5 * c['checkpoints_rarer'])}"),
    "tiny_batches.py": lambda c: ("else 4,", f"else {c['batch']},"),
    "gc_pauses.py": lambda c: ("if args.fixed:", f"if {c['gc_freeze']}:"),
    "logging_heavy.py": lambda c: ("else 1\n", f"else {c['own_code_rarer']}\n"),
    "straggler_ddp.py": lambda c: ("if args.fixed:", f"if {c['deal_evenly']}:"),
    "oversubscribed.py": lambda c: ("16 * os.cpu_count()", str(c["threads"])),
}


def execute(*words: object) -> str:
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=ENVIRONMENT)
    if done.returncode != 0:
        sys.exit(f"{words} failed:\n{done.stderr}")
    return done.stdout


def analyze(*words: object) -> Any:
    return json.loads(execute(STOKER, "analyze", "--json", "--view", "kernels", *words))


def loop_seconds(command: list[str]) -> float:
    return float(re.findall(r"seconds=(\S+)", execute(*command))[-1])


def replays() -> None:
    inputs = [*TRACES.glob("jax/*.gz"), *TRACES.glob("kineto/*"), *TRACES.glob("nsys/*")]
    errors = {}
    unexplained = []
    for path in inputs:
        answer = analyze(path)
        if (replay := answer["replay"]) and answer["ranks"][0]["gpus"]:
            errors[path.name] = abs(replay["replayed_us"] / replay["measured_us"] - 1)
            unexplained.append(replay["critical_path_us"]["unexplained"] / replay["replayed_us"])
    print(f"Replay with no change, {len(errors)} GPU traces with steps")
    print(f"  median error {statistics.median(errors.values()):.2%}; the worst:")
    for name in sorted(errors, key=errors.__getitem__, reverse=True)[:3]:
        print(f"  {errors[name]:6.1%}  {name}")
    print(f"  {sum(part > 0.05 for part in unexplained)} keep over 5% of a step as unexplained")


def pairs() -> None:
    print("Real pairs: workers=4 predicted from the run with none")
    for stem, windows in [("resnet50-2020", [""]), ("resnet50-v100", ["", "-later"])]:
        before, after = (
            analyze(
                "--what-if",
                "workers=4",
                *(TRACES / f"kineto/{stem}-workers{workers}{w}.json.gz" for w in windows),
            )
            for workers in (0, 4)
        )
        predicted = before["what_if"][0]["predicted"]
        step = statistics.mean(rank["steps"]["mean_us"] for rank in after["ranks"])
        print(
            f"  {stem}: {predicted['step_after_us'] / 1e3:.1f} ms a step against {step / 1e3:.1f}, "
            f"{predicted['step_after_us'] / step - 1:+.1%}; {with_range(predicted)} against "
            f"{predicted['step_before_us'] / step:.2f}x"
        )


def with_range(predicted: Any) -> str:
    return f"{predicted['speedup']:.2f}x ({predicted['low']:.2f} to {predicted['high']:.2f})"


def listed(answer: Any) -> str:
    names = [
        f"{finding['id']} " + (f"{p['speedup']:.2f}x" if (p := finding["predicted"]) else "(none)")
        for finding in answer["findings"]
    ]
    return ", ".join(names) or "nothing"


def record(command: list[str], folder: Path) -> Any:
    execute(STOKER, "run", "-o", folder, "--", *command)
    return analyze(folder)


def measured_speedups(name: str, slow: list[str], changes: Changes, folder: Path) -> list[float]:
    old, new = EDITS[name](changes)
    source = (WORKLOADS / name).read_text()
    if source.count(old) != 1:
        sys.exit(f"{name} no longer has one {old!r}")
    (folder / name).write_text(source.replace(old, new))
    changed = [*slow[:-1], str(folder / name)]
    return [loop_seconds(slow) / loop_seconds(changed) for _ in range(ROUNDS)]


def workloads(folder: Path, names: list[str]) -> None:
    known = json.loads((WORKLOADS / "answers.json").read_text())["workloads"]
    rows = []
    right = 0
    print(f"Workloads: predicted from one recording, measured over {ROUNDS} pairs of bare runs")
    for name in names or known:
        slow = ["env", *shlex.split(known[name]["command"])[:-1], str(WORKLOADS / name)]
        answer = record(slow, folder / f"{name}-slow")
        top: Any = next(iter(answer["findings"]), {"id": None, "predicted": None})
        right += top["id"] == known[name]["top_finding"]
        print(f"  {name}: {listed(answer)}")
        if top["id"] == known[name]["top_finding"] and top["predicted"] and name in EDITS:
            speedups = measured_speedups(name, slow, top["changes"], folder)
            rows.append((top["predicted"], statistics.median(speedups)))
            print(
                f"    {top['changes']}: predicted {with_range(top['predicted'])}, measured "
                f"{rows[-1][1]:.2f}x ({min(speedups):.2f} to {max(speedups):.2f})"
            )
        if known[name]["top_finding"]:
            print(f"    with --fixed: {listed(record([*slow, '--fixed'], folder / name[:-3]))}")
        sys.stdout.flush()
    print(f"  the top finding is right in {right} of {len(names or known)}")
    if rows:
        errors = [abs(p["speedup"] / measured - 1) for p, measured in rows]
        inside = sum(p["low"] <= measured <= p["high"] for p, measured in rows)
        widths = [max(p["high"] / p["speedup"] - 1, 1 - p["low"] / p["speedup"]) for p, _ in rows]
        print(f"  median error {statistics.median(errors):.1%}, worst {max(errors):.1%}")
        print(f"  inside the range: {inside} of {len(rows)}")
        print(f"  ranges within 25%: {sum(w <= 0.25 for w in widths)}; widest {max(widths):.0%}")


def main() -> None:
    begin("Predictions")
    replays()
    pairs()
    with tempfile.TemporaryDirectory() as folder:
        workloads(Path(folder), sys.argv[1:])


if __name__ == "__main__":
    main()
