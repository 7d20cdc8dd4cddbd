"""Makes a long Kineto trace by repeating a real one's events, later each time and with new ids."""

from __future__ import annotations

import gzip
import re
from pathlib import Path

_SHIFTED = re.compile(rb'("ts": ?|"correlation": ?|"[Ee]xternal id": ?|"id": ?|ProfilerStep#)(\d+)')


def repeat(source: Path, target: Path, times: int) -> int:
    """Writes `target`, gzipped, and returns the size of its text."""
    text = gzip.decompress(source.read_bytes())
    start = text.index(b"[", text.index(b'"traceEvents"')) + 1
    end = text.rindex(b"}", 0, text.rindex(b"]")) + 1
    parts = _SHIFTED.split(text[start:end])
    keys, numbers = parts[1::3], [int(number) for number in parts[2::3]]

    def family(key: bytes) -> bytes:
        return key[:3] if key.startswith((b'"ts', b"Pro")) else b"id"

    ranges: dict[bytes, list[int]] = {}
    for key, number in zip(keys, numbers):
        ranges.setdefault(family(key), []).append(number)
    strides = {name: max(values) - min(values) + 1 for name, values in ranges.items()}
    shifts = [strides[family(key)] for key in keys]

    with gzip.open(target, "wb", compresslevel=6) as out:
        size = out.write(text[:start])
        for turn in range(times):
            parts[2::3] = [
                b"%d" % (number + turn * shift) for number, shift in zip(numbers, shifts)
            ]
            size += out.write((b"," if turn else b"") + b"".join(parts))
        return size + out.write(text[end:])
