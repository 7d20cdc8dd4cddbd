"""Nsight Systems, JAX and TensorFlow, and the ways in which files arrive."""

import gzip
import json
import os
import shlex

import pytest
import samples
import zstandard
from support import ENV, STOKER, analyze, assert_ledgers_add_up, execute, ids, script, stoker


def rows(answer, view, *columns):
    return [tuple(row[column] for column in columns) for row in answer["views"][view]]


def test_an_nsight_export_of_two_processes(tmp_path):
    answer = analyze(samples.nsys(tmp_path / "what?#%41.sqlite"))
    assert answer["source"] == {"format": "nsys", "complete": True}
    assert [(rank["rank"], rank["gpus"][0]["name"]) for rank in answer["ranks"]] == [
        (0, "NVIDIA L4"),
        (1, "NVIDIA L40S"),
    ]
    for rank in answer["ranks"]:
        assert (rank["steps"]["count"], rank["steps"]["found_by"]) == (3, "ranges")
    # The two processes' launches have the same ids, and differ in when they begin.
    assert [rank["gpus"][0]["idle_by_cause_us"]["launch"] for rank in answer["ranks"]] == [160, 180]
    assert rows(answer, "copies", "name", "bytes_per_second") == [
        ("Memcpy HtoD (Pageable -> Device)", 1e10)
    ]
    assert rows(answer, "calls", "name", "count") == [("cudaLaunchKernel", 6)]
    assert rows(answer, "os_calls", "name", "total_us") == [("read", 2)]
    assert rows(answer, "metrics", "rank", "name", "unit", "mean") == [
        (0, "SMs Active", "Throughput %", 40)
    ]
    assert_ledgers_add_up(answer)


def test_library_ranges_are_not_steps(tmp_path):
    answer = analyze(samples.nsys(tmp_path / "a.sqlite", ranges=["cub::DeviceScan"] * 3))
    assert ids(answer["warnings"]) == ["no-steps"]
    assert answer["ranks"][1]["gpus"][0]["span_us"] == 2400


def test_graphs_traced_without_their_kernels_are_not_idle_time(tmp_path):
    path = samples.nsys(
        tmp_path / "a.sqlite",
        **{
            "CUPTI_ACTIVITY_KIND_GRAPH_TRACE(start, end, globalPid, deviceId)": [
                (1_600_000, 1_900_000, samples.global_id(10), 1)
            ],
        },
    )
    answer = analyze(path)
    assert "graphs-not-traced" in ids(answer["warnings"])
    assert [rank["gpus"][0]["unobserved_us"] for rank in answer["ranks"]] == [0, 300]


def test_an_export_that_is_cut_short_gives_what_it_has(tmp_path):
    path = samples.nsys(tmp_path / "a.sqlite", ranges=["step"] * 200)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    done = stoker("analyze", "--json", path)
    answer = json.loads(done.stdout)
    assert not answer["source"]["complete"] and "truncated" in ids(answer["warnings"])
    assert sum(rank["counts"]["kernels"] for rank in answer["ranks"]) == 400


def test_a_report_is_exported_by_nsys_or_the_command_is_given(tmp_path):
    report = tmp_path / "my run.nsys-rep"
    report.write_bytes(b"NVIDIA Tegra Profiler Report 2025@1@1@0v0.")
    done = stoker("analyze", report, env={"PATH": "/nowhere"})
    assert done.returncode == 2
    assert shlex.split(done.stderr.partition("result of: ")[2]) == [
        "nsys",
        "export",
        "--type",
        "sqlite",
        "--output",
        str(report.with_suffix(".sqlite")),
        str(report),
    ]

    export = samples.nsys(tmp_path / "made")
    stand_in = f'#!/bin/sh\necho "Processing..."\n[ -f "$6" ] && cp "{export}" "$5"\n'
    script(tmp_path, stand_in, "bin/nsys").chmod(0o755)
    (tmp_path / "tmp").mkdir()
    env = {"PATH": f"{tmp_path}/bin:{ENV['PATH']}", "TMPDIR": str(tmp_path / "tmp")}
    assert len(analyze(report, env=env)["ranks"]) == 2
    assert os.listdir(tmp_path / "tmp") == []


def test_a_tensorflow_profile_by_its_folder(tmp_path):
    for capture, trace in [
        ("2026_01_01_10_00_00", samples.kineto()),
        ("2026_01_02_09_00_00", samples.tensorflow()),
    ]:
        folder = tmp_path / "plugins/profile" / capture
        folder.mkdir(parents=True)
        (folder / "host.xplane.pb").write_bytes(b"\x0a\x02\x08\x01")
        for name in ("host.trace.json.gz", "perfetto_trace.json.gz"):
            (folder / name).write_bytes(gzip.compress(json.dumps(trace).encode()))
    answer = analyze(tmp_path)
    (rank,) = answer["ranks"]
    assert (answer["source"]["format"], answer["warnings"]) == ("jax", [])
    assert rank["counts"] == {"kernels": 2, "copies": 2, "memsets": 0}
    assert (rank["steps"]["count"], rank["steps"]["median_us"]) == (2, 100)
    assert [rank["gpus"][0][key] for key in ("span_us", "compute_us", "memory_us")] == [
        170,
        100,
        20,
    ]
    assert rows(answer, "copies", "name", "bytes") == [("Memcpy HtoD (Pinned -> Device)", 8192)]
    assert ".trace.json.gz" in stoker("analyze", folder / "host.xplane.pb").stderr


def in_two_parts(compress):
    return lambda data: compress(data[:1000]) + compress(data[1000:])


PACKERS = [
    gzip.compress,
    zstandard.compress,
    in_two_parts(gzip.compress),
    in_two_parts(zstandard.compress),
]


@pytest.mark.parametrize("pack", PACKERS, ids=["gzip", "zstd", "gzip-members", "zstd-frames"])
@pytest.mark.parametrize("kind", ["kineto", "nsys"])
def test_content_tells_the_format_whatever_the_name(tmp_path, kind, pack):
    path = tmp_path / "trace.txt"
    if kind == "nsys":
        samples.nsys(path)
    else:
        path.write_text(json.dumps(samples.kineto()))
    expected = analyze(path)
    path.write_bytes(pack(path.read_bytes()))
    assert analyze(path) == expected
    assert analyze(tmp_path) == expected
    piped = execute("sh", "-c", 'cat "$1" | "$0" analyze --json /dev/stdin', STOKER, path)
    assert json.loads(piped.stdout)["views"] == expected["views"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_trace_cut_in_the_middle(tmp_path, pack):
    whole = pack(json.dumps(samples.kineto(10)).encode())
    (tmp_path / "cut").write_bytes(whole[: len(whole) * 4 // 5])
    answer = analyze(tmp_path / "cut")
    (rank,) = answer["ranks"]
    assert not answer["source"]["complete"]
    assert "at byte" in answer["warnings"][0]["message"]
    assert 0 < rank["steps"]["count"] < 10 and rank["steps"]["median_us"] == 1000
    assert rank["gpus"][0]["idle_us"] == 500 * (rank["counts"]["copies"] - 1)


def test_windows_of_one_process_are_one_rank(tmp_path):
    trace = samples.kineto()
    del trace["distributedInfo"]
    for name in ["node_7.100", "node_7.200", "node_8.100"]:
        (tmp_path / f"{name}.pt.trace.json").write_text(json.dumps(trace))
    assert [rank["rank"] for rank in analyze(tmp_path)["ranks"]] == [0, 0, 1]
    assert "2 ranks, 2 x NVIDIA H100 80GB HBM3, in 3 windows" in stoker("analyze", tmp_path).stdout


@pytest.mark.parametrize(
    ("start", "filler", "cause"),
    [
        (b'{"traceEvents": [{"args": ', b"[", "more than 1024 deep"),
        (b'{"traceEvents": [{"name": "', b"x", "64 MiB"),
        (b'{"traceEvents": [', b" ", "64 MiB"),
        (b'{"traceEvents": [', b'{"ph":"M","name":"' + b"x" * 4000 + b'"},', "500 times its size"),
    ],
    ids=["nesting", "event", "spaces", "ratio"],
)
def test_input_past_the_limits_is_refused(tmp_path, start, filler, cause):
    block = zstandard.compress(filler * (16_000_000 // len(filler)))
    (tmp_path / "bomb.zst").write_bytes(zstandard.compress(start) + block * 2000)
    done = stoker("analyze", tmp_path / "bomb.zst")
    assert done.returncode == 2 and cause in done.stderr
