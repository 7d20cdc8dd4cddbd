"""Gives a wheel a manylinux tag, if auditwheel finds that it keeps to it.

`auditwheel repair` would put a Python script in the place of the native command.
"""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
from pathlib import Path


def glibc_of(tag: str) -> tuple[int, int] | None:
    found = re.match(r"manylinux_(\d+)_(\d+)_", tag)
    return (int(found[1]), int(found[2])) if found else None


def tag_wheel(wheel: Path, tag: str, folder: Path) -> None:
    audit = subprocess.check_output(["auditwheel", "show", wheel], text=True)
    earned = re.search(r'platform\s+tag:\s+"(\w+)"', audit)
    needs, allowed = glibc_of(earned[1]) if earned else None, glibc_of(tag)
    if needs is None or allowed is None or needs > allowed:
        raise SystemExit(f"{audit}\nerror: {wheel.name} is not {tag}")
    words = ["wheel", "tags", "--remove", "--platform-tag", tag, str(wheel)]
    name = subprocess.check_output(words, text=True).strip()
    folder.mkdir(exist_ok=True)
    print(shutil.move(wheel.with_name(name), folder / name))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("wheel", type=Path)
    parser.add_argument("tag")
    parser.add_argument("folder", type=Path)
    tag_wheel(**vars(parser.parse_args()))
