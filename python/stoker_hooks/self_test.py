"""The small job that `stoker doctor` records. Importing it runs it."""

from __future__ import annotations

import sys
import time

from .session import session


def _load_and_compute() -> None:
    import torch

    def slowly(samples: list[int]) -> int:
        time.sleep(0.5)
        return len(samples)

    options = {"num_workers": 1, "collate_fn": slowly, "multiprocessing_context": "fork"}
    list(torch.utils.data.DataLoader([0], **options))  # type: ignore[arg-type]
    if torch.cuda.is_available():
        torch.ones(8, device="cuda").sum().item()


try:
    _load_and_compute()
except ImportError:
    pass
finally:
    session.start()
    session.describe_process(python=f"{sys.executable} (Python {sys.version.split()[0]})")
