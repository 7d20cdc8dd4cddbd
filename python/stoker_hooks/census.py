"""Counts the work in one backward's graph, from shapes alone.

It tells the cost of a step that a larger batch would spread from the cost that grows with it. No
saved tensor is touched, since unpacking one can run the job's own code.
"""

from __future__ import annotations

import re
from collections import Counter
from math import prod
from typing import Any

# Walking takes about 5 microseconds a node.
_MOST_NODES = 20_000
_VIEWS = re.compile(
    "T|Transpose|Permute|Expand|Select|Slice|Split|Unbind|AsStrided|.*(View|Alias|[Ss]queeze)"
)


def _operand_shape(node: Any, position: int) -> tuple[int, ...] | None:
    """None for an operand that needs no gradient."""
    maker, output = node.next_functions[position]
    return None if maker is None else tuple(maker._input_metadata[output].shape)


def _terms_of_each_result(kind: str, node: Any, result: tuple[int, ...]) -> int:
    """How many products are summed for each element of the result."""
    if kind in ("Mm", "Addmm", "Bmm", "Baddbmm"):
        left, right = _operand_shape(node, -2), _operand_shape(node, -1)
        return right[-2] if right else left[-1] if left else 0
    if kind == "Convolution":
        weight = _operand_shape(node, 1)
        return prod(weight[1:]) if weight else 0
    if "Rnn" in kind:  # Four gates, of the input and of the state.
        return 8 * result[-1]
    return 2 * result[-2] if kind.startswith("ScaledDotProduct") else 0


def _count(roots: Any) -> dict[str, int]:
    sums: Counter[str] = Counter()
    seen = {node for root in roots if (node := getattr(root, "grad_fn", None)) is not None}
    waiting = list(seen)
    while waiting:
        if len(seen) > _MOST_NODES:
            return {}
        node = waiting.pop()
        kind = node.name().partition("Backward")[0]
        result = node._input_metadata[0]
        shape = tuple(result.shape)
        sums["operators"] += 1
        sums["convolutions"] += kind == "Convolution"
        sums["recurrent_layers"] += "Rnn" in kind
        sums["flops"] += 2 * prod(shape) * _terms_of_each_result(kind, node, shape)
        if not _VIEWS.fullmatch(kind):
            key = "parameter_bytes" if kind.endswith("AccumulateGrad") else "activation_bytes"
            sums[key] += prod(shape) * result.dtype.itemsize
        for maker, _ in node.next_functions:
            if maker is not None and maker not in seen:
                seen.add(maker)
                waiting.append(maker)
    return sums


def census_of(roots: Any) -> dict[str, int]:
    """Empty where PyTorch is too old to tell, or a tensor has no plain shape."""
    try:
        return _count(roots if isinstance(roots, (tuple, list)) else [roots])
    except (AttributeError, IndexError, RuntimeError, TypeError):
        return {}
