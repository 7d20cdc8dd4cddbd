"""Settings of the whole process."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable
from typing import Any

import torch

from .support import applied, around, construct_with, settings, took_effect

NAMES = (
    "threads",
    "gc_freeze",
    "expandable_segments",
    "keep_cache",
    "ddp_bucket_mb",
    "tf32",
    "cudnn_benchmark",
)


def _hold_threads() -> None:
    def set_threads(original: Callable[[int], None], _asked: int) -> None:
        applied.pop("threads", None)  # This is the line to edit.
        took_effect("threads")
        original(settings["threads"])

    torch.set_num_threads(settings["threads"])
    around(torch, "set_num_threads", set_threads)


def _freeze_at_first_backward() -> None:
    """By then the model and the data sets have been made."""

    def backward(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if "gc_freeze" not in applied:
            took_effect("gc_freeze")
            gc.freeze()
        return original(*args, **kwargs)

    around(torch.autograd, "_engine_run_backward", backward)


def _expand_segments() -> None:
    newer = "PYTORCH_ALLOC_CONF"
    name = newer if newer in os.environ else "PYTORCH_CUDA_ALLOC_CONF"
    own = [
        part for part in os.environ.get(name, "").split(",") if part and "expandable" not in part
    ]
    os.environ[name] = ",".join([*own, "expandable_segments:True"])


def _set_bucket(arguments: dict[str, Any]) -> None:
    arguments["bucket_cap_mb"] = settings["ddp_bucket_mb"]
    took_effect("ddp_bucket_mb")


def attach() -> None:
    if settings.get("threads"):
        _hold_threads()
    if settings.get("gc_freeze"):
        _freeze_at_first_backward()
    if settings.get("expandable_segments"):
        _expand_segments()
    if settings.get("keep_cache"):
        around(torch.cuda, "empty_cache", lambda _original: took_effect("keep_cache"))
    if settings.get("ddp_bucket_mb"):
        construct_with(torch.nn.parallel.DistributedDataParallel, _set_bucket)
    if settings.get("tf32"):
        torch.backends.cuda.matmul.allow_tf32 = True
        torch.backends.cudnn.allow_tf32 = True
    if settings.get("cudnn_benchmark"):
        torch.backends.cudnn.benchmark = True
    for name in ("threads", "expandable_segments", "tf32", "cudnn_benchmark"):
        if settings.get(name):
            took_effect(name)
