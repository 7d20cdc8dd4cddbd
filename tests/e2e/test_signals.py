"""Each signal reaches the job exactly once, and stoker ends as the job did."""

import os
import signal
import time

import pytest
from support import JOBS, PYTHON, analyze, ids, script, start, stoker, wait_until

COUNTER = """
    import signal, sys, time
    seen = []
    for number in (signal.SIGINT, signal.SIGUSR1, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, frame: seen.append(number))
    print("ready", flush=True)
    while not seen:
        time.sleep(0.01)
    time.sleep(0.4)
    print(seen)
    sys.exit(5)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGUSR1, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_arrives_once(tmp_path, send, number):
    job = start(tmp_path / "run", PYTHON, script(tmp_path, COUNTER))
    assert job.stdout.readline() == "ready\n"
    send(job.pid, number)
    assert job.communicate(timeout=30)[0] == f"[{number:d}]\n"
    assert job.returncode == 5


def test_a_signal_sent_to_every_process_in_turn_arrives_once(tmp_path):
    job = start(tmp_path / "run", PYTHON, script(tmp_path, COUNTER))
    assert job.stdout.readline() == "ready\n"
    everyone = [
        int(pid) for pid in os.listdir("/proc") if pid.isdigit() and session_of(int(pid)) == job.pid
    ]
    for pid in sorted(everyone):  # As Slurm does.
        os.kill(pid, signal.SIGUSR1)
    assert job.communicate(timeout=30)[0] == f"[{signal.SIGUSR1:d}]\n"


def session_of(pid):
    try:
        return os.getsid(pid)
    except ProcessLookupError:
        return None


@pytest.mark.parametrize("name", ["SEGV", "KILL", "TERM", "INT"])
def test_a_job_killed_by_a_signal_ends_stoker_by_the_same(tmp_path, name):
    done = stoker("run", "--", "sh", "-c", f"ulimit -c 0; kill -{name} $$", cwd=tmp_path)
    number = getattr(signal, "SIG" + name)
    assert done.returncode == -number
    assert analyze(cwd=tmp_path)["job"]["signal"] == number


def test_the_recording_opens_while_it_is_written_and_after_kill_9(tmp_path):
    job = start(tmp_path / "run", PYTHON, JOBS / "plain.py", 100_000, 0.005)
    try:
        assert job.stdout.readline() == "training\n"
        running = wait_until(lambda: analyze(tmp_path / "run")["ranks"])[0]
        time.sleep(1.2)
    finally:
        os.killpg(job.pid, signal.SIGKILL)
        job.communicate()
    answer = analyze(tmp_path / "run")
    steps = answer["ranks"][0]["steps"]
    assert steps["count"] > running["steps"]["count"]
    assert steps["samples"] == 8 * steps["count"]
    assert not answer["source"]["complete"] and "unfinished" in ids(answer["warnings"])


def test_the_job_outlives_a_killed_stoker(tmp_path):
    job = start(tmp_path / "run", "sh", "-c", "echo ready; sleep 0.5; echo done")
    assert job.stdout.readline() == "ready\n"
    job.kill()
    assert job.stdout.read() == "done\n"
    job.communicate()


def test_a_closed_stderr_does_not_change_the_exit_code(tmp_path):
    job = start(tmp_path / "run", "sh", "-c", "sleep 0.2; exit 4")
    job.stderr.close()
    job.stdout.close()
    assert job.wait(timeout=30) == 4
