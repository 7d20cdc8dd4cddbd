"""Runs the installed `stoker` as a user would."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
JOBS = Path(__file__).parent / "jobs"
SHARED = ROOT.parent / "shared"
BIN = Path(sys.executable).parent
STOKER = str(BIN / "stoker")
PYTHON = sys.executable
ENV = {
    **os.environ,
    "PATH": f"{BIN}:{os.environ['PATH']}",
    "PYTHONDONTWRITEBYTECODE": "1",
    "GLOO_SOCKET_IFNAME": "lo",
    "LC_ALL": "C.UTF-8",
}
TORCHRUN = ["torchrun", "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", "2"]

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the public traces and workloads in ../shared are absent"
)


def need(program):
    """The path of a program that takes root to install."""
    path = shutil.which(program, path=f"{ENV['PATH']}:/usr/sbin")
    if not path:
        assert not os.environ.get("CI"), f"{program} is missing"
        pytest.skip(f"{program} is not installed; .ci/run names its Debian package")
    return path


def shared_json(name):
    return json.loads((SHARED / name).read_text()) if SHARED.is_dir() else {}


def execute(*words, env=None, timeout=240, **options):
    words = [str(word) for word in words]
    environment = {**ENV, **(env or {})}
    return subprocess.run(
        words, capture_output=True, text=True, env=environment, timeout=timeout, **options
    )


def stoker(*words, **options):
    return execute(STOKER, *words, **options)


@contextlib.contextmanager
def newcomer():
    """A `stoker` for a user without root. Under root that is another user, with a copy to run."""
    if os.geteuid() != 0:
        yield stoker
        return
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        shutil.copytree(BIN.parent / "libexec/stoker/lib", Path(name, "libexec/stoker/lib"))
        Path(name, "bin").mkdir()
        program = shutil.copy(STOKER, Path(name, "bin"))
        yield lambda *words, **options: execute(
            program, *words, user=65534, group=65534, extra_groups=[], **{"cwd": name, **options}
        )


def with_small_disk(folder, size, steps):
    """Runs shell `steps` in `folder`, where small/ is a file system of that size."""
    (folder / "small").mkdir()
    steps = f"mount -t tmpfs -o size={size} none small || exit 77\n{steps}"
    done = execute("unshare", "--map-root-user", "--mount", "sh", "-c", steps, cwd=folder)
    if done.returncode == 77 or "unshare:" in done.stderr:
        pytest.skip("a small file system cannot be mounted here")
    return done


def analyze(*words, **options):
    done = stoker("analyze", "--json", *words, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def record(folder, *command, **options):
    """The finished process, and the analysis of its recording."""
    done = stoker("run", "-o", folder, "--", *command, **options)
    return done, analyze(folder)


def start(folder, *command, **options):
    """In a process group of its own, as a shell starts a job."""
    words = [STOKER, "run", "-o", str(folder), "--", *map(str, command)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(words, text=True, env=ENV, start_new_session=True, **pipes, **options)


def script(folder, text, name="train.py"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))
    return path


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def processes_with(word):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [path] if os.fsencode(word) in path.read_bytes() else []
    return found


def ids(items):
    return [item["id"] for item in items]


def steps_of(answer):
    return [(rank["steps"]["count"], rank["steps"]["samples"]) for rank in answer["ranks"]]


def line_of(path, text):
    lines = Path(path).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def assert_ledgers_add_up(answer):
    for rank in answer["ranks"]:
        host = dict(rank["host_time"])
        span = host.pop("span_us") or 0
        assert sum(time or 0 for time in host.values()) == pytest.approx(span, abs=0.01)
        for gpu in rank["gpus"]:
            entries = ["compute_us", "communication_us", "memory_us", "idle_us", "unobserved_us"]
            assert sum(gpu[key] for key in entries) == pytest.approx(gpu["span_us"], abs=0.01)
            assert sum(gpu["idle_by_cause_us"].values()) == pytest.approx(gpu["idle_us"], abs=0.01)


def metrics_of(answer):
    return {(row["device"], row["name"]): row for row in answer["views"]["metrics"]}


def built(path):
    assert (ROOT / "build" / path).exists(), f"build/{path} is missing: run make test-python"
    return ROOT / "build" / path


def with_fakes(**more):
    """The variables of a job that uses jobs/fake_gpu.py."""
    return {"FAKES": str(built("release/tests/fakes")), "PYTHONPATH": str(JOBS), **more}


def on_host(name, ahead_seconds=0):
    return {
        "LD_PRELOAD": str(built("release/tests/fakes/libfake_host.so")),
        "FAKE_HOST_NAME": name,
        "FAKE_HOST_AHEAD_SECONDS": str(ahead_seconds),
    }
