"""What a job does only as a trial of `stoker tune` or `sweep`: leave evidence, and stop early."""

from __future__ import annotations

import json
import os
import random
import sys

import torch

from .. import imports
from . import fingerprints, progress


def _seed() -> None:
    """So that trials of a job without seeds are alike. Its own seeds come later, and hold."""
    seed = int(os.environ.get("RANK", "0"))
    random.seed(seed)
    torch.manual_seed(seed)
    imports.after_import("numpy.random", lambda: sys.modules["numpy.random"].seed(seed))


def attach(plan: str) -> None:
    progress.attach(json.loads(plan))
    fingerprints.attach(json.loads(plan)["folder"])
    _seed()
