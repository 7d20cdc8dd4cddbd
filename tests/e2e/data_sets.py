"""Folders of data for the tests of storage."""

import os
import random
import stat
import subprocess

import pytest


def make_files(folder, count, size, seed=0):
    chance = random.Random(seed)
    for number in range(count):
        path = folder / f"class-{number % 7}" / f"{number}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(chance.randbytes(size))
    return folder


def snapshot(folder):
    """All that a copy has to have alike."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in folders + files):
            status, name = os.lstat(path), os.path.relpath(path, folder)
            if stat.S_ISREG(status.st_mode):
                with open(path, "rb") as file:
                    found[name] = (status.st_mode, status.st_mtime_ns, hash(file.read()))
            else:
                found[name] = os.readlink(path) if stat.S_ISLNK(status.st_mode) else "folder"
    return found


def need_a_disk(folder):
    kind = subprocess.run(["stat", "-fc", "%T", folder], capture_output=True, text=True).stdout
    if kind.strip() in ("tmpfs", "ramfs", "v9fs") or not os.path.exists("/proc/self/io"):
        pytest.skip(f"{folder} is on {kind.strip()}, where no reads come from a disk")
