"""Arguments of the job's DataLoaders."""

from __future__ import annotations

import multiprocessing
import sys
import weakref
from collections.abc import Callable
from itertools import islice
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset, Subset

from .support import around, construct_with, settings, took_effect

NAMES = ("workers", "prefetch_factor", "persistent_workers", "pin_memory", "batch")

_DEEPEST = 4
_MOST_MEMBERS = 200

# For each loader that we made persistent, its data set as its workers have it.
_made_persistent: weakref.WeakKeyDictionary[Any, object] = weakref.WeakKeyDictionary()
# Accelerate makes a second loader with the first one's arguments, ours included.
_their_datasets: set[int] = set()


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
        arguments["batch_size"] = settings.get("batch", batch)
        took_effect("batch")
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
    ours = not arguments.get("persistent_workers") or id(dataset) in _their_datasets
    if settings.get("persistent_workers") and ours:
        change("persistent_workers", "persistent_workers", False)
        _made_persistent[arguments["self"]] = None
        _their_datasets.add(id(dataset))


def _state_of(value: Any, depth: int = _DEEPEST) -> object:
    """Differs once the loop has set something in a data set, as `set_epoch` does."""
    if value is None or isinstance(value, (int, float, str, bytes)):
        return ascii(value) if isinstance(value, float) else value
    if isinstance(value, torch.Tensor):
        return id(value), 0 if value.is_inference() else value._version
    own = value if isinstance(value, (list, tuple, dict)) else getattr(value, "__dict__", {})
    members = islice(own.values() if isinstance(own, dict) else own, _MOST_MEMBERS)
    inner = depth - 1 if len(own) <= _MOST_MEMBERS // 10 or depth == _DEEPEST else 0
    return id(value), len(own), [_state_of(one, inner) for one in members] if depth else None


def _begin_pass(original: Callable[[Any], Any], loader: Any) -> Any:
    if loader not in _made_persistent:
        return original(loader)
    state = _state_of(loader.dataset), _state_of(loader.collate_fn)
    has_changed = _made_persistent[loader] != state
    _made_persistent[loader] = state
    if loader._iterator is not None:
        # The loader and this call hold two references. A third is a pass that is still under way.
        unread = loader._iterator._rcvd_idx < loader._iterator._send_idx
        if has_changed or (unread and sys.getrefcount(loader._iterator) > 2):
            loader._iterator = None
        else:
            # New workers would have drawn their seed here, which moves the next shuffle on.
            torch.empty((), dtype=torch.int64).random_(generator=loader.generator)
    return original(loader)


def attach() -> None:
    construct_with(DataLoader, _edit)
    if settings.get("persistent_workers"):
        around(DataLoader, "__iter__", _begin_pass)
