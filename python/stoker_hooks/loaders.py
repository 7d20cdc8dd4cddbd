"""Times the waits for a DataLoader, and notes its settings and what its workers use."""

from __future__ import annotations

import threading
import time
import weakref
from collections import deque
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset, Subset

from . import native, sites
from .batches import leading_dimension
from .native import FETCH, LOADER_START, amend, begin
from .probe import RAISED, Arguments, Keywords, Probe, mask_of
from .session import session
from .wrapper_importlib_bootstrap import observe, patch

# Workers' CPU time is read often at first, so that short epochs get a figure, and then seldom.
_FIRST_CPU_PERIOD_NS = 20_000_000
_LAST_CPU_PERIOD_NS = 2_000_000_000


class _Notes:
    """What we know of the job's objects, kept off them and for no longer than they live."""

    def __init__(self) -> None:
        self._by_id: dict[int, tuple[Any, Any]] = {}

    def get(self, thing: object) -> Any:
        reference, note = self._by_id.get(id(thing), (None, None))
        return note if reference is not None and reference() is thing else None

    def put(self, thing: object, note: Any) -> None:
        # Swept here: a weak reference's callback would swallow a KeyboardInterrupt raised in it.
        if len(self._by_id) % 64 == 63:
            self._by_id = {
                key: kept for key, kept in list(self._by_id.items()) if kept[0]() is not None
            }
        self._by_id[id(thing)] = (weakref.ref(thing), note)


class _Origin:
    def __init__(self, site: sites.Site | None) -> None:
        self.site = site
        self.iterated = False


class _Pass:
    """One run through a loader."""

    def __init__(self, loader_id: int, loader: Any) -> None:
        self.loader_id = loader_id
        self.iterable = isinstance(getattr(loader, "dataset", None), IterableDataset)
        self.batches = getattr(loader, "batch_sampler", None) is not None
        self.has_workers = bool(getattr(loader, "num_workers", 0))
        self.requested: deque[int] = deque(maxlen=4096)
        self._cpu_period_ns = _FIRST_CPU_PERIOD_NS
        self._cpu_read_at_ns = 0
        self._cpu_ns = 0

    def read_worker_cpu(self, workers: Any) -> None:
        now_ns = time.monotonic_ns()
        if now_ns - self._cpu_read_at_ns < self._cpu_period_ns:
            return
        readings = [native.process_cpu_ns(worker.pid) for worker in workers]
        if min(readings, default=-1) < 0:
            return
        if self._cpu_read_at_ns:
            used_ns = sum(readings) - self._cpu_ns
            native.worker_cpu(self.loader_id, used_ns, now_ns - self._cpu_read_at_ns)
            self._cpu_period_ns = min(2 * self._cpu_period_ns, _LAST_CPU_PERIOD_NS)
        self._cpu_read_at_ns, self._cpu_ns = now_ns, sum(readings)


class _Starting(threading.local):
    """Workers are sent their first indices before `iter()` has an iterator to return."""

    current: _Pass | None = None


_origins = _Notes()
# By the iterator's id. Making an iterator replaces its entry, and a dead one's id is used again.
_passes: dict[int, _Pass] = {}
_starting = _Starting()


def _describe(loader: Any, origin: _Origin) -> int:
    dataset = loader.dataset
    while isinstance(dataset, Subset):
        dataset = dataset.dataset
    iterable = isinstance(dataset, IterableDataset)
    read = getattr(type(dataset), "__iter__" if iterable else "__getitem__", None)
    inner_size = getattr(loader.batch_sampler, "__dict__", {}).get("batch_size")  # Accelerate's.
    return session.identify(
        native.LOADER,
        workers=loader.num_workers,
        batch_size=loader.batch_size or (inner_size if isinstance(inner_size, int) else None),
        prefetch_factor=loader.prefetch_factor,
        persistent_workers=bool(loader.persistent_workers),
        pin_memory=bool(loader.pin_memory),
        iterable=iterable,
        dataset=type(dataset).__name__,
        site=session.site_id(origin.site),
        dataset_site=session.site_id(sites.definition(read)),
        collate_site=session.site_id(sites.definition(loader.collate_fn)),
    )


class Construct(Probe):
    def before(self, args: Arguments, kwargs: Keywords) -> None:
        session.has_loader = True
        _origins.put(args[0], _Origin(sites.caller()))


class Start(Probe):
    muted_by = mask_of(LOADER_START, FETCH)

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if not session.start():
            return None
        loader = args[0]
        origin = _origins.get(loader)
        if origin is None:  # A copy, or unpickled.
            origin = _Origin(None)
            _origins.put(loader, origin)
        flags = 0 if origin.iterated else native.LOADER_START_NEW_LOADER
        origin.iterated = True
        started = _Pass(_describe(loader, origin), loader)
        _starting.current = started
        if getattr(loader, "_iterator", None) is not None:  # Persistent workers keep theirs.
            _passes[id(loader._iterator)] = started
        begin(LOADER_START, flags, started.loader_id, session.site_id(sites.caller()))
        return started

    def after(self, note: Any, result: Any) -> None:
        _starting.current = None
        for index, worker in enumerate(getattr(result, "_workers", ())):
            native.worker(note.loader_id, index, worker.pid)


class MakeIterator(Probe):
    """Also sees the iterators of loaders that have an `__iter__` of their own."""

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        started = _starting.current
        _starting.current = None
        loader = args[1] if len(args) > 1 else kwargs.get("loader")
        _passes[id(args[0])] = started or _Pass(0, loader)


def _note_request(iterator: Any, indices: Any) -> None:
    """The sampler's count of a batch's samples holds for batches of any layout."""
    current = _passes.get(id(iterator))
    if current is not None and current.batches:
        current.requested.append(len(indices) if type(indices) in (list, tuple) else 0)


def _next_batch_is_made(iterator: Any) -> bool:
    """True only if certain.

    Each worker is kept `prefetch_factor` batches ahead and makes them in order, so while the next
    batch is unmade at least that many are.
    """
    queue = getattr(iterator, "_data_queue", None)
    if queue is None:
        return False
    unmade = getattr(iterator, "_tasks_outstanding", 0) - queue.qsize()
    ahead = getattr(iterator, "_send_idx", 0) - getattr(iterator, "_rcvd_idx", 0)
    return bool(unmade == 0 or unmade < ahead // iterator._num_workers)


class Fetch(Probe):
    muted_by = mask_of(FETCH, LOADER_START)

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        if not (session.recording or session.start()):
            return None
        iterator = args[0]
        current = _passes.get(id(iterator)) or _Pass(0, None)
        flags = 0
        if current.has_workers:
            flags = native.FETCH_FROM_WORKERS
            if _next_batch_is_made(iterator):
                flags |= native.FETCH_WAS_READY
            current.read_worker_cpu(getattr(iterator, "_workers", ()))
        begin(FETCH, flags, current.loader_id)
        return current

    def after(self, note: Any, result: Any) -> None:
        if result is RAISED:
            amend(FETCH, native.FETCH_EXHAUSTED, 0)
            return
        size = note.requested.popleft() if note.requested else 0
        if note.iterable or not size:
            # An iterable data set may deliver fewer than were asked for.
            found = leading_dimension(result)
            size = min(size, found) if size and found else size or found
        amend(FETCH, 0, size)


def attach() -> None:
    iterator: Any = torch.utils.data.dataloader._BaseDataLoaderIter
    patch(DataLoader, "__init__", Construct())
    patch(DataLoader, "__iter__", Start())
    patch(iterator, "__init__", MakeIterator())
    iterator._next_index = observe(iterator._next_index, _note_request)
    patch(iterator, "__next__", Fetch())
