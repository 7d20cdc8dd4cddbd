"""Finds and runs the native program that was installed with this package."""

from __future__ import annotations

import os
import subprocess
from importlib.metadata import files
from pathlib import Path


class StokerError(Exception):
    """The input cannot be read, or an argument is wrong. The text says what to do."""


def program_path() -> Path:
    for file in files("stoker") or []:
        if file.parts[-2:] == ("bin", "stoker"):
            return Path(os.path.normpath(str(file.locate())))
    raise FileNotFoundError("the stoker program is missing: install the package again")


def run_program(*words: str) -> bytes:
    done = subprocess.run([program_path(), *words], capture_output=True, check=False)
    if done.returncode != 0:
        message = done.stderr.decode(errors="replace").strip().removeprefix("error: ")
        raise StokerError(message or f"stoker ended with status {done.returncode}")
    return done.stdout
