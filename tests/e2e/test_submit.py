"""`stoker submit`, `queue` and `cancel` on stand-in GPUs, and through a real Slurm."""

import contextlib
import getpass
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from machines import GIB, MIB, MIG, Machine, held_by
from servers import slurm
from support import ENV, PYTHON, STOKER, execute, newcomer, on_host, script, stoker, wait_until


class Lab(Machine):
    """Its jobs run until they are released."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.processes = []

    def start(self, *words):
        words = [STOKER, "submit", *map(str, words)]
        with (self.folder / "errors").open("a") as errors:
            options = {"env": {**ENV, **self.env}, "cwd": self.folder, "stderr": errors}
            self.processes.append(subprocess.Popen(words, start_new_session=True, **options))
        return self.processes[-1]

    def submit(self, *flags):
        number = len(self.processes) + 1
        process = self.start(
            *flags, "--", "sh", "-c", f"until [ -e go{number} ]; do sleep 0.05; done"
        )
        wait_until(lambda: number in self.jobs())
        wait_until(
            lambda: all(job["reason"] != "it is about to start" for job in self.jobs().values())
        )
        return process

    def jobs(self):
        return {job["id"]: job for job in self.ask("queue", "--all")["jobs"]}

    def states(self):
        return [job["state"] for job in self.jobs().values()]

    def places(self):
        return ["".join(uuid[-1] for uuid in job["devices"]) for job in self.jobs().values()]

    def release(self, number):
        (self.folder / f"go{number}").touch()
        assert self.processes[number - 1].wait(60) == 0

    def errors(self):
        return " ".join((self.folder / "errors").read_text().split())


@pytest.fixture
def lab_of(tmp_path):
    labs = []
    yield lambda count: labs.append(Lab(tmp_path, count)) or labs[-1]
    for process in (one for lab in labs for one in lab.processes):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_job_gets_its_devices_by_uuid_and_exits_as_itself(lab_of):
    lab = lab_of(3)
    lab.set(0, held_by(5000000))
    done = lab.stoker(
        "submit", "--gpus", 2, "sh", "-c", "cat; echo $CUDA_VISIBLE_DEVICES; exit 7", input="in "
    )
    assert (done.returncode, done.stdout) == (
        7,
        f"in GPU-{lab.folder.name}-1,GPU-{lab.folder.name}-2\n",
    )
    assert lab.stoker("submit", "sh", "-c", "kill -USR1 $$").returncode == -signal.SIGUSR1
    assert lab.stoker("submit", "no-such-program").returncode == 127
    assert (
        json.loads(lab.stoker("submit", "--json", "echo", "--token", "hi").stdout)["command"]
        == "echo --token ***"
    )
    assert lab.states() == ["failed", "failed", "failed", "done"]


def test_four_quarters_come_from_usable_memory_and_a_fifth_waits(lab_of):
    lab = lab_of(1)
    lab.set(0, total=16 * GIB, reserved=450 * MIB)
    for spelling in ("0.25", "1/4", "25%", "0,25", ".25"):
        lab.submit("--gpus", spelling)
    jobs = lab.jobs()
    assert lab.states() == ["running"] * 4 + ["waiting"]
    assert jobs[1]["memory_bytes"] == (16 * GIB - 450 * MIB) / 4
    assert jobs[5]["reason"] == "needs 3.9 GiB, and the most free is 0.0 GiB on GPU 0"
    wait_until(lambda: "job 5 waits: needs 3.9 GiB" in lab.errors())
    assert "Memory is enforced" in lab.errors() and "Compute time is advisory" in lab.errors()
    lab.release(2)
    wait_until(lambda: lab.states()[4] == "running")


def test_best_fit_allows_for_processes_that_are_not_ours(lab_of):
    lab = lab_of(3)
    lab.set(1, held_by(5000000, each=50 * GIB))
    for memory in ("20GiB", "20GiB", "10GiB"):
        lab.submit("--memory", memory)
    lab.submit("--gpus", 1)
    lab.submit("--gpus", 1)
    assert lab.places() == ["1", "0", "1", "2", ""]
    assert "processes outside the queue hold 1" in lab.jobs()[5]["reason"]


def test_a_job_that_takes_more_by_the_drivers_count_is_named_and_packed_by_that(lab_of):
    lab = lab_of(1)
    code = "import ctypes, time; ctypes.CDLL('libcuda.so.1'); open('up', 'w'); time.sleep(600)"
    lab.start("--gpus", 0.25, "--", PYTHON, "-c", code)
    wait_until(lambda: (lab.folder / "up").exists() and lab.jobs()[1]["pid"])
    lab.set(0, held_by(lab.jobs()[1]["pid"], each=50 * GIB))
    lab.submit("--gpus", 0.5)
    assert lab.states() == ["running", "waiting"]
    wait_until(lambda: "job 1 takes 50.0 GiB by the driver's count" in lab.errors())
    assert "Job 1 takes 50.0 GiB" in lab.stoker("queue").stdout


def test_small_jobs_do_not_starve_a_large_one_and_priority_goes_first(lab_of):
    lab = lab_of(2)
    for flags in (
        ["--gpus", 0.5],
        ["--gpus", 2],
        ["--gpus", 0.25],
        ["--gpus", 0.25, "--priority", 5],
    ):
        lab.submit(*flags)
    assert lab.states() == ["running", "waiting", "waiting", "running"]
    assert "kept for job 2" in lab.jobs()[3]["reason"]
    lab.release(1)
    lab.release(4)
    wait_until(lambda: lab.states() == ["done", "running", "waiting", "done"])


def test_quotas_are_borrowed_unless_that_is_off(lab_of):
    lab = lab_of(3)
    quotas = script(
        lab.folder, f"[quotas]\ndefault = 9\n{getpass.getuser()} = 1\n", "queue/queue.toml"
    )
    lab.submit()
    lab.submit()
    assert [job["borrows"] for job in lab.jobs().values()] == [False, True]
    quotas.write_text("borrow = false\n" + quotas.read_text())
    lab.submit()
    assert "holds 2 of a GPU quota of 1" in lab.jobs()[3]["reason"]
    assert "larger than your GPU quota" in lab.stoker("submit", "--gpus", 2, "true").stderr
    quotas.write_text("[quota]\ndefault = 1")
    assert "queue.toml, line 1" in lab.stoker("submit", "true").stderr


def test_mig_slices_are_given_by_memory(lab_of):
    lab = lab_of(1)
    lab.set(0, MIG)
    for memory, uuid in (("8GiB", "MIG-small"), ("30GiB", "MIG-large")):
        assert (
            lab.stoker("submit", "--memory", memory, "printenv", "CUDA_VISIBLE_DEVICES").stdout
            == uuid + "\n"
        )
    assert "--memory" in lab.stoker("submit", "--gpus", 0.5, "true").stderr


@pytest.mark.parametrize(
    "flags", ["--gpus 3", "--gpus 1.5", "--gpus 0", "--gpus nan", "--memory 1TB", "--memory 8"]
)
def test_what_can_never_run_is_refused_at_once(lab_of, flags):
    lab = lab_of(2)
    assert lab.stoker("submit", *flags.split(), "true").returncode == 2
    assert lab.jobs() == {}


def test_a_share_lasts_as_long_as_its_job_and_no_longer(lab_of):
    lab = lab_of(1)
    first = lab.submit()
    lab.submit()
    wait_until(lambda: lab.jobs()[1]["pid"])
    first.kill()
    first.wait()
    assert lab.states() == ["running", "waiting"]
    os.killpg(first.pid, signal.SIGKILL)
    wait_until(lambda: lab.states() == ["killed", "running"])


def test_what_a_job_leaves_running_keeps_its_share(lab_of):
    lab = lab_of(1)
    assert lab.start("--", "sh", "-c", "sleep 600 &").wait(60) == 0
    assert lab.states() == ["running"] and "left processes running" in lab.errors()
    assert lab.stoker("cancel", 1).returncode == 0
    assert lab.stoker("submit", "--", "true").returncode == 0


def test_a_suspended_submit_is_passed_over(lab_of):
    lab = lab_of(1)
    lab.submit()
    lab.submit().send_signal(signal.SIGSTOP)
    lab.release(1)
    assert lab.stoker("submit", "--", "true", timeout=30).returncode == 0


def test_it_can_be_ended_while_the_driver_hangs(lab_of):
    lab = lab_of(1)
    lab.set(None, hang=1)
    process = lab.start("--", "true")
    wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) > 1)
    process.terminate()
    assert process.wait(10) == -signal.SIGTERM


def test_cancel_ends_all_of_a_job_and_a_detached_one_has_a_log(lab_of):
    lab = lab_of(1)
    stubborn = "trap '' TERM; setsid sleep 600 & echo $!; wait"
    assert lab.stoker("submit", "--detach", "sh", "-c", stubborn).stdout == "1\n"
    log = lab.folder / "stoker-job-1.log"
    child = wait_until(lambda: [line for line in log.read_text().splitlines() if line.isdigit()])[0]
    waiting = lab.start("true")
    wait_until(lambda: lab.states() == ["running", "waiting"])
    assert lab.stoker("cancel", 2, 1, "--grace", "0.2s").returncode == 0
    assert waiting.wait(60) == -signal.SIGTERM
    assert lab.states() == ["cancelled"] * 2
    wait_until(lambda: "sleep" not in execute("cat", f"/proc/{child}/cmdline").stdout)
    assert lab.stoker("cancel", 9).returncode == 2


@pytest.mark.skipif(os.geteuid() != 0, reason="acting as two users takes root")
def test_one_user_cannot_cancel_anothers_job_nor_forge_a_way_to_it(lab_of):
    lab = lab_of(1)
    with tempfile.TemporaryDirectory() as name, newcomer() as stranger:
        public = Path(name)
        public.chmod(0o755)
        lab.env["STOKER_QUEUE"] = str(public / "queue")
        lab.submit()
        wait_until(lambda: lab.jobs()[1]["pid"])
        done = stranger("cancel", 1, env=lab.env)
        assert done.returncode == 2 and "Only they and root" in done.stderr
        forged = shutil.copy(public / "queue/1.job", public / "queue/2.job")
        os.chown(forged, 65534, 65534)
        (public / "queue/3.job").write_text("[[[")
        os.mkfifo(public / "queue/4.job")
        lab.stoker("cancel", 2, "--grace", 0)
        assert lab.states() == ["running", "killed"]


def test_each_sharer_is_told_its_slowdown(lab_of):
    lab = lab_of(1)
    words = ["--gpus", 0.5, "--", "sh", "-c", "sleep $(cat pause)"]
    (lab.folder / "pause").write_text("0.2")
    assert lab.start(*words).wait(60) == 0
    (lab.folder / "pause").write_text("3")
    for process in [lab.start(*words), lab.start(*words)]:
        assert process.wait(60) == 0
    alone, *shared = lab.jobs().values()

    def length(job):
        return job["ended_unix_seconds"] - job["started_unix_seconds"]

    for job in shared:
        assert job["slowdown"] == pytest.approx(length(job) / length(alone))
        assert job["sharing_paid"] is False
    assert lab.errors().count("sharing did not pay") == 2


def test_a_sharer_counts_though_its_end_is_not_written(lab_of):
    lab = lab_of(1)
    lab.submit("--gpus", 0.5)
    leaves_a_process = "sleep 2; (until [ -e go2 ]; do sleep 0.05; done) &"
    assert lab.start("--gpus", 0.5, "--", "sh", "-c", leaves_a_process).wait(60) == 0
    lab.release(2)
    wait_until(lambda: lab.states() == ["running", "done"])
    lab.release(1)
    job = lab.jobs()[1]
    length = job["ended_unix_seconds"] - job["started_unix_seconds"]
    assert (job["mean_jobs_on_gpu"] - 1) * length >= 2


def test_two_hundred_submits_with_kills_never_overcommit_leak_or_lose(lab_of):
    lab, chance = lab_of(4), random.Random(8)
    job = "echo + $0 $CUDA_VISIBLE_DEVICES >> trace; sleep 0.05; "
    job += "echo - $0 $CUDA_VISIBLE_DEVICES >> trace"
    asks = [chance.choice([0.25, 0.25, 0.25, 0.5, 0.5, 1, 2]) for _ in range(200)]
    for number, ask in enumerate(asks):
        lab.start("--gpus", ask, "--priority", chance.randrange(3), "--", "sh", "-c", job, number)
    victims = chance.sample(range(200), 40)
    for victim in victims:
        time.sleep(chance.random() / 10)
        with contextlib.suppress(ProcessLookupError):
            chance.choice([os.kill, os.killpg])(lab.processes[victim].pid, signal.SIGKILL)
    statuses = [process.wait(300) for process in lab.processes]
    wait_until(lambda: lab.ask("queue")["jobs"] == [])

    events = [line.split() for line in (lab.folder / "trace").read_text().splitlines()]
    finished = [int(number) for sign, number, _ in events if sign == "-"]
    spared = set(range(200)) - set(victims)
    assert spared <= set(finished) and len(finished) == len(set(finished))
    assert {statuses[number] for number in spared} == {0}
    load, most = {}, 0
    for sign, number, devices in events:
        for device in devices.split(",") if int(number) in finished else []:
            load[device] = load.get(device, 0) + float(sign + "1") * min(asks[int(number)], 1)
            most = max(most, load[device])
    assert most == 1
    assert lab.stoker("submit", "--gpus", 4, "true", timeout=30).returncode == 0


def test_a_whole_gpu_and_a_shard_run_through_slurm(tmp_path):
    show = [
        "sh",
        "-c",
        'echo "$SLURM_GPUS_ON_NODE/$SLURM_SHARDS_ON_NODE/$STOKER_MEMORY_LIMIT/$0"; exit 3',
    ]
    text = "$(touch owned) 'a' \n#SBATCH %j"
    with slurm() as env:
        env = {**env, **on_host("localhost")}
        done = stoker(
            "submit", "--on", "slurm", "--gpus", 2, "--", *show, text, env=env, cwd=tmp_path
        )
        assert (done.returncode, done.stdout) == (3, f"2///{text}\n"), done.stderr
        done = stoker(
            "submit", "--on", "slurm", "-d", "--gpus", 0.4, "--", *show, text, env=env, cwd=tmp_path
        )
        assert "2 of a GPU's 4 shards" in done.stderr
        output = tmp_path / f"slurm-{done.stdout.strip()}.out"
        wait_until(lambda: output.exists() and output.read_text().endswith(f"/2/0.5/{text}\n"))
    assert not (tmp_path / "owned").exists()


@pytest.mark.parametrize(
    ("flags", "annotations", "resources"),
    [
        (["--gpus", 0.5], {"gpu-fraction": "0.5"}, None),
        (["--memory", "2GiB"], {"gpu-memory": "2048"}, None),
        (["--gpus", 2], None, {"limits": {"nvidia.com/gpu": 2}}),
    ],
)
def test_a_job_for_kai_is_printed_or_applied(tmp_path, flags, annotations, resources):
    words = ["submit", "--on", "kubernetes", "--image", "lab/train:1", "--queue", "vision", *flags]
    job = json.loads(stoker(*words, "--", "echo", "$(HOME)\n- x: y").stdout)
    pod = job["spec"]["template"]
    (container,) = pod["spec"]["containers"]
    assert (job["kind"], pod["spec"]["schedulerName"]) == ("Job", "kai-scheduler")
    assert pod["metadata"]["labels"] == {"kai.scheduler/queue": "vision"}
    assert (pod["metadata"].get("annotations"), container.get("resources")) == (
        annotations,
        resources,
    )
    assert container["command"] == ["echo", "$$(HOME)\n- x: y"]

    script(
        tmp_path, f'#!/bin/sh\n[ "$1 $2" = "apply -f" ] && cp "$3" {tmp_path}/seen', "kubectl"
    ).chmod(0o755)
    assert (
        stoker(
            *words, "--apply", "--", "true", env={"PATH": f"{tmp_path}:{ENV['PATH']}"}
        ).returncode
        == 0
    )
    assert (
        json.loads((tmp_path / "seen").read_text())["spec"]["template"]["metadata"]
        == pod["metadata"]
    )
