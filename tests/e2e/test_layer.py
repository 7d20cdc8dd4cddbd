"""What a trial can and cannot do to the user's files. A sweep of one cell is the quickest trial."""

import json
import shutil

import pytest
from support import JOBS, PYTHON, execute, processes_with, script, stoker


def trial(tmp_path, *job, flags=(), **options):
    """The cell, and what the job printed."""
    words = ["sweep", "-o", tmp_path / "out", "--json", "--batch", "1", "--throughput", "^rate"]
    (tmp_path / "work").mkdir(exist_ok=True)
    done = stoker(*words, *flags, "--", *job, "{batch}", cwd=tmp_path / "work", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["cells"][0], (
        tmp_path / "out/cells/fp32-1/output.log"
    ).read_text()


def state_of(folder):
    return {
        path: (path.lstat().st_mode, path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [folder, *folder.rglob("*")]
    }


@pytest.mark.parametrize("seed", [*range(9), 30, 35, 38, 49, 144])
def test_a_job_sees_what_it_would_see_and_changes_nothing(tmp_path, seed):
    work = tmp_path / "work"
    for name in ["a", "b", "runs/1/a", "runs/2/a", "runs/b"]:
        script(work, f"old {name}", name)
    (work / "latest").symlink_to("runs/1")
    shutil.copytree(work, tmp_path / "twin", symlinks=True)
    before = state_of(work)
    job = [PYTHON, JOBS / "file_chaos.py", seed]
    assert trial(tmp_path, *job)[1] == execute(*job, cwd=tmp_path / "twin").stdout
    assert state_of(work) == before


def test_links_sockets_databases_and_temporary_files_work_and_caches_are_shared(tmp_path):
    elsewhere = script(tmp_path, "kept", "scratch/model.pt")
    (tmp_path / "work").mkdir()
    (tmp_path / "work/link").symlink_to(elsewhere.parent)
    path = script(
        tmp_path,
        """
        import os, sqlite3, subprocess, tempfile
        from multiprocessing.connection import Client, Listener
        os.link("link/model.pt", "twin.pt")
        for name in ("twin.pt", "link/model.pt"):
            open(name, "w").write("lost")
        sqlite3.connect("runs.db").execute("create table runs (loss)")
        with Listener(family="AF_UNIX") as listener:
            Client(listener.address).send("sent")
            print(listener.accept().recv())
        with open("made.sh", "w") as file:
            file.write("#!/bin/sh\\necho ran")
        os.chmod("made.sh", 0o755)
        subprocess.run("./made.sh")
        print(os.path.isdir(tempfile.mkdtemp(dir=".")), os.environ["WANDB_MODE"])
        os.makedirs(os.environ["TORCH_HOME"])
        open(os.environ["TORCH_HOME"] + "/weights", "w").write("downloaded")
        import wandb
        wandb.init(mode="online")
        """,
    )
    script(tmp_path, "init = lambda mode: print(mode)", "wandb.py")
    _, output = trial(tmp_path, PYTHON, path, env={"TORCH_HOME": str(tmp_path / "cache")})
    assert output == "sent\nran\nTrue disabled\ndisabled\n"
    assert elsewhere.read_text() == "kept"
    assert [path.name for path in (tmp_path / "work").iterdir()] == ["link"]
    assert (tmp_path / "cache/weights").read_text() == "downloaded"


def test_safetensors_saves_although_it_renames_by_a_raw_system_call(tmp_path):
    kept = script(tmp_path, "kept", "work/model.safetensors")
    text = """
        import numpy, safetensors.numpy as files
        files.save_file({"weights": numpy.ones(2)}, "model.safetensors")
        print(files.load_file("model.safetensors")["weights"])
    """
    assert trial(tmp_path, PYTHON, script(tmp_path, text))[1] == "[1. 1.]\n"
    assert kept.read_text() == "kept" and list(kept.parent.iterdir()) == [kept]


def test_a_trial_that_hangs_is_a_result_and_leaves_no_process(tmp_path):
    escapes = 'setsid sh -c \'trap "" TERM; while :; do sleep 1; done\' "$0" & sleep 600'
    cell, _ = trial(tmp_path, "sh", "-c", escapes, tmp_path / "mark", flags=["--timeout", "1s"])
    assert cell["status"] == "failed" and "had not ended" in cell["reason"]
    assert processes_with(tmp_path / "mark") == []
