"""Gives a wheel a manylinux tag, if auditwheel finds that it keeps to it.

`auditwheel repair` would put a Python script in the place of the native command.
"""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import tempfile
from pathlib import Path


def glibc_of(tag: str) -> tuple[int, int] | None:
    found = re.match(r"manylinux_(\d+)_(\d+)_", tag)
    return (int(found[1]), int(found[2])) if found else None


def check_search_paths(wheel: Path) -> None:
    """A path outside the installation would let whoever owns it put code into the job."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.unpack_archive(wheel, folder, "zip")
        for file in (*Path(folder).rglob("*.so*"), *Path(folder).glob("*/scripts/*")):
            header = subprocess.check_output(["objdump", "-p", file], text=True)
            for paths in re.findall(r"R(?:UN)?PATH +(\S+)", header):
                if not all(path.startswith("$ORIGIN") for path in paths.split(":")):
                    raise SystemExit(f"error: {file.name} looks for libraries in {paths}")


def tag_wheel(wheel: Path, tag: str, folder: Path) -> None:
    check_search_paths(wheel)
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
