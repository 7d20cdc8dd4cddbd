"""CUDA is recorded through the real injection entry, from stand-ins and NVIDIA's own parts."""

import sqlite3
import time

import pytest
from support import (
    JOBS,
    PYTHON,
    ROOT,
    SHARED,
    analyze,
    assert_ledgers_add_up,
    built,
    execute,
    ids,
    line_of,
    metrics_of,
    needs_shared,
    on_host,
    record,
    script,
    steps_of,
    stoker,
    with_fakes,
)


def record_with(detail, folder, *command, **variables):
    done = stoker(
        "run", "-o", folder, "--detail", detail, "--", *command, env=with_fakes(**variables)
    )
    assert done.returncode == 0, done.stderr
    return done, analyze(folder)


def real_cupti(major):
    return str(built(f"cuda-{major}/lib/libcupti.so.{major}"))


@needs_shared
@pytest.mark.parametrize(
    ("trace", "walker"),
    [
        ("a100-ddp-rank0of2-nccl-args", None),
        ("a100-rank0of16-cuda-graphs", 13),
        ("a100-alexnet-cuda-sync", 12),
        ("h100-bert-small-launch-bound", 13),
    ],
)
def test_a_real_trace_played_through_the_recorder_gives_its_own_ledger(tmp_path, trace, walker):
    path = SHARED / f"traces/kineto/{trace}.json.gz"
    variables = {**on_host("node"), "LD_LIBRARY_PATH": str(built("cuda-13/cuda-compat"))}
    variables["FAKE_CUPTI_WALKER"] = real_cupti(walker) if walker else ""
    _, played = record_with(
        "all", tmp_path / "run", PYTHON, JOBS / "play_trace.py", path, **variables
    )
    direct = analyze(path)

    def ledgers(answer):
        (rank,) = answer["ranks"]
        times = [{key: gpu[key] for key in gpu if key.endswith("_us")} for gpu in rank["gpus"]]
        return rank["counts"], times

    assert ledgers(played) == ledgers(direct)
    assert played["ranks"][0]["counts"]["kernels"] > 0
    for view in ("kernels", "copies", "launches"):
        assert played["views"][view] == direct["views"][view]


def test_a_program_without_python_and_every_form_of_nvtx(tmp_path):
    program = built("release/tests/fakes/cuda_program")
    done, answer = record_with("windows", tmp_path / "run", program, 30, OMPI_COMM_WORLD_RANK="3")
    assert answer["ranks"][0]["rank"] == 3
    assert done.stdout == "depths 0 0 1\nunmatched pop -1\n"
    assert (answer["warnings"], answer["source"]["complete"]) == ([], True)
    (rank,) = answer["ranks"]
    assert (rank["steps"]["count"], rank["steps"]["found_by"]) == (30, "ranges")
    assert (rank["gpus"][0]["name"], rank["gpus"][0]["compute_us"]) == ("Stand-in GPU", 45_000)
    ranges = {row["name"]: row for row in answer["views"]["ranges"]}
    assert {name: row["count"] for name, row in ranges.items()} == {
        "step": 30,
        "solver:inner": 30,
        "größe 大": 30,
        "crosses threads": 1,
        "before CUDA": 1,
    }
    assert [row["name"] for row in answer["views"]["kernels"]] == [
        "void axpy<float>(float*, int)",
        "reduce",
    ]
    assert "cudaGetDevice" not in [row["name"] for row in answer["views"]["calls"]]
    assert [(row["name"], row["count"]) for row in answer["views"]["syncs"]] == [
        ("Stream Sync", 30)
    ]
    growth = metrics_of(answer)["gpu 0", "memory allocated since the start"]
    assert (growth["max"], growth["min"]) == (3000, 2000)

    stoker("export", tmp_path / "run", "--to", "sqlite", "-o", tmp_path / "run.db")
    query = (
        "select distinct grid, block, registers, shared_bytes, graph from events where grid > ''"
    )
    assert sqlite3.connect(tmp_path / "run.db").execute(query).fetchall() == [
        ("216,1,1", "128,2,1", 32, 1536, 5)
    ]


@pytest.mark.alone
def test_windows_give_the_whole_runs_answer_and_say_that_they_are_windows(tmp_path):
    command = [PYTHON, JOBS / "marked.py", 240, 0.004]
    done, windowed = record_with("windows", tmp_path / "windows", *command)
    _, whole = record_with("all", tmp_path / "all", *command)
    (part,), (full,) = windowed["ranks"], whole["ranks"]
    assert steps_of(windowed) == steps_of(whole) == [(240, 1920)]
    assert (full["windows"], full["counts"]["kernels"], whole["warnings"]) == (None, 240, [])
    assert part["windows"]["count"] == 4 and 40 <= part["counts"]["kernels"] <= 52
    assert ids(windowed["warnings"]) == ["gpu-windows"] and windowed["source"]["complete"]
    assert "of the 240 steps" in done.stderr
    assert_ledgers_add_up(windowed)

    (gpu,) = part["gpus"]
    assert gpu["unobserved_us"] > 0.7 * gpu["span_us"]
    assert gpu["steady"]["compute_us"] == pytest.approx(239 * 4000, rel=0.02)
    # The GPU is idle for all of each wait, inside the windows or not.
    for answer, rank in [(windowed, part), (whole, full)]:
        findings = {finding["id"]: finding for finding in answer["findings"]}
        assert answer["findings"][0]["id"] in ("data-wait", "blocking-sync")
        # Without the job's synchronize, a kernel would hide each wait.
        assert findings["blocking-sync"]["predicted"]["speedup"] == pytest.approx(2, rel=0.3)
        finding = findings["data-wait"]
        assert finding["lost_us"] == pytest.approx(rank["steady_host_time"]["data_us"], rel=0.02)
    steady = gpu["steady"]
    assert steady["idle_by_cause_us"]["data"] == pytest.approx(steady["compute_us"], rel=0.4)


@pytest.mark.alone
def test_a_wait_that_queued_work_hides_is_no_finding(tmp_path):
    source = (JOBS / "marked.py").read_text().replace("fake_gpu.synchronize()", "pass")
    source = source.replace(
        "        fake_gpu.launch(", "        fake_gpu.synchronize()\n        fake_gpu.launch("
    )
    _, answer = record_with(
        "windows", tmp_path / "run", PYTHON, script(tmp_path, source), 115, 0.02
    )
    assert answer["ranks"][0]["host_time"]["data_us"] > 400_000
    assert "data-wait" not in ids(answer["findings"]) and "well fed" in answer["verdict"]


PERIODIC = """
    import sys, time, fake_gpu, stoker
    fake_gpu.init()

    def log_images():
        time.sleep(0.2)

    for step in range(1, 161):
        fake_gpu.launch("gemm", 0.008)
        if sys.argv[1] == "log" or step % 10 == 0:
            fake_gpu.synchronize()
        if sys.argv[1] == "log" and step % 25 == 0:
            log_images()
        stoker.step(8)
"""


@pytest.mark.alone
def test_host_work_that_the_windows_miss_is_found_all_the_same(tmp_path):
    _, answer = record_with("windows", tmp_path / "run", PYTHON, script(tmp_path, PERIODIC), "log")
    finding = answer["findings"][0]
    assert (finding["id"], finding["where"][0]["function"]) == ("host-work", "log_images")
    steady = answer["ranks"][0]["gpus"][0]["steady"]
    assert steady["idle_by_cause_us"]["host"] == pytest.approx(6 * 200_000, rel=0.15)
    assert analyze(tmp_path / "run", "--steps", "30-45")["verdict"].startswith(
        "The GPU was not traced"
    )


@pytest.mark.parametrize("detail", ["windows", "all"])
def test_a_host_that_runs_ahead_does_not_shorten_the_steps(tmp_path, detail):
    _, answer = record_with(detail, tmp_path / "run", PYTHON, script(tmp_path, PERIODIC), "ahead")
    steps = answer["ranks"][0]["steps"]
    assert (steps["timed_on"], steps["median_us"]) == ("gpu", pytest.approx(8000, rel=0.1))


def test_a_blocking_call_has_its_line_and_a_checkpoint_its_window(tmp_path):
    path = script(
        tmp_path,
        """
        import time, fake_gpu, torch
        fake_gpu.init()
        model = torch.nn.Linear(4, 1)

        def read_loss():
            fake_gpu.synchronize()

        for step in range(60):
            model(torch.ones(2, 4)).sum().backward()
            fake_gpu.launch("gemm", 0.005)
            read_loss()
            if step == 40:
                torch.save(model, __file__ + ".pt")
    """,
    )
    _, answer = record_with("windows", tmp_path / "run", PYTHON, path)
    (row,) = answer["views"]["blocking"]
    assert (row["call"], row["function"]) == ("cudaStreamSynchronize", "read_loss")
    assert (row["file"], row["line"]) == (str(path), line_of(path, "synchronize()"))
    assert answer["ranks"][0]["windows"]["count"] == 2
    assert "host-work" not in ids(answer["findings"])


def test_on_request_only_what_lies_between_start_and_stop_is_traced(tmp_path):
    path = script(
        tmp_path,
        """
        import fake_gpu
        fake_gpu.init()
        for name in ["before", "cudaProfilerStart", "a", "cudaProfilerStop", "between",
                     "cudaProfilerStart", "b", "cudaProfilerStop", "after"]:
            fake_gpu.call(name) if name.startswith("cuda") else fake_gpu.launch(name, 0.01)
            fake_gpu.synchronize()
    """,
    )
    _, answer = record_with("requested", tmp_path / "run", PYTHON, path)
    assert sorted(row["name"] for row in answer["views"]["kernels"]) == ["a", "b"]
    (gpu,) = answer["ranks"][0]["gpus"]
    assert gpu["idle_us"] == 0 and gpu["unobserved_us"] >= 10_000


def test_with_no_detail_cuda_is_left_alone(tmp_path):
    _, answer = record_with("none", tmp_path / "run", PYTHON, JOBS / "marked.py", 5, 0.001)
    assert (steps_of(answer), answer["ranks"][0]["gpus"]) == ([(5, 40)], [])


def test_dropped_records_are_counted_and_their_time_is_not_idle(tmp_path):
    command = [PYTHON, JOBS / "marked.py", 100, 0.001]
    _, answer = record_with("all", tmp_path / "run", *command, FAKE_CUPTI_FAULT="drop")
    assert "no room for 4 GPU records" in answer["warnings"][0]["message"]
    assert not answer["source"]["complete"] and answer["ranks"][0]["gpus"][0]["unobserved_us"] > 0


def test_a_flush_that_blocks_at_exit_is_given_up(tmp_path):
    began = time.monotonic()
    command = ["sh", "-c", f"{PYTHON} {JOBS}/marked.py 10 0.001; exit 7"]
    done, answer = record(tmp_path / "run", *command, env=with_fakes(FAKE_CUPTI_FAULT="hang"))
    assert time.monotonic() - began < 30
    assert (done.returncode, done.stderr.count("stoker: warning:")) == (7, 1)
    assert steps_of(answer) == [(10, 80)] and "gpu-cut-short" in ids(answer["warnings"])


def test_a_refused_subscription_warns_once_and_keeps_the_hosts_times(tmp_path):
    twice = f"for run in 1 2; do {PYTHON} {JOBS}/marked.py 10 0.001; done"
    done, answer = record_with(
        "windows", tmp_path / "run", "sh", "-c", twice, FAKE_CUPTI_FAULT="refuse"
    )
    assert done.stderr.count("stoker: warning:") == 1
    assert steps_of(answer) == [(10, 80)] * 2 and answer["ranks"][0]["gpus"] == []
    (warning,) = [one for one in answer["warnings"] if one["id"] == "gpu-not-recorded"]
    assert "another profiler has CUPTI" in warning["message"]


@pytest.mark.parametrize("profiler_first", [False, True])
def test_cupti_is_handed_to_the_jobs_own_profiler(tmp_path, profiler_first):
    path = script(
        tmp_path,
        f"""
        import fake_gpu, torch
        model = torch.nn.Linear(4, 1)

        def train():
            for _ in range(3):
                model(torch.ones(2, 4)).sum().backward()
                fake_gpu.launch("gemm", 0.001)
                fake_gpu.synchronize()

        if not {profiler_first}:
            fake_gpu.init()
            train()
        with torch.autograd.profiler.profile(use_kineto=True) as profiler:
            if {profiler_first}:
                fake_gpu.init()
            print(fake_gpu.library.fake_cupti_is_free())
            train()
        print(sum(event.name == "aten::linear" for event in profiler.function_events))
    """,
    )
    done, answer = record_with("all", tmp_path / "run", PYTHON, path)
    assert (done.stdout, done.stderr.count("stoker: warning:")) == ("True\n3\n", 1)
    assert answer["ranks"][0]["counts"]["kernels"] == (0 if profiler_first else 3)
    assert "gpu-not-recorded" in ids(answer["warnings"])


def test_forked_children_and_workers_leave_cupti_alone(tmp_path):
    path = script(
        tmp_path,
        """
        import os, sys, fake_gpu, torch
        fake_gpu.init()
        model = torch.nn.Linear(4, 1)
        for x in torch.utils.data.DataLoader(torch.ones(16, 4), 2, num_workers=4):
            model(x).sum().backward()
            fake_gpu.launch("gemm", 0.001)
        fake_gpu.synchronize()
        if os.fork() == 0:
            fake_gpu.library.fake_push(b"in the child"), fake_gpu.library.fake_pop()
            sys.exit()
        os.wait()
    """,
    )
    _, answer = record_with("all", tmp_path / "run", PYTHON, path)
    assert (answer["ranks"][0]["counts"]["kernels"], answer["source"]["complete"]) == (8, True)
    assert len(list((tmp_path / "run").glob("*.events"))) == 1


def test_another_tools_injection_is_left_in_place(tmp_path):
    show = "echo $CUDA_INJECTION64_PATH"
    done = stoker("run", "sh", "-c", show, env={"CUDA_INJECTION64_PATH": "/their.so"}, cwd=tmp_path)
    assert (done.stdout, done.stderr.count("stoker: warning:")) == ("/their.so\n", 1)


@pytest.mark.parametrize("major", [12, 13])
def test_nvidias_driver_calls_us_and_the_matching_cupti_fails_harmlessly(tmp_path, major):
    program = (
        f"import ctypes; ctypes.CDLL('{built(f'cuda-{major}')}/lib/libcudart.so.{major}');"
        f"print(ctypes.CDLL('{built('cuda-13')}/cuda-compat/libcuda.so.1').cuInit(0))"
    )
    bare = execute(PYTHON, "-c", program)
    if bare.stdout == "0\n":
        pytest.skip("this machine has a GPU, so CUPTI does not fail: run scripts/gpu-check")
    done, answer = record(tmp_path / "run", PYTHON, "-c", program)
    assert (done.returncode, done.stdout) == (0, bare.stdout)
    assert (
        done.stderr.count("stoker: warning:") == 1 and "CUPTI answered CUPTI_ERROR" in done.stderr
    )
    (events,) = (tmp_path / "run").glob("*.events")
    assert real_cupti(major).encode() in events.read_bytes()
    assert "gpu-not-recorded" in ids(answer["warnings"])


def test_gpu_check_refuses_to_pass_where_there_is_no_gpu(tmp_path):
    done = execute(
        PYTHON, ROOT / "scripts/gpu-check", env={"CUDA_VISIBLE_DEVICES": ""}, cwd=tmp_path
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "no PyTorch that sees a GPU" in done.stderr
