"""Jobs for gpu-check's part on watching and sharing. Each prints one JSON object."""

from __future__ import annotations

import json
import os
import sys
import time
from pathlib import Path

import torch

BLOCK_BYTES = 2**28


def neighbour() -> dict[str, object]:
    """Keeps a GPU busy until the file "stop" is there."""
    matrix = torch.randn(4096, 4096, device="cuda")
    rounds, deadline = 0, time.monotonic() + 240
    while not Path("stop").exists() and time.monotonic() < deadline:
        for _ in range(50):
            matrix @ matrix
        torch.cuda.synchronize()
        rounds += 1
        Path("neighbour.next").write_text(json.dumps({"pid": os.getpid(), "rounds": rounds}))
        Path("neighbour.next").replace("neighbour.json")
    return {"rounds": rounds}


def greedy() -> dict[str, object]:
    blocks = []
    try:
        while True:
            blocks.append(torch.ones(BLOCK_BYTES, dtype=torch.uint8, device="cuda"))
    except RuntimeError as error:
        return {
            "took": len(blocks) * BLOCK_BYTES,
            "share": float(os.environ["STOKER_MEMORY_LIMIT"]),
            "error": str(error)[:200],
        }


if __name__ == "__main__":
    print(json.dumps({"neighbour": neighbour, "greedy": greedy}[sys.argv[1]]()))
