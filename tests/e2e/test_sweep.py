import gzip
import json

import pytest
import servers
from playwright.sync_api import expect
from support import JOBS, PYTHON, ROOT, SHARED, needs_shared, script, stoker

# Its speed levels off, and it has no memory for a batch of 128.
FOREIGN = """
    import sys
    batch, precision = int(sys.argv[1]), sys.argv[2]
    if batch >= 128:
        sys.exit("RESOURCE_EXHAUSTED: Out of memory while trying to allocate")
    print("loss: nan" if precision == "float16" else "loss: 0.5")
    for rate in (1, *[min(batch, 17) * 1000] * 3):
        print(f"{rate:,} images/s")
"""


def sweep(tmp_path, *words, **options):
    done = stoker("sweep", "--json", *words, cwd=tmp_path, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def foreign(tmp_path):
    job = [PYTHON, script(tmp_path, FOREIGN, "it's a $job.py"), "{batch}", "{precision}"]
    return ["--throughput", "([0-9,]+) images/s", "--", *job]


def statuses(answer):
    return {(cell["precision"], cell["batch"]): cell["status"] for cell in answer["cells"]}


def test_a_real_sweep_has_ok_oom_and_nan_cells(tmp_path):
    path = script(
        tmp_path,
        """
        import torch
        model = torch.nn.Linear(4, 4, bias=False)
        optimizer = torch.optim.SGD(model.parameters(), lr=0)
        for step, batch in enumerate(torch.utils.data.DataLoader(range(10**9), batch_size=4)):
            activations = torch.ones(len(batch), 2**18)
            model(torch.full((len(batch), 4), 1e6 if step > 20 else 1.0)).mean().backward()
            optimizer.step()
        """,
    )
    flags = ["--time", "0.5s", "--memory", "1.2 GB", "-o", "out", "--precision"]
    sweep(tmp_path, "--batch", "4", *flags, "bf16,FP16,fp8", "--", PYTHON, path)
    answer, _ = sweep(tmp_path, "--batch", "1200", *flags, "bf16", "--", PYTHON, path)
    assert statuses(answer) == {
        ("bf16", 4): "ok",
        ("bf16", 1200): "oom",
        ("fp16", 4): "nan",
        ("fp8", 4): "unsupported",
    }
    best = answer["best"]
    assert best["batch"] == 4 and best["samples_per_second"] > 0 and best["peak_memory_bytes"] > 1e7
    assert any(f"{best['steps']} steps" in note for note in answer["notes"])


def test_auto_doubles_to_the_limit_leaves_headroom_and_resumes(tmp_path, page):
    words = ["-o", "out", "--price", "$2", "--precision", "float32,float16", *foreign(tmp_path)]
    answer, _ = sweep(tmp_path, "--batch", "auto", *words)
    assert statuses(answer) == {
        **{("float32", batch): "ok" for batch in (8, 16, 32, 64)},
        ("float32", 128): "oom",
        ("float16", 8): "nan",
    }
    assert (answer["best"]["batch"], answer["knee"]["batch"]) == (32, 16)
    assert answer["best"]["samples_per_dollar"] == 17_000 * 3600 / 2

    _, progress = sweep(tmp_path, "--batch", "4,8", *words)
    assert "batch 4," in progress and "batch 8," not in progress
    other = stoker("sweep", "--batch", "4", "-o", "out", "--", "true", cwd=tmp_path)
    assert other.returncode == 2 and "another command" in other.stderr

    both, _ = sweep(tmp_path, "--show", "out", ROOT / "tests/data/sweep-v1", "-o", "both.html")
    assert len(both["sweeps"]) == 2 and both["sweeps"][1]["best"]["samples_per_second"] == 17_000
    assert both["sweeps"][0]["path"] == "out"
    page.goto((tmp_path / "both.html").as_uri())
    expect(page.locator("h1").first).to_contain_text("out: Best on")
    expect(page.locator("h1").first).to_contain_text("batch 32 in float32")
    expect(page.locator("svg").first).to_contain_text("float32: oom")


def test_with_a_target_the_quickest_to_it_wins(tmp_path):
    path = script(
        tmp_path,
        """
        import sys, time, stoker
        for epoch in range(1, 1000):
            time.sleep(0.5 if sys.argv[1] == "64" else 0)
            stoker.metric("accuracy", epoch / 10)
        """,
    )
    goal = ["--metric", "accuracy", "--target", "0.8"]
    answer, _ = sweep(tmp_path, "--batch", "8,64", *goal, "--", PYTHON, path, "{batch}")
    assert answer["best"]["batch"] == 8 and answer["cells"][1]["seconds_to_target"] >= 4


def test_cells_run_as_jobs_of_a_real_slurm(tmp_path):
    with servers.slurm() as env:
        words = ["--on", "slurm", "--batch", "16,128", "--precision", "float32", *foreign(tmp_path)]
        answer, progress = sweep(tmp_path, "-o", "100%j", "--slurm=--gpus=1", *words, env=env)
        refused = stoker("sweep", "--slurm=--partition=none", *words, env=env, cwd=tmp_path)
    assert statuses(answer) == {("float32", 16): "ok", ("float32", 128): "oom"}
    assert progress.count("Slurm job") == 2
    assert refused.returncode == 2 and "partition" in refused.stderr


def mlperf_log(path, seconds, status="success"):
    events = [("submission_benchmark", 0, {}), ("run_start", 5000, {}), ("run_start", 5001, {})]
    events += [("run_stop", 5000 + 1000 * seconds, {"status": status})] if seconds else []
    lines = [
        f"0: :::MLLOG {json.dumps(dict(key=key, time_ms=time, value='resnet', metadata=more))}\r\n"
        for key, time, more in events
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("starting\n:::MLLOG {broken\n" + "".join(lines))
    return path


def score(*words):
    done = stoker("score", "--json", *words)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_set_is_scored_by_mlperfs_rule_and_two_sets_are_compared(tmp_path):
    for run, seconds in enumerate([100, 103, 101, 90, 150]):
        mlperf_log(tmp_path / f"published/result_{run}.txt", seconds)
        mlperf_log(tmp_path / f"ours/result_{run}.txt", 2 * seconds)
    assert score(tmp_path / "published")["result_seconds"] == pytest.approx(304 / 3)
    compared = json.loads(
        stoker("compare", "--json", tmp_path / "published", tmp_path / "ours").stdout
    )
    assert (compared["verdict"], compared["speedup"]) == ("slower", pytest.approx(0.5))

    (tmp_path / "ours/scaling.json").write_text('{"scaling_factor": 1.5}')
    assert score(tmp_path / "ours")["result_seconds"] == pytest.approx(304)

    mlperf_log(tmp_path / "published/result_3.txt", 90, "aborted")
    assert score(tmp_path / "published")["result_seconds"] == pytest.approx(354 / 3)
    cut = mlperf_log(tmp_path / "published/result_4.txt", None)
    assert score(tmp_path / "published")["result_seconds"] is None
    (tmp_path / "cut.gz").write_bytes(gzip.compress(cut.read_bytes()))
    (run,) = score(tmp_path / "cut.gz")["runs"]
    assert (run["benchmark"], run["status"], run["seconds"]) == ("resnet", "incomplete", None)
    assert "no MLPerf log" in stoker("score", JOBS / "plain.py").stderr


def test_a_recording_is_scored_by_its_metric(tmp_path):
    text = "import stoker\nfor i in range(9): stoker.step(1); stoker.metric('loss', 1 - i / 10)"
    stoker("run", "-o", tmp_path / "run", "--", PYTHON, script(tmp_path, text))
    early, late, never = (
        score(tmp_path / "run", "--metric", "loss", "--target", target)["runs"][0]
        for target in ("0.75", "0.35", "0.01")
    )
    assert 0 < early["seconds"] < late["seconds"] and never["status"] == "aborted"


@needs_shared
def test_the_published_logs_have_their_times():
    runs = score(SHARED / "traces/mlperf")["runs"]
    assert [(run["benchmark"], run["seconds"]) for run in runs] == [
        *[("bert", time) for time in (100.194, 154.393, 1365.795, 481.003, 925.828)],
        ("dlrm", 101.781),
        ("resnet", 1704.628),
    ]
    assert {run["status"] for run in runs} == {"success"}
