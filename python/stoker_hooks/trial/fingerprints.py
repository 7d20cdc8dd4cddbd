"""Which samples a trial's loaders gave, what was in them, and which random numbers made them."""

from __future__ import annotations

import os
import weakref
import zlib
from collections import deque
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .. import sites
from ..changes.loaders import kind_of
from ..probe import RAISED, Arguments, Keywords, Probe
from ..wrapper_importlib_bootstrap import observe, patch
from . import generators

# Every sample's index is kept, up to this many. Content and draws cost more to take, and would slow
# the trial, so they are of the first batches of the first passes.
_MOST_INDICES = 500_000
_BATCHES_READ = 8
_PASSES_READ = 4


class _Pass:
    def __init__(self, loader: Any, key: str) -> None:
        self.key = key
        self.dataset = kind_of(loader.dataset)
        self.batched = loader.batch_sampler is not None
        self.asked: deque[Any] = deque()
        self.indices: list[int] = []
        self.contents: list[int] = []
        self.complete = False
        self.number = sum(one.key == key for one in _passes)
        try:
            self.length = len(loader)
        except TypeError:
            self.length = 0


_passes: list[_Pass] = []
_keys: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_by_iterator: dict[int, _Pass] = {}
_starting: list[_Pass] = []
_facts = {"batch_bytes": 0, "indices": 0}


def rank() -> int:
    ready = torch.distributed.is_available() and torch.distributed.is_initialized()
    return torch.distributed.get_rank() if ready else _facts.get("rank", 0)


def epoch_length() -> int:
    return max((one.length for one in _passes[:4]), default=0)


def _content_of(batch: Any) -> int:
    digest = size = 0
    for leaf in tree_leaves(getattr(batch, "data", batch) if hasattr(batch, "keys") else batch):
        if isinstance(leaf, torch.Tensor) and leaf.layout is torch.strided and not leaf.is_nested:
            data = leaf.detach().cpu().contiguous().reshape(-1).view(torch.uint8)
            # In under a millisecond a megabyte, and with no need of NumPy.
            weights = torch.arange(1, min(len(data), 65536) + 1, device="cpu")
            part = data[:: max(1, len(data) // 65521)][:65536].long()
            digest = zlib.crc32(b"%d" % (part * weights[: len(part)]).sum().item(), digest)
            size += len(data)
        elif isinstance(leaf, (str, int, float)):
            digest = zlib.crc32(ascii(leaf).encode(), digest)
    _facts["batch_bytes"] = max(_facts["batch_bytes"], size)
    return digest


def _number_of(index: Any) -> int:
    if isinstance(index, torch.Tensor):
        index = index.tolist()
    return index if type(index) is int else zlib.crc32(ascii(index).encode())


class _Start(Probe):
    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        loader = args[0]
        if len(_passes) >= 1000 or torch.utils.data.get_worker_info() is not None:
            _by_iterator.clear()
            return None
        _facts["rank"] = rank()
        if loader not in _keys:
            site = sites.caller()
            _keys[loader] = f"{kind_of(loader.dataset)} at line {site and site.line}"
        _passes.append(_Pass(loader, _keys[loader]))
        _starting[:] = _passes[-1:]
        _by_iterator.pop(id(loader._iterator), None)
        return _passes[-1]

    def after(self, note: Any, result: Any) -> None:
        _starting.clear()
        _by_iterator[id(result)] = note


def _note_request(iterator: Any, indices: Any) -> None:
    """Workers are sent their first indices before `iter()` has returned."""
    current = _starting[0] if _starting else _by_iterator.get(id(iterator))
    if current is not None:
        current.asked.append(indices if current.batched else [indices])


class _Deliver(Probe):
    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        return _by_iterator.get(id(args[0]))

    def after(self, note: Any, result: Any) -> None:
        if result is RAISED:
            note.complete = _facts["indices"] < _MOST_INDICES
            return
        asked = note.asked.popleft() if note.asked else ()
        if _facts["indices"] < _MOST_INDICES:
            note.indices += [_number_of(index) for index in asked if index is not None]
            _facts["indices"] += len(asked)
        if note.number < _PASSES_READ and len(note.contents) < _BATCHES_READ:
            note.contents.append(_content_of(result))


class _Make(Probe):
    """Runs where a batch is made. Two that begin from one state of a generator repeat its draws."""

    def __init__(self, folder: str) -> None:
        self._log = os.path.join(folder, "draws.log")
        self._made: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._passes = 0

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        fetcher = args[0]
        count = self._made[fetcher] = self._made.get(fetcher, 0) + 1
        self._passes += count == 1
        if count > _BATCHES_READ // 2 or self._passes > 4 * _PASSES_READ:
            return None
        found = generators.reachable_from(fetcher.dataset, fetcher.collate_fn)
        return found, [generators.state_of(one) for one in found]

    def after(self, note: Any, result: Any) -> None:
        used = [state for one, state in zip(*note) if generators.state_of(one) != state]
        if used:
            with open(self._log, "a") as log:
                log.write("".join(f"{_facts.get('rank', 0)}-{state}\n" for state in used))


def notes() -> dict[str, Any]:
    kept = ("key", "dataset", "indices", "contents", "complete")
    passes = [{name: getattr(one, name) for name in kept} for one in _passes]
    return {"passes": passes, "batch_bytes": _facts["batch_bytes"]}


def attach(folder: str) -> None:
    data: Any = torch.utils.data
    iterator = data.dataloader._BaseDataLoaderIter
    patch(data.DataLoader, "__iter__", _Start())
    iterator._next_index = observe(iterator._next_index, _note_request)
    patch(iterator, "__next__", _Deliver())
    for fetcher in (
        data._utils.fetch._MapDatasetFetcher,
        data._utils.fetch._IterableDatasetFetcher,
    ):
        patch(fetcher, "fetch", _Make(folder))
