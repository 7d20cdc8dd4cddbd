"""Fails if a file under src/ includes a folder that its CMake target does not use."""

from __future__ import annotations

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"


def direct_uses(folder: Path) -> set[str]:
    text = (folder / "CMakeLists.txt").read_text()
    declared = re.search(r"USES ([a-z ]+)", text)
    named = declared[1].split() if declared else re.findall(r" stoker_([a-z]+)", text)
    return set(named) - {folder.name}


def reachable(name: str, uses: dict[str, set[str]]) -> set[str]:
    return {name}.union(*(reachable(used, uses) for used in uses[name]))


def violations(source: Path) -> list[str]:
    uses = {folder.name: direct_uses(folder) for folder in source.iterdir()}
    found = []
    for path in sorted([*source.rglob("*.h"), *source.rglob("*.cpp")]):
        name = path.relative_to(source).parts[0]
        for header in re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE):
            if header.split("/")[0] not in reachable(name, uses):
                found.append(f"{path}: {name} may not include {header}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(sys.argv[1]) if len(sys.argv) > 1 else SOURCE)) or None)
