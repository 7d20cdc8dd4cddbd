"""Finds the random generators that a data set can draw from, and fingerprints their states."""

from __future__ import annotations

import hashlib
import pickle
import random
import sys
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

import torch

# Bounds on the search: a data set may hold millions of objects.
_DEEPEST = 5
_MOST_MEMBERS = 40
_MOST_SEEN = 600


def _is_generator(value: Any) -> bool:
    kind = type(value)
    of_numpy = kind.__module__.startswith("numpy.random") and kind.__name__ in (
        "Generator",
        "RandomState",
    )
    return of_numpy or kind is random.Random or kind is torch.Generator


def _members(value: Any) -> list[Any]:
    if isinstance(value, (ModuleType, type, torch.Tensor)):
        return []
    if isinstance(value, (list, tuple)):
        return list(value[: _MOST_MEMBERS // 4])
    if isinstance(value, dict):
        return list(islice(dict.values(value), _MOST_MEMBERS // 4))
    if isinstance(value, FunctionType):
        return list(filter(_is_generator, list(value.__globals__.values())))
    own = list(islice(getattr(value, "__dict__", {}).values(), _MOST_MEMBERS))
    methods = [vars(type(value)).get(name) for name in ("__getitem__", "__iter__", "__call__")]
    return [*own, *filter(_is_generator, vars(type(value)).values()), *filter(None, methods)]


def reachable_from(*roots: Any) -> list[Any]:
    found: list[Any] = [torch.default_generator, vars(random)["_inst"]]
    if "numpy.random" in sys.modules:
        found.append(sys.modules["numpy.random"].mtrand._rand)
    seen = set(map(id, found))
    level = list(roots)
    for _ in range(_DEEPEST):
        fresh = {id(one): one for one in level[:_MOST_SEEN] if id(one) not in seen}
        seen.update(fresh)
        level = list(fresh.values())
        found += filter(_is_generator, level)
        level = [member for one in level if not _is_generator(one) for member in _members(one)]
    return found


def state_of(generator: Any) -> str:
    if isinstance(generator, torch.Generator):
        state = bytes(generator.get_state().tolist())
    elif isinstance(generator, random.Random):
        state = pickle.dumps(generator.getstate())
    else:
        own = getattr(generator, "get_state", None)
        state = pickle.dumps(own() if own else generator.bit_generator.state)
    return hashlib.blake2b(state, digest_size=8).hexdigest()
