"""Real training code, with the real packages, on one host and on several."""

import socket
import subprocess

import pytest
from support import (
    ENV,
    JOBS,
    PYTHON,
    STOKER,
    TORCHRUN,
    analyze,
    assert_ledgers_add_up,
    execute,
    ids,
    line_of,
    on_host,
    record,
    script,
    steps_of,
    stoker,
)

TRAINERS = JOBS / "trainers.py"


def assert_trained(answer, ranks):
    assert steps_of(answer) == [(20, 160)] * ranks
    assert_ledgers_add_up(answer)
    for rank in answer["ranks"]:
        time = rank["host_time"]
        assert min(time[f"{phase}_us"] for phase in ("forward", "evaluation", "checkpoint")) > 0
        assert (time["communication_us"] > 0) == (ranks > 1)
        assert {loader["where"]["file"] for loader in rank["loaders"]} == {str(TRAINERS)}


@pytest.mark.parametrize("name", ["lightning", "trainer", "accelerate", "data_parallel", "fsdp"])
def test_steps_samples_and_the_loss_of_a_bare_run(tmp_path, name):
    command = [*(TORCHRUN if name == "fsdp" else [PYTHON]), TRAINERS, name]
    bare = execute(*command, tmp_path / "bare")
    done, answer = record(tmp_path / "run", *command, tmp_path / "saved")
    assert bare.stdout.startswith("loss="), bare.stderr
    assert (done.returncode, done.stdout) == (0, bare.stdout)
    assert_trained(answer, 2 if name == "fsdp" else 1)


def start_all(commands, **options):
    """Runs them side by side. Each is its words and its variables."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    started = [
        subprocess.Popen([str(word) for word in words], env={**ENV, **env}, **pipes, **options)
        for words, env in commands
    ]
    return [(*process.communicate(timeout=240), process.returncode) for process in started]


def test_two_torchrun_nodes_write_one_recording_with_aligned_clocks(tmp_path):
    def nodes(*prefix):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        flags = ["--nnodes", 2, "--master-addr", "127.0.0.1", f"--master_port={port}"]
        return [
            (
                [
                    *prefix,
                    "torchrun",
                    *flags,
                    "--node-rank",
                    node,
                    TRAINERS,
                    "ddp",
                    tmp_path / "saved",
                ],
                on_host("localhost" if node == 0 else "127.0.0.1", ahead_seconds=40 * node),
            )
            for node in (0, 1)
        ]

    bare = start_all(nodes())
    recorded = start_all(nodes(STOKER, "run", "--"), cwd=tmp_path)
    assert [(out, status) for out, _, status in recorded] == [(out, 0) for out, _, _ in bare]
    assert any("2 ranks" in errors for _, errors, _ in recorded)
    (folder,) = (tmp_path / "stoker-runs").iterdir()
    answer = analyze(folder)
    assert_trained(answer, 2)
    assert answer["source"]["complete"] and answer["job"]["exit_code"] == 0
    first, second = (rank["clock_shift_us"] for rank in answer["ranks"])
    assert (first, second) == (0, pytest.approx(-40e6, abs=10_000))


def test_the_tasks_of_a_slurm_step_share_a_folder_and_another_job_cannot(tmp_path):
    def task(job, number):
        variables = dict(JOB_ID=job, STEP_ID=0, STEP_NUM_TASKS=3, PROCID=number)
        return {f"SLURM_{name}": str(value) for name, value in variables.items()}

    words = [
        "run",
        "-o",
        tmp_path / "run",
        "sh",
        "-c",
        f"{PYTHON} {JOBS}/marked.py 5; exit $SLURM_PROCID",
    ]
    ended = start_all([([STOKER, *words], task(7, number)) for number in (0, 1, 2)])
    assert [status for *_, status in ended] == [0, 1, 2]
    answer = analyze(tmp_path / "run")
    assert [rank["rank"] for rank in answer["ranks"]] == [0, 1, 2]
    assert ids(answer["warnings"]) == ["job-failed"]
    assert "already holds a recording" in stoker(*words, env=task(8, 0)).stderr


def test_compiling_and_recompiles_are_shown_apart(tmp_path):
    path = script(
        tmp_path,
        """
        import time, torch

        def backend(graph, inputs):
            time.sleep(0.3)
            return graph

        model = torch.nn.Sequential(torch.nn.Linear(4, 1))
        model = torch.compile(model, backend=backend, dynamic=False)
        for step in range(30):
            loss = model(torch.ones(2 + step // 6, 4)).sum()
            loss.backward()
    """,
    )
    done, answer = record(tmp_path / "run", PYTHON, path)
    (rank,) = answer["ranks"]
    compiled = rank["compile"]
    assert (compiled["count"], compiled["recompiles"]) == (5, 4)
    assert compiled["total_us"] > compiled["recompile_us"] + 300_000 > 900_000
    assert compiled["where"]["line"] == line_of(path, "loss = model(")
    assert (rank["steps"]["count"], rank["steps"]["left_out_for_compiling"]) == (30, 4)
    assert rank["steady_host_time"]["span_us"] < 300_000 < 900_000 < rank["host_time"]["other_us"]
    assert "4 recompiles" in done.stderr and answer["verdict"].startswith("Recompiling takes")
