"""stoker finds out why training is slow.

>>> result = stoker.analyze("trace.json.gz")
>>> result.verdict
>>> pandas.DataFrame(result.tables["kernels"])
"""

from __future__ import annotations

from importlib.metadata import version

from ._analyze import analyze
from ._marks import metric, step
from ._marks import range as range
from ._program import StokerError
from ._results import (
    Analysis,
    Counts,
    Finding,
    Gpu,
    HostTime,
    Notice,
    PlanStep,
    Prediction,
    Rank,
    Site,
    Source,
    Steps,
    WhatIf,
)
from ._table import Table

__version__ = version("stoker")
# Without `range`, which `import *` would put in the place of the built-in one.
__all__ = [
    "Analysis",
    "Counts",
    "Finding",
    "Gpu",
    "HostTime",
    "Notice",
    "PlanStep",
    "Prediction",
    "Rank",
    "Site",
    "Source",
    "Steps",
    "StokerError",
    "Table",
    "WhatIf",
    "analyze",
    "metric",
    "step",
]
