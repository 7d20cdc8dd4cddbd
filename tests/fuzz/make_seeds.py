"""make_seeds.py FOLDER: writes the fuzzers' first inputs, from our own samples and a recording."""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
import samples

folder = Path(sys.argv[1])
for reader in ("trace", "nsys", "recording"):
    (folder / reader).mkdir(parents=True, exist_ok=True)

bare = [event for event in samples.kineto(6)["traceEvents"] if event.get("cat") == "kernel"]
for name, trace in dict(kineto=samples.kineto(2), bare=bare, xla=samples.tensorflow()).items():
    (folder / "trace" / name).write_text(json.dumps(trace))
# Small inputs run many times as fast. Some of these are at the ends of time.
events = samples.kineto(1)["traceEvents"]
for first in range(len(events)):
    part = events[first : first + 3] * 2
    far = [{**event, "ts": (-1) ** i * 3999999999999999} for i, event in enumerate(part)]
    for name, trace in dict(part=part, far=far).items():
        text = json.dumps({"baseTimeNanoseconds": 4 * 10**18, "traceEvents": trace})
        (folder / "trace" / f"{name}{first}").write_text(text)
(folder / "trace/gzip").write_bytes(gzip.compress(json.dumps(bare).encode()))

(folder / "nsys/export").unlink(missing_ok=True)
samples.nsys(folder / "nsys/export")


def records_of(file):
    data, records = file.read_bytes()[12:], b""
    while data:
        end = 12 + int.from_bytes(data[4:8], "little")
        data, records = data[end:], records + data[12:end]
    return records


with tempfile.TemporaryDirectory() as scratch:
    job = [sys.executable, Path(samples.__file__).parent / "jobs/loops.py", "training"]
    subprocess.run(["stoker", "run", "-o", scratch, "--", *job], check=True, capture_output=True)
    stored = (Path(__file__).parents[1] / "data").glob("recording-*/*.events")
    for number, file in enumerate(sorted([*Path(scratch).glob("*.events"), *stored])):
        (folder / "recording" / str(number)).write_bytes(records_of(file))
