"""A long run's recording and memory are bounded, and a killed one's is nearly whole."""

import os
import random
import signal
import subprocess
import time

import pytest
from support import (
    ENV,
    JOBS,
    PYTHON,
    STOKER,
    analyze,
    assert_ledgers_add_up,
    ids,
    record,
    script,
    steps_of,
    with_fakes,
)


@pytest.mark.alone
def test_300_000_tiny_steps_are_all_counted_in_level_memory(tmp_path):
    path = script(
        tmp_path,
        """
        import time, stoker, torch
        model, x = torch.nn.Identity(), torch.ones(3)

        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096

        for step in range(300_000):
            for _ in range(4):
                model(x)
            stoker.step(3)
            stoker.metric("step", step)
            if step == 100_000:
                before = resident()
            if step == 290_000:
                time.sleep(0.2)
        print(resident() - before, time.monotonic())
    """,
    )
    done, answer = record(tmp_path / "run", PYTHON, path)
    growth, ended = map(float, done.stdout.split())
    assert growth < 16e6 and time.monotonic() - ended < 30
    assert steps_of(answer) == [(300_000, 900_000)] and answer["source"]["complete"]
    assert (
        ids(answer["warnings"]) == ["summed-steps"]
        and answer["ranks"][0]["steps"]["summed"] > 90_000
    )
    assert_ledgers_add_up(answer)
    assert sum(path.stat().st_size for path in (tmp_path / "run").iterdir()) < 25e6
    (slow,) = analyze(tmp_path / "run", "--steps", 290_001, "--view", "steps")["views"]["steps"]
    assert slow["step"] == 290_001 and slow["duration_us"] > 200_000


@pytest.mark.parametrize("seed", range(5))
def test_kill_9_at_ten_seeded_moments_loses_at_most_two_seconds(tmp_path, seed):
    moments = sorted(random.Random(seed * 10 + job).uniform(0.1, 4) for job in range(10))
    jobs = [
        subprocess.Popen(
            [
                STOKER,
                "run",
                "-o",
                tmp_path / str(job),
                "--detail",
                "all",
                PYTHON,
                JOBS / "marked.py",
                "9999",
                "0.02",
            ],
            env={**ENV, **with_fakes(STEP_LOG="1")},
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        for job in range(10)
    ]
    first_steps = [float(job.stdout.readline()) for job in jobs]
    began = time.monotonic()
    killed = []
    for job, moment in zip(jobs, moments):
        time.sleep(max(0, began + moment - time.monotonic()))
        killed.append(time.monotonic())
        os.killpg(job.pid, signal.SIGKILL)

    for number, job in enumerate(jobs):
        ends = [first_steps[number], *map(float, job.stdout.read().split())]
        job.wait()
        answer = analyze(tmp_path / str(number))
        steps = sum(rank["steps"]["count"] for rank in answer["ranks"])
        assert sum(end < killed[number] - 2 for end in ends) <= steps <= len(ends) + 1
        assert "unfinished" in ids(answer["warnings"])
