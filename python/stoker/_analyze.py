from __future__ import annotations

import json
import os
from collections.abc import Iterable

from ._program import StokerError, run_program
from ._results import Analysis, analysis_from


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
    flags = [
        f"{flag}={_listed(value)}"
        for flag, value in [("--ranks", ranks), ("--steps", steps)]
        if value is not None
    ]
    flags += [] if price is None else [f"--price={price:f}"]
    flags += ["--all"] if all_findings else []
    names = [os.path.expanduser(os.fsdecode(one)) for one in paths or []]
    if paths is not None and not names:
        raise StokerError("the list of paths is empty")
    questions = [f"--what-if={one}" for one in ([what_if] if isinstance(what_if, str) else what_if)]

    view = f"--view={_listed(views)}"
    data = json.loads(run_program("analyze", "--json", view, *questions, *flags, "--", *names))
    inputs = map(os.path.abspath, names or [data["job"]["recording"]])
    return analysis_from(data, (*flags, "--", *inputs))
