"""Times checkpoint saves."""

from __future__ import annotations

import os
import sys
from typing import Any

import torch

from . import imports, native, sites
from .native import CHECKPOINT, FETCH
from .probe import Arguments, Keywords, Probe, mask_of
from .session import session
from .wrapper_importlib_bootstrap import patch


def _size_of(path: Any) -> int:
    try:
        return os.path.getsize(path) if isinstance(path, (str, os.PathLike)) else 0
    except (OSError, ValueError):
        return 0


class Save(Probe):
    """A call that takes what to save and then where. A data set that caches is loading data."""

    opens = mask_of(CHECKPOINT)
    muted_by = mask_of(CHECKPOINT, FETCH)

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        # Pickling a tensor, for whatever purpose, saves its storage through `torch.save`.
        if not session.recording or (args and torch.is_storage(args[0])):
            return None
        path = args[1] if len(args) > 1 else kwargs.get("f", kwargs.get("filename"))
        site = session.site_id(sites.caller())
        native.begin(CHECKPOINT)
        return path, site

    def after(self, note: Any, result: Any) -> None:
        path, site = note
        native.end(CHECKPOINT, 0, 0, site, _size_of(path))


def _patch_when_imported(module: str, name: str) -> None:
    imports.after_import(module, lambda: patch(sys.modules[module], name, Save()))


def attach() -> None:
    # One object under both names, or `torch.save` could no longer be pickled.
    patch(torch.serialization, "save", Save())
    torch.save = torch.serialization.save
    _patch_when_imported("safetensors.torch", "save_file")
    _patch_when_imported("torch.distributed.checkpoint.state_dict_saver", "save")
