import json
import signal
import subprocess
import time

import pytest
import torch
from support import (
    ENV,
    JOBS,
    PYTHON,
    STOKER,
    TORCHRUN,
    execute,
    line_of,
    processes_with,
    script,
    stoker,
)

JOB = JOBS / "tunable.py"


def tune(tmp_path, *job, flags=("--budget", "10m")):
    done = stoker("tune", "-o", "out", "--json", *flags, "--", *job, cwd=tmp_path, timeout=700)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def trials_with(answer, name):
    return [trial for trial in answer["trials"] if name in trial["changes"]]


@pytest.mark.slow
def test_a_fix_is_proven_and_applied_and_the_jobs_files_stay_as_they_were(tmp_path):
    torch.save(torch.nn.Linear(8, 1).state_dict(), tmp_path / "last.pt")
    (tmp_path / "train.log").write_text("an earlier run\n")
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}

    answer = tune(tmp_path, PYTHON, JOB, 3, "saves")
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == files
    best = answer["best"]
    assert best["changes"]["workers"] > 1 and 1 < best["low"] <= best["speedup"] <= best["high"]
    assert best["confirmed"] and best["same_loss"] and not best["random_draws_differ"]
    assert answer["trials"][0]["predicted"] > 1
    (edit,) = [edit for edit in answer["edits"] if edit["change"] == "workers"]
    assert edit["where"]["line"] == line_of(JOB, "loader = DataLoader(")

    bare = execute(PYTHON, JOB, 3, "quick")
    applied = stoker(
        "run", "--apply", answer["recipe"], "--", PYTHON, JOB, 3, "quick", cwd=tmp_path
    )
    assert applied.stdout == bare.stdout != "" and "applying workers=" in applied.stderr


@pytest.mark.slow
def test_other_random_draws_are_named_and_not_taken_for_corruption(tmp_path):
    answer = tune(tmp_path, PYTHON, JOB, 3, "augments")
    assert "workers" in answer["best"]["changes"]
    assert answer["best"]["random_draws_differ"] and not answer["best"]["same_loss"]
    assert any("random draws differ" in note for note in answer["notes"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trait", "verdict", "reason"),
    [("own-generator", "unsafe", "draws repeat"), ("breaks", "failed", "cannot be shared")],
)
def test_workers_that_spoil_the_job_are_never_kept(tmp_path, trait, verdict, reason):
    answer = tune(tmp_path, PYTHON, JOB, 3, trait)
    trial = trials_with(answer, "workers")[0]
    assert trial["verdict"] == verdict and reason in trial["reason"]
    assert "workers" not in answer["best"]["changes"]
    assert "data-wait" in [advice["id"] for advice in answer["advice"]]


@pytest.mark.slow
def test_under_torchrun_a_long_job_is_stopped_and_ctrl_c_reports_what_is_known(tmp_path):
    marker = str(tmp_path / "mark")
    job = [*TORCHRUN, str(JOB), "1000000", marker]
    words = [STOKER, "tune", "-o", "out", "--json", "--budget", "4m", "--", *job]
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen(words, cwd=tmp_path, env=ENV, **pipes) as process:
        lines = (line for line in process.stderr if line.startswith("["))
        baseline, changed = next(lines), next(lines)
        process.send_signal(signal.SIGINT)
        answer = json.loads(process.stdout.read())
    assert process.returncode == 130 and answer["interrupted"]
    assert "the baseline" in baseline and "workers=" in changed and changed.endswith("samples/s\n")
    assert answer["baseline"]["samples_per_second"] > 0 and answer["best"]["changes"] == {}
    assert processes_with(marker) == []


def test_a_job_that_fails_as_it_is_is_an_error_with_its_cause(tmp_path):
    path = script(tmp_path, "raise KeyError('no such column')")
    done = stoker("tune", "--", PYTHON, path, cwd=tmp_path)
    assert done.returncode == 2 and "no such column" in done.stderr and "output.log" in done.stderr
    assert done.stderr.index("network") < done.stderr.index("the baseline")
    refused = stoker("tune", "--", "docker", "run", "image", cwd=tmp_path)
    assert refused.returncode == 2 and "Run stoker inside it" in refused.stderr


@pytest.mark.slow
def test_a_budget_too_small_to_confirm_a_change_still_tries_one(tmp_path):
    """Trying it takes five trials, and confirming it four more."""
    job = ["sh", "-c", f'sleep 3; exec "$0" "{JOB}" 1', PYTHON]
    began = time.monotonic()
    execute(*job)
    budget = 8.5 * (time.monotonic() - began)
    assert trials_with(tune(tmp_path, *job, flags=("--budget", f"{budget:.0f}s")), "workers")
