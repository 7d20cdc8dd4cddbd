"""Arguments of the job's DataLoaders."""

from __future__ import annotations

import multiprocessing
import sys
import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset, Subset

from .support import around, construct_with, settings, took_effect

NAMES = ("workers", "prefetch_factor", "persistent_workers", "pin_memory", "batch")

_made_persistent: weakref.WeakSet[Any] = weakref.WeakSet()


def kind_of(dataset: Any) -> str:
    while isinstance(dataset, Subset):
        dataset = dataset.dataset
    return type(dataset).__name__


def _edit(arguments: dict[str, Any]) -> None:
    def change(name: str, argument: str, default: object) -> None:
        if name in settings and arguments.get(argument, default) != settings[name]:
            arguments[argument] = settings[name]
            took_effect(name)

    dataset = arguments["dataset"]
    if settings.get("datasets") and kind_of(dataset) not in settings["datasets"]:
        return
    batch = arguments.get("batch_size", 1)
    if (
        batch
        and arguments.get("batch_sampler") is None
        and settings.get("batch_was", batch) == batch
    ):
        change("batch", "batch_size", None)
    # Each worker would repeat or reorder an iterable data set, and a daemon may have no children.
    if not isinstance(dataset, IterableDataset) and not multiprocessing.current_process().daemon:
        change("workers", "num_workers", 0)
    if torch.cuda.is_available():
        change("pin_memory", "pin_memory", False)
    if not arguments.get("num_workers"):
        for name in ("prefetch_factor", "persistent_workers", "timeout", "multiprocessing_context"):
            arguments.pop(name, None)
        return
    change("prefetch_factor", "prefetch_factor", 2)
    if settings.get("persistent_workers") and not arguments.get("persistent_workers"):
        change("persistent_workers", "persistent_workers", False)
        _made_persistent.add(arguments["self"])


def _begin_pass(original: Callable[[Any], Any], loader: Any) -> Any:
    if loader in _made_persistent and loader._iterator is not None:
        # The loader and this call hold two references. A third is a pass that is still under way.
        if loader._iterator._tasks_outstanding and sys.getrefcount(loader._iterator) > 2:
            loader._iterator = None
        else:
            # New workers would have drawn their seed here, which moves the next shuffle on.
            torch.empty((), dtype=torch.int64).random_(generator=loader.generator)
    return original(loader)


def attach() -> None:
    construct_with(DataLoader, _edit)
    if settings.get("persistent_workers"):
        around(DataLoader, "__iter__", _begin_pass)
