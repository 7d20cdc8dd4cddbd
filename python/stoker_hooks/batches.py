"""Counts the samples in a batch without running any of the job's code."""

from __future__ import annotations

from collections import UserDict
from itertools import islice
from typing import Any

import torch
from torch import Tensor
from torch._C import _has_torch_function_unary

# Bounds on the search, since a batch can be any structure.
_MAX_DEPTH = 4
_MAX_ITEMS = 16


def _members(value: Any) -> Any:
    if isinstance(value, (tuple, list)):
        return value
    if isinstance(value, UserDict):  # What Hugging Face's tokenizers return.
        value = value.data
    if isinstance(value, dict):
        return dict.values(value)
    if hasattr(type(value), "__dataclass_fields__"):
        return getattr(value, "__dict__", {}).values()
    return ()


def plain_size(value: Any) -> int:
    """The leading dimension of a tensor that nothing overrides, quickly; else zero."""
    if type(value) is not Tensor or _has_torch_function_unary(value) or value.is_nested:
        return 0
    shape = value.shape
    return shape[0] if shape else 0


def leading_dimension(value: Any, depth: int = _MAX_DEPTH) -> int:
    """That of the first tensor in `value` that has one, or zero."""
    if isinstance(value, Tensor):
        with torch._C.DisableTorchFunction():
            size = value.size(0) if value.dim() else 0
        return size if type(size) is int else 0
    if depth:
        for member in islice(_members(value), _MAX_ITEMS):
            size = leading_dimension(member, depth - 1)
            if size:
                return size
    return 0
