"""Installs conda-forge packages: fetch_libraries.py [--no-deps] FOLDER NAME=VERSION..."""

from __future__ import annotations

import argparse
import asyncio
import os
import shutil
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def fetch(folder: Path, pins: list[str], no_deps: bool) -> None:
    # An install removes whatever it is not asked for, so earlier requests are asked for again.
    asked = folder / "pins.txt"
    earlier = asked.read_text().split() if asked.exists() else []
    wanted = {pin.partition("=")[0]: pin for pin in [*earlier, *pins]}

    records = await solve(
        ["conda-forge"], list(wanted.values()), virtual_packages=VirtualPackage.detect()
    )
    if no_deps:
        records = [record for record in records if record.name.normalized in wanted]
    cache = folder / "packages"
    await install(records, folder, cache_dir=cache, show_progress=False)
    asked.write_text("\n".join(wanted.values()))

    for record in records:
        name = record.name.normalized
        licences = cache / f"{name}-{record.version}-{record.build}" / "info" / "licenses"
        if name in wanted and licences.is_dir():
            shutil.copytree(licences, folder / "licences" / name, dirs_exist_ok=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--no-deps", action="store_true")
    parser.add_argument("folder", type=Path)
    parser.add_argument("pins", nargs="+")
    asyncio.run(fetch(**vars(parser.parse_args())))
    # rattler's threads can still call into Python while the interpreter shuts down.
    os._exit(0)
