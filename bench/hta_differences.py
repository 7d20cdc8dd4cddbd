"""Shows that four rules turn the public traces into HolisticTraceAnalysis's figures for them.

It works on the raw JSON and shares no code with stoker. docs/views.md states the rules.
"""

from __future__ import annotations

import gzip
import json
import math
import sys
from typing import Any

from measure import SHARED, begin

Event = dict[str, Any]
GPU_WORK = ("kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset")


def covered(events: list[Event]) -> float:
    """Rounding can leave a short event ending before it starts. That counts as negative time."""
    runs: list[list[float]] = []
    for start, end in sorted((event["start"], event["end"]) for event in events):
        if runs and start <= runs[-1][1]:
            runs[-1][1] = max(runs[-1][1], end)
        else:
            runs.append([start, end])
    return sum(end - start for start, end in runs)


def stream_of(event: Event) -> int:
    stream = event["args"].get("stream", -1)
    return stream if isinstance(stream, int) else -1


def as_the_peer_sees(events: list[Event]) -> tuple[list[Event], list[str]]:
    """Its GPU work, and the rules that changed anything."""
    rules = []
    for event in events:
        event.setdefault("args", {})
        event["start"], event["end"] = (
            math.ceil(event["ts"]),
            math.floor(event["ts"] + event["dur"]),
        )
    if any(event["start"] != event["ts"] for event in events):
        rules.append("rounding")

    work = [event for event in events if stream_of(event) != -1]
    if any(event.get("cat") not in GPU_WORK for event in work):
        rules.append("anything with a stream")
    if len({event["args"].get("device") for event in work if event.get("cat") in GPU_WORK}) > 1:
        rules.append("pooled GPUs")

    steps = [event for event in events if event["name"].startswith("ProfilerStep")]
    if len({event["name"] for event in steps}) > 1:
        last = max(event["start"] for event in steps)
        host = [event for event in events if stream_of(event) == -1 and event["start"] < last]
        launched = {event["args"].get("correlation") for event in host} - {None}
        work = [event for event in work if event["args"].get("correlation") in launched]
        rules.append("last step dropped")
    return work, rules


def main() -> None:
    begin("Differences from HolisticTraceAnalysis")
    unexplained = 0
    for name, theirs in json.loads((SHARED / "traces/hta-values.json").read_text())[
        "files"
    ].items():
        if "error" in theirs:
            print(f"  {name}: it fails")
            continue
        trace = json.loads(gzip.decompress((SHARED / "traces" / name).read_bytes()))
        work, rules = as_the_peer_sees(
            [event for event in trace["traceEvents"] if event.get("ph") == "X"]
        )
        span = max(event["end"] for event in work) - min(event["start"] for event in work)
        not_compute = ("nccl", "Memcpy", "Memset", "dma", "Sync", "Wait Event")
        compute = [
            event for event in work if not any(word in event["name"] for word in not_compute)
        ]
        ours = {
            "kernel_time_us": span,
            "idle_time_us": span - covered(work),
            "compute_time_us": covered(compute),
        }
        if not any(event.get("cat") in GPU_WORK for event in work):
            del ours["compute_time_us"]  # It sorts another accelerator's events by their own names.
        left = max(abs(ours[key] - theirs[key]) for key in ours)
        unexplained += left > 1
        print(f"  {name}: {', '.join(rules) or 'no rule applies'}; {left:.0f} us left")
    sys.exit(f"{unexplained} are not explained" if unexplained else 0)


if __name__ == "__main__":
    main()
