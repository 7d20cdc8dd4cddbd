"""Installs conda-forge packages into a folder: fetch_libraries.py FOLDER NAME=VERSION..."""

from __future__ import annotations

import asyncio
import os
import shutil
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def fetch(folder: Path, pins: list[str]) -> None:
    # An install removes whatever it is not asked for, so earlier requests are asked for again.
    asked = folder / "pins.txt"
    earlier = asked.read_text().split() if asked.exists() else []
    wanted = {pin.partition("=")[0]: pin for pin in [*earlier, *pins]}

    records = await solve(
        ["conda-forge"], list(wanted.values()), virtual_packages=VirtualPackage.detect()
    )
    cache = folder / "packages"
    await install(records, folder, cache_dir=cache, show_progress=False)
    asked.write_text("\n".join(wanted.values()))

    for record in records:
        name = record.name.normalized
        licences = cache / f"{name}-{record.version}-{record.build}" / "info" / "licenses"
        if name in wanted and licences.is_dir():
            shutil.copytree(licences, folder / "licences" / name, dirs_exist_ok=True)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1]), sys.argv[2:]))
    # rattler's threads can still call into Python while the interpreter shuts down.
    os._exit(0)
