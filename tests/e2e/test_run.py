"""The ways of starting a job, and what is said when it cannot be started or seen."""

import json
import sysconfig

import pytest
from support import (
    JOBS,
    PYTHON,
    TORCHRUN,
    analyze,
    execute,
    ids,
    line_of,
    record,
    script,
    steps_of,
    stoker,
)


def test_as_a_module_behind_a_shell_script_that_changes_folder(tmp_path):
    shell = script(tmp_path, f'#!/bin/sh\ncd "{JOBS}" && python -m plain\n', "go.sh")
    shell.chmod(0o755)
    done = stoker("run", "-o", "my runs/é", "--", "./go.sh", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert steps_of(analyze(tmp_path / "my runs/é")) == [(5, 40)]


def test_in_an_environment_without_stoker(tmp_path):
    execute(PYTHON, "-m", "venv", "--without-pip", tmp_path / "env", check=True)
    (packages,) = (tmp_path / "env/lib").glob("python*/site-packages")
    for entry in type(packages)(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith("stoker"):
            (packages / entry.name).symlink_to(entry)
    python = tmp_path / "env/bin/python"
    assert execute(python, "-c", "import stoker").returncode == 1
    assert steps_of(record(tmp_path / "run", python, JOBS / "plain.py")[1]) == [(5, 40)]


def test_under_torchrun_waiting_for_another_rank_is_communication(tmp_path):
    path = script(
        tmp_path,
        """
        import time, torch, torch.distributed as dist
        dist.init_process_group("gloo")
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
        late = 0.02 * dist.get_rank()
        for _ in range(10):
            time.sleep(late)
            dist.all_reduce(torch.ones(1))
            time.sleep(late)
            model(torch.ones(3, 4)).sum().backward()
        dist.barrier()
        dist.destroy_process_group()
    """,
    )
    done, answer = record(tmp_path / "run", *TORCHRUN, path)
    assert done.returncode == 0, done.stderr
    assert [(rank["rank"], rank["world_size"]) for rank in answer["ranks"]] == [(0, 2), (1, 2)]
    assert steps_of(answer) == [(10, 30), (10, 30)]
    early, late = (rank["host_time"] for rank in answer["ranks"])
    assert early["communication_us"] > 300_000
    assert late["other_us"] >= 360_000


def test_a_loader_is_listed_with_its_settings_and_line(tmp_path):
    path = script(
        tmp_path,
        """
        import time, torch

        class Slow(torch.utils.data.Dataset):
            def __len__(self): return 60
            def __getitem__(self, i):
                time.sleep(0.005)
                return torch.ones(4)

        def stack(samples): return torch.stack(samples)

        def make():
            options = dict(num_workers=1, prefetch_factor=3, collate_fn=stack)
            return torch.utils.data.DataLoader(Slow(), 3, **options)

        model = torch.nn.Linear(4, 1)
        for x in make():
            model(x).sum().backward()
    """,
    )
    _, answer = record(tmp_path / "run", PYTHON, path)
    made_at = {"file": str(path), "line": line_of(path, "DataLoader("), "function": "make"}
    assert answer["ranks"][0]["loaders"] == [
        {
            "where": made_at,
            "dataset": "Slow",
            "num_workers": 1,
            "batch_size": 3,
            "prefetch_factor": 3,
            "persistent_workers": False,
            "pin_memory": False,
        }
    ]
    finding = answer["findings"][0]
    assert (finding["id"], finding["where"][0]) == ("data-wait", made_at)
    assert [site["line"] for site in finding["where"][1:]] == [line_of(path, "sleep(0.005)")]


def test_each_run_gets_a_new_folder_and_analyze_takes_the_latest(tmp_path):
    for code in (3, 4):
        assert stoker("run", "sh", "-c", f"exit {code}", cwd=tmp_path).returncode == code
    assert len(list((tmp_path / "stoker-runs").iterdir())) == 2
    assert analyze(cwd=tmp_path)["job"]["exit_code"] == 4
    assert "job-failed" in ids(analyze(cwd=tmp_path)["warnings"])


def test_an_existing_recording_is_never_overwritten(tmp_path):
    stoker("run", "-o", tmp_path, "--", "true")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = stoker("run", "-o", tmp_path, "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "")
    assert "already holds a recording" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_with_json_stdout_holds_nothing_else(tmp_path):
    done = stoker("run", "--json", "--", "echo", "from the job", cwd=tmp_path)
    assert json.loads(done.stdout)["schema"] == 1
    assert done.stderr.startswith("from the job\n")


@pytest.mark.parametrize(
    ("command", "warning"),
    [
        (["true"], "no-hooks"),
        ([PYTHON, "-I", "-c", "pass"], "no-hooks"),
        ([PYTHON, "-c", "pass"], "no-pytorch"),
        ([PYTHON, "-c", "import torch"], "no-training"),
    ],
)
def test_the_summary_says_what_could_not_be_seen(tmp_path, command, warning):
    done, answer = record(tmp_path / "run", *command)
    assert done.returncode == 0
    assert (ids(answer["warnings"]), answer["ranks"], answer["findings"]) == ([warning], [], [])
    assert answer["warnings"][0]["message"] in " ".join(done.stderr.split())


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        (["no-such-program"], 127, "command not found"),
        (["train.py"], 127, "stoker run -- python train.py"),
        (["./train.py"], 126, "stoker run -- python ./train.py"),
        (["./go.sh"], 126, "chmod +x"),
        (["/"], 126, "Permission denied"),
        ([], 2, "no command was given"),
    ],
)
def test_a_command_that_cannot_start(tmp_path, command, status, words):
    files = {script(tmp_path, "", "train.py"), script(tmp_path, "", "go.sh")}
    done = stoker("run", "--", *command, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr.startswith("error: ") and done.stderr.count("\n") == 2
    assert words in done.stderr
    assert set(tmp_path.iterdir()) == files
