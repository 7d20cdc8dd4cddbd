"""Real servers for tests, on loopback."""

import contextlib
import getpass
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from support import ENV, execute, need, on_host, wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def daemon(*words, env=None, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    process = subprocess.Popen(list(map(str, words)), env={**ENV, **(env or {})}, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def slurm():
    """One node with two GPUs of four shards each. Gives the variables that lead to it."""
    munged, controller, node = need("munged"), need("slurmctld"), need("slurmd")
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder, user = Path(name), getpass.getuser()
        folder.chmod(0o755)
        (folder / "key").write_bytes(os.urandom(64))
        (folder / "key").chmod(0o600)
        settings = {
            "ClusterName": "test",
            "SlurmctldHost": "localhost(127.0.0.1)",
            "SlurmctldPort": free_port(),
            "SlurmdPort": free_port(),
            "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
            "SlurmUser": user,
            "SlurmdUser": user,
            "AuthInfo": f"socket={folder}/munge",
            "StateSaveLocation": folder,
            "SlurmdSpoolDir": folder / "spool",
            "SlurmctldPidFile": folder / "controller.pid",
            "SlurmdPidFile": folder / "node.pid",
            "ProctrackType": "proctrack/linuxproc",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
            "SlurmdParameters": "config_overrides",
            "ReturnToService": 2,
            "GresTypes": "gpu,shard",
            "NodeName": "localhost NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:2,shard:8",
            "PartitionName": "all Nodes=ALL Default=YES",
        }
        (folder / "slurm.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        (folder / "gres.conf").write_text(
            "Name=gpu File=/dev/zero\nName=gpu File=/dev/full\nName=shard Count=8\n"
        )
        env = {"SLURM_CONF": str(folder / "slurm.conf")}
        files = [f"--{kind}-file={folder}/{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(daemon(munged, "-Ff", f"--socket={folder}/munge", *files))
        wait_until((folder / "munge").exists)
        # They listen at the address of the host's name.
        for program in (controller, node):
            stack.enter_context(daemon(program, "-D", env={**env, **on_host("localhost")}))
        wait_until(lambda: execute("sinfo", "-ho", "%t", env=env).stdout.strip() == "idle", 120)
        yield env
