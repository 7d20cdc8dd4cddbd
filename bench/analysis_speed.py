"""`stoker analyze --json` against HolisticTraceAnalysis and against a bare pass over the file."""

from __future__ import annotations

import argparse
import gzip
import json
import statistics
from pathlib import Path

from long_trace import repeat
from measure import ROOT, SHARED, STOKER, Command, Run, begin, in_turns, ratio, run

SOURCE = SHARED / "traces/kineto/a100-rank3of8-syncs.json.gz"
ONE_RANK = SHARED / "traces/kineto/a100-ddp-rank0of2-nccl-args.json.gz"
WORK = ROOT / "build/bench"
HTA: Command = [ROOT / "build/hta/bin/python", ROOT / "bench/hta_analysis.py"]
BARE_PASS = ROOT / "build/release/bench/bare_pass"
ROUNDS = 7


def analyze(path: Path) -> Command:
    return [STOKER, "analyze", "--json", path]


def long_trace(times: int) -> tuple[Path, int]:
    """Alone in a folder, as the peer wants it, and kept for the next time."""
    trace, note = WORK / f"times{times}/trace.json.gz", WORK / f"times{times}.size"
    if not note.exists():
        trace.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(str(repeat(SOURCE, trace, times)))
    return trace, int(note.read_text())


def folder_of_ranks(count: int) -> Path:
    folder = WORK / f"ranks{count}"
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        text = gzip.decompress(ONE_RANK.read_bytes())
        head, rest = text.split(b'"rank": 0', 1)
        packed = gzip.compress(rest, 6)
        for rank in range(count):
            own = gzip.compress(head + b'"rank": %d' % rank)
            (folder / f"rank{rank}.json.gz").write_bytes(own + packed)
    return folder


def seconds(runs: list[Run]) -> list[float]:
    return [one.seconds for one in runs]


def peak(runs: list[Run]) -> float:
    return max(one.peak_bytes for one in runs) / 1e6


def kernels(one: Run) -> int:
    return sum(rank["counts"]["kernels"] for rank in json.loads(one.stdout)["ranks"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true", help="leave the slow peer out")
    args = parser.parse_args()
    begin("Analysis")

    repeats = (4, 40)
    traces = [long_trace(times) for times in repeats]
    commands = [command for trace, _ in traces for command in (analyze(trace), [BARE_PASS, trace])]
    results = in_turns(commands, ROUNDS)
    once = kernels(run(analyze(SOURCE)))
    for times, (trace, size), ours, bare in zip(repeats, traces, results[::2], results[1::2]):
        assert kernels(ours[0]) == times * once, "the repeated trace was misread"
        median = statistics.median(seconds(ours))
        print(f"  {size / 1e6:.0f} MB of text: {median:.3f} s, {peak(ours):.0f} MB")
        print(f"    time over a bare pass     {ratio(seconds(ours), seconds(bare))}")
        print(f"    memory over the text      {peak(ours) * 1e6 / size:.2f}x")
        if not args.no_peer:
            peer = run([*HTA, trace.parent])
            print(f"    HolisticTraceAnalysis     {peer.seconds:.1f} s, {peak([peer]):.0f} MB")
            print(f"    its time over ours        {peer.seconds / median:.0f}x")
            print(f"    its memory over ours      {peak([peer]) / peak(ours):.0f}x")
    print(
        f"  ten times the events        {ratio(seconds(results[2]), seconds(results[0]))} the time"
    )

    few, many = in_turns([analyze(folder_of_ranks(8)), analyze(folder_of_ranks(256))], 3)
    assert kernels(many[0]) == 32 * kernels(few[0]), "some ranks were not read"
    print(f"  256 ranks against 8         {peak(many) / peak(few):.2f}x the memory")


if __name__ == "__main__":
    main()
