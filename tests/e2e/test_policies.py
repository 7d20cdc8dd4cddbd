"""What `stoker serve --policy` does, and to whom."""

import contextlib
import getpass
import http.server
import json
import signal
import threading

import pytest
from machines import BUSY, MIG, SPINNING, Machine, held_by
from servers import daemon
from support import ROOT, need, script, wait_until

END_IDLE = """
    [[policy]]
    when = "idle"
    for = "0.2s"
    end_job = true
    grace = "0.3s"
"""
# It comes due well after the others, and so shows that they have had their chance.
CLOCK = """
    [[policy]]
    name = "clock"
    when = "hot"
    above = 0
    for = "2s"
"""


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path, 2)


def under(machine, policy, *words):
    return machine.serving("--policy", script(machine.folder, policy, "policy.toml"), *words)


@contextlib.contextmanager
def webhook():
    need("curl")
    bodies = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hook", bodies
        finally:
            server.shutdown()


def test_an_idle_job_is_warned_and_then_ended_and_its_command_stays_here(machine):
    with webhook() as (url, bodies), machine.gpu_process("my-secret") as job:
        machine.set(0, held_by(job))
        more = f"""
            name = "$(touch owned) \\"x\\""
            webhook = "{url}"
            command = 'echo "$STOKER_STAGE $STOKER_PIDS $STOKER_POLICY" >> hook.txt'
        """
        with under(machine, END_IDLE + more):
            assert job.wait(60) == -signal.SIGTERM
            said = machine.folder / "hook.txt"
            wait_until(lambda: said.exists() and said.read_text().count("\n") >= 2)
    warning, end = map(json.loads, bodies[:2])
    assert (warning["stage"], end["stage"]) == ("warning", "end")
    assert (end["pids"], end["users"], end["gpus"]) == ([job.pid], [getpass.getuser()], [0])
    assert "my-secret" not in "".join(bodies)
    assert said.read_text().splitlines()[1] == f'end {job.pid} $(touch owned) "x"'
    assert not (machine.folder / "owned").exists()


@pytest.mark.parametrize(
    ("policy", "flags", "words"),
    [
        (END_IDLE.replace("end_job = true", ""), [], "held but idle"),
        (END_IDLE + "dry_run = true", [], "Dry run: ending"),
        (END_IDLE, ["--dry-run"], "Dry run: ending"),
        (END_IDLE + f'except_users = ["{getpass.getuser()}"]', [], "clock"),
    ],
)
def test_nothing_is_ended_unless_asked_for(machine, policy, flags, words):
    with machine.gpu_process() as job:
        machine.set(0, held_by(job))
        with under(machine, policy + CLOCK, *flags) as server:
            wait_until(lambda: "clock" in server.log())
            assert words in server.log() and job.poll() is None


def test_no_doubtful_process_is_ended_nor_one_that_works_elsewhere(tmp_path):
    machine = Machine(tmp_path, 4)
    with daemon("sleep", "600") as stranger, machine.gpu_process() as job:
        machine.set(0, held_by(stranger, 5000000))
        machine.set(1, held_by(job))
        machine.set(2, BUSY, held_by(job))
        machine.set(3, MIG)
        with under(machine, END_IDLE + CLOCK) as server:
            wait_until(lambda: "clock" in server.log())
        assert (stranger.poll(), job.poll()) == (None, None)
    assert server.log().count("Nothing will be ended") == 2
    assert "policy idle: GPU 3" not in server.log()


def test_a_job_that_goes_back_to_work_after_the_warning_is_spared(machine):
    with machine.gpu_process() as job:
        machine.set(0, held_by(job))
        with under(machine, END_IDLE.replace("0.3s", "5s") + CLOCK.replace("2s", "6s")) as server:
            wait_until(lambda: "will be ended" in server.log())
            machine.set(0, BUSY)
            wait_until(lambda: "clock" in server.log())
            assert job.poll() is None


def test_hangs_heat_and_quotas_are_each_told_once(machine):
    policy = """
        [[Policy]]
        When = "Likely hung"
        [[Policy]]
        when = "too hot"
        above = "85 C"
        [[Policy]]
        when = "over_quota"
        above = 1.5
    """
    with machine.gpu_process() as job:
        machine.set(0, SPINNING, held_by(job))
        machine.set(1, BUSY, held_by(job), celsius=91)
        with under(machine, policy + CLOCK.replace("policy", "Policy")) as server:
            wait_until(lambda: "clock" in server.log())
    for words in (
        "GPU 0 is likely hung",
        "hot: GPU 1 is at 91 C",
        "holds 2 GPUs, over the quota of 1.5",
    ):
        assert server.log().count(words) == 1


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ('[[policy]]\nwhen = "idle"\nfor = "1h"\nendjob = true', "line 4"),
        ('[[policy]]\nwhen = "idel"', "Did you mean idle?"),
        ('[[policy]]\nwhen = "hot"', "has no limit"),
        ('[[policy]]\nwhen = "hung"\nend_job = true', "for how long"),
        ('[[policy]]\nwhen = "idle"\nfor = "soon"', "line 3"),
        ('[[policy]]\nwhen = "hung"\nwebhook = "file:///x"', "no web address"),
        ("when = idle", "line 1"),
        ("", "has no policy"),
    ],
)
def test_a_faulty_policy_is_named(machine, policy, words):
    done = machine.stoker("serve", "--policy", script(machine.folder, policy, "policy.toml"))
    assert done.returncode == 2 and words in " ".join(done.stderr.split())


def test_the_shipped_policy_is_sound(machine):
    with machine.serving("--policy", ROOT / "deploy/policy.toml") as server:
        assert server.poll() is None
