"""Exports, read back with each format's own reader."""

import collections
import contextlib
import csv
import json
import resource
import signal
import sqlite3

import pytest
import samples
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent
from support import ROOT, SHARED, analyze, needs_shared, stoker

AWKWARD = '=HYPERLINK("x"), \'); DROP TABLE events;\n\x1b[2J é'
START_NS = 1_700_000_000_000_000_000 + 1_000_000_000


@pytest.fixture
def trace(tmp_path):
    path = tmp_path / "trace.json"
    path.write_text(json.dumps(samples.kineto(kernel=AWKWARD)))
    return path


def export(source, kind, out, *flags):
    done = stoker("export", source, "--to", kind, "-o", out, *flags)
    assert done.returncode == 0, done.stderr
    return out


def read_perfetto(path):
    """Slices as (track, category, name, start, duration, flows), and the counters' values."""
    trace = Trace.FromString(path.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "a field is not in Perfetto's schema"

    tracks, names, slices, values = {}, {}, [], []
    stacks, latest = collections.defaultdict(list), collections.defaultdict(int)
    for packet in trace.packet:
        names.update((entry.iid, entry.name) for entry in packet.interned_data.event_names)
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor.name
        if not packet.HasField("track_event"):
            continue
        event, track = packet.track_event, packet.track_event.track_uuid
        assert packet.timestamp >= latest[track]
        latest[track] = packet.timestamp
        if event.type == TrackEvent.TYPE_COUNTER:
            values.append(event.double_counter_value)
        elif event.type == TrackEvent.TYPE_SLICE_BEGIN:
            stacks[track].append((event, packet.timestamp))
        else:
            begun, at = stacks[track].pop()
            what = (begun.categories[0], names[begun.name_iid])
            slices.append((tracks[track], *what, at, packet.timestamp - at, list(begun.flow_ids)))
    assert not any(stacks.values())
    return slices, values


def test_perfetto(trace, tmp_path):
    slices, values = read_perfetto(export(trace, "perfetto", tmp_path / "run.pftrace"))
    kernel = next(entry for entry in slices if entry[2] == AWKWARD)
    assert kernel[:5] == ("GPU 0: stream 7", "kernel", AWKWARD, START_NS + 510_000, 300_000)
    assert [entry[2] for entry in slices if entry[5] == kernel[5]] == ["cudaLaunchKernel", AWKWARD]
    assert values == [0, 100, 200]


def test_kernels_that_overlap_on_one_stream_are_both_drawn_whole(tmp_path):
    kernels = [
        samples.slice_of("kernel", "k", 1 + ts, dur, device=0)
        for ts, dur in [(0, 10_000), (8000, 7000)]
    ]
    (tmp_path / "t.json").write_text(json.dumps(kernels))
    slices, _ = read_perfetto(export(tmp_path / "t.json", "perfetto", tmp_path / "out"))
    assert [entry[4] for entry in slices] == [10_000_000, 7_000_000]
    assert analyze(tmp_path / "t.json")["ranks"][0]["gpus"][0]["compute_us"] == 15_000


@needs_shared
@pytest.mark.parametrize(
    "name", ["kineto/dlrm-8xv100", "nsys/two-gpu-train-after.sqlite.zst", "jax"]
)
def test_perfetto_keeps_every_real_kernels_time(tmp_path, name):
    slices, _ = read_perfetto(export(SHARED / "traces" / name, "perfetto", tmp_path / "out"))
    times = [entry[4] for entry in slices if entry[1] == "kernel"]
    kernels = analyze(SHARED / "traces" / name)["views"]["kernels"]
    assert len(times) == sum(row["count"] for row in kernels)
    assert sum(times) / 1000 == pytest.approx(sum(row["total_us"] for row in kernels))


def test_a_json_name_gives_the_trace_event_format(trace, tmp_path):
    events = json.loads(export(trace, "perfetto", tmp_path / "run.json").read_text())["traceEvents"]
    assert [event["dur"] for event in events if event["name"] == AWKWARD] == [300] * 3


def test_sqlite(trace, tmp_path):
    with contextlib.closing(
        sqlite3.connect(export(trace, "sqlite", tmp_path / "run.db"))
    ) as database:
        join = """SELECT work.name, work.start_ns - call.start_ns, work.grid FROM events AS work
                  JOIN events AS call USING (rank, correlation)
                  WHERE work.kind = 'kernel' AND call.kind = 'call' ORDER BY work.start_ns"""
        assert database.execute(join).fetchone() == (AWKWARD, 10_000, "2,1,1")
        assert database.execute("SELECT compute_us, idle_data_us FROM gpus").fetchall() == [
            (900, 800)
        ]
        assert database.execute("SELECT count(*), max(samples) FROM steps").fetchone() == (3, None)

        manual = (ROOT / "docs/export.md").read_text()
        for table in ("events", "counters", "ranks", "gpus", "warnings"):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            assert [name for name in [table, *columns] if f"`{name}`" not in manual] == []


def test_csv_keeps_formulas_and_escapes_as_text(trace, tmp_path):
    folder = export(trace, "csv", tmp_path / "tables")
    with (folder / "kernels.csv").open(newline="", encoding="utf-8") as file:
        first = next(csv.DictReader(file))
    assert first["name"] == "'" + AWKWARD.replace("\n\x1b", "??")
    assert (first["total_us"], first["class"]) == ("900", "")
    single = export(trace, "csv", tmp_path / "one.csv", "--table", "kernels")
    assert single.read_bytes() == (folder / "kernels.csv").read_bytes()
    assert export(trace, "csv", single).read_bytes() == (folder / "events.csv").read_bytes()


@pytest.mark.parametrize("kind", ["perfetto", "sqlite", "csv"])
def test_a_failed_export_leaves_what_was_there(trace, tmp_path, kind):
    def full_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    out = tmp_path / "out.csv"
    out.write_text("earlier")
    done = stoker("export", trace, "--to", kind, "-o", out, preexec_fn=full_disk)
    assert done.returncode == 2 and "cannot write" in done.stderr
    assert stoker("export", "missing", "--to", kind, "-o", out).returncode == 2
    assert out.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {trace, out}


def test_an_input_is_never_overwritten(trace):
    before = trace.read_bytes()
    for source in (trace, trace.parent):
        done = stoker("export", source, "--to", "perfetto", "-o", trace)
        assert done.returncode == 2 and "is one of the inputs" in done.stderr
    assert trace.read_bytes() == before
