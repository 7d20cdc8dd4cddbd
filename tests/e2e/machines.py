"""A machine with stand-in GPUs, which a test changes as it goes."""

import contextlib
import json
import subprocess
import urllib.request

from servers import daemon
from support import PYTHON, STOKER, built, stoker

GIB = 2**30
MIB = 2**20
FREE = {
    "name": "NVIDIA H100 80GB HBM3",
    "utilization": 0,
    "used": 0,
    "total": 80 * GIB,
    "power": 70_000,
    "limit": 700_000,
    "celsius": 30,
    "sm_clock": 345,
    "memory_clock": 2619,
    "reasons": 0,
    "processes": "",
}
BUSY = {"utilization": 100, "traffic": 40, "power": 600_000, "used": 40 * GIB, "sm_clock": 1980}
SPINNING = {**BUSY, "traffic": 0, "power": 100_000}
MIG = {
    "utilization": None,
    "slices": 7,
    "0.uuid": "MIG-small",
    "0.name": "NVIDIA H100 MIG 1g.10gb",
    "0.total": 10 * GIB,
    "2.uuid": "MIG-large",
    "2.name": "NVIDIA H100 MIG 3g.40gb",
    "2.total": 40 * GIB,
    "0.used": 12 * MIB,
    "0.processes": "",
    "2.used": 3 * GIB,
    "2.processes": "",
}


def held_by(*processes, each=10 * GIB):
    listed = " ".join(f"{getattr(one, 'pid', one)} {each}" for one in processes)
    return {"processes": listed, "used": each * len(processes)}


class Machine:
    def __init__(self, folder, count=1, library="nvml"):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.values = folder, {"driver": "595.45", "count": count}
        fakes = built("release/tests/fakes")
        self.env = {
            "LD_LIBRARY_PATH": f"{fakes / library}:{fakes / 'driver'}",
            "FAKE_NVML_SCENARIO": str(folder / "scenario"),
            "STOKER_HISTORY": str(folder / "history.db"),
            "STOKER_QUEUE": str(folder / "queue"),
        }
        for gpu in range(count):
            self.set(gpu, **FREE, uuid=f"GPU-{folder.name}-{gpu}", bus=f"00000000:0{gpu}:00.0")

    def set(self, gpu, *more, **values):
        for group in (*more, values):
            self.values.update({k if gpu is None else f"{gpu}.{k}": v for k, v in group.items()})
        lines = [f"{key} {value}\n" for key, value in self.values.items() if value is not None]
        (self.folder / "next").write_text("".join(lines))
        (self.folder / "next").replace(self.folder / "scenario")

    def stoker(self, *words, env=None, **options):
        return stoker(*words, env={**self.env, **(env or {})}, cwd=self.folder, **options)

    def ask(self, *words):
        done = self.stoker(*words, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    @contextlib.contextmanager
    def gpu_process(self, *words, **options):
        """One that has the driver in its memory, as a real job has."""
        code = (
            "import ctypes, time; ctypes.CDLL('libcuda.so.1'); print(flush=True); time.sleep(600)"
        )
        with daemon(
            PYTHON, "-c", code, *words, env=self.env, stdout=subprocess.PIPE, **options
        ) as one:
            one.stdout.readline()
            yield one

    @contextlib.contextmanager
    def serving(self, *words, env=None):
        """The process has `url`, and `log` for its stderr."""
        words = ["serve", "--json", "--listen", "127.0.0.1:0", "--interval", "0.05s", *words]
        log = self.folder / "serve.log"
        options = {
            "stdout": subprocess.PIPE,
            "cwd": self.folder,
            "env": {**self.env, **(env or {})},
        }
        with log.open("w") as errors, daemon(STOKER, *words, stderr=errors, **options) as server:
            text = b"".join(server.stdout.readline() for _ in range(4))
            assert text, log.read_text()
            server.url, server.log = json.loads(text)["url"], log.read_text
            yield server


def get(url, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, headers=headers), timeout=60) as reply:
        text = reply.read().decode()
        return json.loads(text) if "json" in reply.headers["Content-Type"] else text
