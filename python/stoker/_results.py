"""The answer as typed objects. Their fields are keys of docs/json.md; None is unknown."""

from __future__ import annotations

import html
import os
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from ._program import StokerError, run_program
from ._table import Table

T = TypeVar("T")

# A notebook stores what it shows, so it gets a smaller timeline than a file does.
_EVENTS_IN_NOTEBOOK = 150_000


@dataclass(frozen=True)
class Source:
    format: str
    complete: bool


@dataclass(frozen=True)
class Notice:
    """A warning about the input."""

    id: str
    message: str


@dataclass(frozen=True)
class Counts:
    kernels: int
    copies: int
    memsets: int


@dataclass(frozen=True)
class Steps:
    count: int
    samples: int | None
    median_us: float | None
    p95_us: float | None
    mean_us: float | None
    samples_per_second: float | None
    warm_up: int
    found_by: str


@dataclass(frozen=True)
class HostTime:
    span_us: float | None
    data_us: float | None
    forward_us: float | None
    backward_us: float | None
    optimizer_us: float | None
    communication_us: float | None
    checkpoint_us: float | None
    gc_us: float | None
    evaluation_us: float | None
    other_us: float | None


@dataclass(frozen=True)
class Gpu:
    index: int
    name: str | None
    span_us: float | None
    compute_us: float | None
    communication_us: float | None
    memory_us: float | None
    idle_us: float | None
    unobserved_us: float | None
    idle_by_cause_us: dict[str, float | None]


@dataclass(frozen=True)
class Rank:
    rank: int
    host: str | None
    file: str
    counts: Counts
    steps: Steps
    host_time: HostTime
    gpus: list[Gpu]


@dataclass(frozen=True)
class Site:
    file: str
    line: int
    function: str


@dataclass(frozen=True)
class Prediction:
    """Old time over new time for the same samples, with its range."""

    speedup: float
    low: float
    high: float
    bottleneck: str
    """What would then take most of a step."""


@dataclass(frozen=True)
class Finding:
    id: str
    title: str
    evidence: list[str]
    where: list[Site]
    ranks: list[int]
    fix: str
    lost_us: float
    lost_percent: float
    predicted: Prediction | None = None


@dataclass(frozen=True)
class PlanStep:
    id: str
    fix: str
    predicted: Prediction
    """With all the steps before it."""


@dataclass(frozen=True)
class WhatIf:
    question: str
    predicted: Prediction | None
    why: str


@dataclass(frozen=True)
class Analysis:
    verdict: str
    source: Source
    warnings: list[Notice]
    findings: list[Finding]
    ranks: list[Rank] = field(repr=False)
    tables: dict[str, Table] = field(repr=False)
    """Each view by its name, and also "ranks" and "gpus" with a row for each."""
    json: dict[str, Any] = field(repr=False)
    """All that `stoker analyze --json` prints."""
    plan: list[PlanStep] = field(default_factory=list, repr=False)
    what_if: list[WhatIf] = field(default_factory=list, repr=False)
    _input: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Writes the HTML report. It reads the input again."""
        run_program("report", f"--output={os.path.expanduser(path)}", *self._input)

    def _repr_html_(self) -> str:
        """The answer as plain markup, which any viewer shows, and the report below it."""
        items = "".join(f"<li>{_finding_html(finding)}</li>" for finding in self.findings)
        answer = f"<h3>{html.escape(self.verdict)}</h3><ol>{items}</ol>"
        if not self._input:
            return answer
        try:
            limit = f"--max-events={_EVENTS_IN_NOTEBOOK}"
            page = run_program("report", "--output=-", limit, *self._input)
        except StokerError:  # The input has gone since.
            return answer
        return (
            f"<details><summary>The answer as text</summary>{answer}</details>"
            '<iframe sandbox="allow-scripts" title="stoker report" '
            f'style="width:100%;height:720px;border:0" srcdoc="{html.escape(page.decode())}">'
            "</iframe>"
        )


def _finding_html(finding: Finding) -> str:
    gain = f", predicted {finding.predicted.speedup:.2f}x" if finding.predicted else ""
    return f"<b>{html.escape(finding.title)}</b> ({finding.id}{gain}): {html.escape(finding.fix)}"


def _build(kind: type[T], data: dict[str, Any], **parts: Any) -> T:
    names = [item.name for item in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: parts[name] if name in parts else data[name] for name in names})


def _predicting(kind: type[T], data: dict[str, Any], **parts: Any) -> T:
    predicted = data["predicted"] and _build(Prediction, data["predicted"])
    return _build(kind, data, predicted=predicted, **parts)


def _rank(data: dict[str, Any]) -> Rank:
    return _build(
        Rank,
        data,
        counts=_build(Counts, data["counts"]),
        steps=_build(Steps, data["steps"]),
        host_time=_build(HostTime, data["host_time"]),
        gpus=[_build(Gpu, gpu) for gpu in data["gpus"]],
    )


def _rank_row(rank: Rank) -> dict[str, Any]:
    steps = rank.steps
    return {
        "rank": rank.rank,
        "host": rank.host,
        "file": rank.file,
        "steps": steps.count,
        "samples": steps.samples,
        "median_step_us": steps.median_us,
        "p95_step_us": steps.p95_us,
        **vars(rank.host_time),
    }


def _gpu_row(rank: Rank, gpu: Gpu) -> dict[str, Any]:
    row = {"rank": rank.rank, "gpu": gpu.index, **vars(gpu)}
    del row["index"], row["idle_by_cause_us"]
    return {**row, **{f"idle_{cause}_us": time for cause, time in gpu.idle_by_cause_us.items()}}


def analysis_from(data: dict[str, Any], input_words: tuple[str, ...] = ()) -> Analysis:
    ranks = [_rank(rank) for rank in data["ranks"]]
    tables = {name: Table(data["view_columns"][name], rows) for name, rows in data["views"].items()}
    for name, rows in [
        ("ranks", [_rank_row(rank) for rank in ranks]),
        ("gpus", [_gpu_row(rank, gpu) for rank in ranks for gpu in rank.gpus]),
    ]:
        tables[name] = Table(list(rows[0]) if rows else [], rows)
    return Analysis(
        verdict=data["verdict"],
        source=_build(Source, data["source"]),
        warnings=[_build(Notice, warning) for warning in data["warnings"]],
        findings=[
            _predicting(Finding, finding, where=[_build(Site, site) for site in finding["where"]])
            for finding in data["findings"]
        ],
        ranks=ranks,
        tables=tables,
        json=data,
        _input=input_words,
        plan=[_predicting(PlanStep, step) for step in data["plan"]],
        what_if=[_predicting(WhatIf, answer) for answer in data["what_if"]],
    )
