"""`stoker top` on stand-in GPUs."""

import contextlib
import getpass
import shlex

import pytest
from machines import BUSY, GIB, MIB, MIG, SPINNING, Machine, held_by
from servers import daemon
from support import PYTHON, STOKER, execute, ids, need, script, stoker, wait_until


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path, 2)


def test_figures_and_owners_are_given_and_secrets_are_not(machine):
    with machine.gpu_process("--api-key", "hunter2", "\x1b[31m") as job:
        machine.set(0, BUSY, held_by(job), busy=f"{job.pid} 93", reasons=4, celsius=71)
        busy, free = machine.ask("top", "--once")["gpus"]
        screen = machine.stoker("top", "--once").stdout
    expected = {
        "index": 0,
        "name": "NVIDIA H100 80GB HBM3",
        "state": "working",
        "utilization_percent": 100,
        "memory_used_bytes": 10 * GIB,
        "memory_total_bytes": 80 * GIB,
        "power_watts": 600,
        "temperature_celsius": 71,
        "throttled_by": ["power"],
    }
    assert {key: busy[key] for key in expected} == expected
    (process,) = busy["processes"]
    assert (process["pid"], process["user"]) == (job.pid, getpass.getuser())
    assert (process["memory_bytes"], process["utilization_percent"]) == (10 * GIB, 93)
    assert process["command"].endswith("--api-key *** ?[31m")
    assert (free["state"], free["processes"]) == ("free", [])
    assert "throttled by power" in screen and "\x1b" not in screen


def test_pids_of_another_namespace_name_nobody(machine):
    with daemon("sleep", "600") as stranger:
        machine.set(0, held_by(2**22 + 5, stranger))
        answer = machine.ask("top")
        screen = machine.stoker("top").stdout
    seen = [(p["user"], p["command"], p["memory_bytes"]) for p in answer["gpus"][0]["processes"]]
    assert seen == [(None, None, 10 * GIB)] * 2
    assert answer["gpus"][0]["state"] == "held but idle"
    assert ids(answer["warnings"]) == ["owner-not-visible"]
    assert "not visible" in screen and "sleep" not in screen


def test_under_mig_use_is_unknown_and_slices_have_their_memory(machine):
    machine.set(0, MIG)
    gpu = machine.ask("top")["gpus"][0]
    assert (gpu["state"], gpu["utilization_percent"]) == ("unknown", None)
    slices = [(one["profile"], one["memory_used_bytes"]) for one in gpu["slices"]]
    assert slices == [("1g.10gb", 12 * MIB), ("3g.40gb", 3 * GIB)]
    assert "3.0/40.0" in machine.stoker("top").stdout


@pytest.mark.parametrize("command", [["top"], ["serve", "--listen", "0"], ["submit", "true"]])
def test_a_version_mismatch_is_named_with_its_remedy(machine, command):
    machine.set(None, init=18)
    done = machine.stoker(*command)
    assert done.returncode == 2
    assert "different versions" in done.stderr and "Restart the machine" in done.stderr
    assert machine.stoker("run", "--", "sh", "-c", "exit 7").returncode == 7


@pytest.mark.parametrize("library", ["nvml", "nvml_old", "nvml_wide"])
def test_each_drivers_process_list_is_read_with_its_own_struct(tmp_path, library):
    machine = Machine(tmp_path, 3, library)
    machine.set(0, processes=f"5000001 100 0 1 5000002 {2**64 - 1} {2**32 - 1} 1 5000003 300")
    machine.set(1, processes=None)
    machine.set(2, held_by(*range(5000000, 5000300), each=1))
    three, unknown, many = (gpu["processes"] for gpu in machine.ask("top")["gpus"])
    listed = [(one["pid"], one["memory_bytes"]) for one in three]
    assert listed == [(5000001, 100), (5000002, None), (5000003, 300)]
    assert unknown is None
    assert len(many) == 300


def test_a_display_server_holds_nothing_and_a_lost_gpu_is_named(machine):
    machine.set(0, graphics=f"5000001 {22 * MIB}", used=22 * MIB)
    machine.set(1, lost=1)
    answer = machine.ask("top")
    assert [gpu["state"] for gpu in answer["gpus"]] == ["free"]
    assert "gpu-unreachable" in ids(answer["warnings"])


def test_without_a_gpu_it_says_why_and_shows_the_host(machine):
    machine.set(None, count=0)
    answer = machine.ask("top")
    assert answer["gpus"] == [] and ids(answer["warnings"]) == ["no-gpu"]
    assert 0 <= answer["hosts"][0]["cpu_percent"] <= 100


@contextlib.contextmanager
def tmux(machine, columns, rows, command):
    words = [need("tmux"), "-u", "-S", machine.folder / "tmux"]
    size = ["-x", columns, "-y", rows]
    assert (
        execute(*words, "-f", "/dev/null", "new", "-d", *size, command, env=machine.env).returncode
        == 0
    )
    try:
        yield lambda *more: execute(*words, *more).stdout
    finally:
        execute(*words, "kill-server")


@pytest.mark.parametrize(("columns", "rows"), [(80, 24), (200, 50)])
def test_the_live_view_follows_a_hang_and_gives_the_terminal_back(tmp_path, columns, rows):
    machine = Machine(tmp_path, 8)
    for gpu in range(8):
        machine.set(gpu, BUSY, held_by(*range(5000000 + 8 * gpu, 5000008 + 8 * gpu), each=GIB))
    command = f"{shlex.quote(STOKER)} top --interval 0.05s; echo status $?; stty -a; sleep 600"
    with tmux(machine, columns, rows, command) as terminal:

        def shows(text):
            return wait_until(lambda: text in (screen := terminal("capture-pane", "-p")) and screen)

        assert shows("q quits").count("working") == 8
        machine.set(3, SPINNING)
        assert "power fell from 600 to 100 W" in shows("likely hung")
        wait_until(
            lambda: terminal("send-keys", "Down") or "5000063" in terminal("capture-pane", "-p")
        )
        terminal("send-keys", "q")
        screen = shows("icanon")
        assert "status 0" in screen and "-icanon" not in screen and "working" not in screen


def test_a_recorded_job_shows_its_pace_and_finding_and_then_its_hang(machine):
    path = script(
        machine.folder,
        """
        import ctypes, os, time, torch
        ctypes.CDLL(os.environ["DRIVER"])
        class Slow(torch.utils.data.Dataset):
            def __len__(self): return 10**6
            def __getitem__(self, index):
                time.sleep(0.004)
                return torch.ones(4)
        model = torch.nn.Linear(4, 1)
        for batch in torch.utils.data.DataLoader(Slow(), batch_size=8):
            model(batch).sum().backward()
            while os.path.exists("hang"): time.sleep(1)
        """,
    )
    libraries = machine.env["LD_LIBRARY_PATH"].split(":")
    env = {**machine.env, "LD_LIBRARY_PATH": libraries[0], "DRIVER": f"{libraries[1]}/libcuda.so.1"}
    recording = str(machine.folder / "run")

    def ours():
        return next(
            (job for job in machine.ask("top")["jobs"] if job["recording"] == recording), {}
        )

    with daemon(
        STOKER, "run", "-o", recording, "--", PYTHON, path, env=env, cwd=machine.folder
    ) as run:
        try:
            job = wait_until(
                lambda: (now := ours()).get("finding") and now["steps_per_second"] and now, 120
            )
            assert job["samples_per_second"] == pytest.approx(8 * job["steps_per_second"])
            assert job["finding"]["id"] == "data-wait"
            machine.set(0, SPINNING, held_by(job["pid"]))
            assert machine.ask("top")["gpus"][0]["state"] != "likely hung"
            (machine.folder / "hang").touch()
            machine.set(0, power=400_000)
            gpu = wait_until(
                lambda: (one := machine.ask("top")["gpus"][0])["state"] == "likely hung" and one
            )
            assert "no new step" in gpu["evidence"]
            assert ours()["samples_per_second"] is None
        finally:
            run.terminate()
            run.wait()


def test_a_bad_interval_is_refused():
    assert stoker("top", "--interval", "0").returncode == 2
