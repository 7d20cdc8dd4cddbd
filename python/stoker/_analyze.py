from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterable

from ._program import program_path
from ._results import Analysis, analysis_from


class StokerError(Exception):
    """The input cannot be read, or an argument is wrong. The text says what to do."""


def _listed(values: int | str | Iterable[int] | Iterable[str]) -> str:
    if isinstance(values, range) and values.step == 1 and values:
        return f"{values[0]}-{values[-1]}"
    text = ",".join(map(str, [values] if isinstance(values, (int, str)) else values))
    if not text:
        raise StokerError(f"{values!r} picks nothing")
    return text


def analyze(
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None = None,
    *,
    ranks: int | str | Iterable[int] | None = None,
    steps: int | str | range | None = None,
    views: str | Iterable[str] = "all",
    what_if: str | Iterable[str] = (),
    price: float | None = None,
    all_findings: bool = False,
) -> Analysis:
    """Explains a recording, a trace, or several traces that are the ranks of one job.

    With no path it takes the latest recording under ./stoker-runs. `ranks` and `steps` narrow the
    result, as `3`, `range(10, 20)` or `"0,4-7"`; steps count from zero. `views` names the tables to
    make. `what_if` holds questions such as `"workers=8,batch=256"`, `price` is one GPU's for an
    hour, and `all_findings` adds those worth under 2%.
    """
    paths = [path] if isinstance(path, (str, bytes, os.PathLike)) else path
    command = [str(program_path()), "analyze", "--json", f"--view={_listed(views)}"]
    for flag, value in [("--ranks", ranks), ("--steps", steps)]:
        if value is not None:
            command.append(f"{flag}={_listed(value)}")
    command += [f"--what-if={one}" for one in ([what_if] if isinstance(what_if, str) else what_if)]
    command += [] if price is None else [f"--price={price:f}"]
    command += ["--all"] if all_findings else []
    if paths is not None:
        names = [os.path.expanduser(os.fsdecode(one)) for one in paths]
        if not names:
            raise StokerError("the list of paths is empty")
        command += ["--", *names]

    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode != 0:
        message = done.stderr.decode(errors="replace").strip().removeprefix("error: ")
        raise StokerError(message or f"stoker ended with status {done.returncode}")
    return analysis_from(json.loads(done.stdout))
