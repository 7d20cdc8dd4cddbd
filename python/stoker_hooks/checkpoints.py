"""Times checkpoint saves."""

from __future__ import annotations

import os
import posix
import stat
from typing import Any

import torch

from . import native, sites
from .native import CHECKPOINT, FETCH
from .probe import Arguments, Keywords, Probe, mask_of
from .session import session
from .wrapper_importlib_bootstrap import patch, patch_when_imported


def _size_of(path: Any) -> int:
    try:
        # Not `os.stat`, which waits for a save that goes on in the background.
        status = posix.stat(path) if isinstance(path, (str, os.PathLike)) else None
        return status.st_size if status and stat.S_ISREG(status.st_mode) else 0
    except (OSError, ValueError):
        return 0


class Save(Probe):
    """A call that takes what to save and then where. A data set that caches is loading data."""

    muted_by = mask_of(CHECKPOINT, FETCH)

    def before(self, args: Arguments, kwargs: Keywords) -> Any:
        # Pickling a tensor, for whatever purpose, saves its storage through `torch.save`.
        if not session.recording or (args and torch.is_storage(args[0])):
            return None
        path = args[1] if len(args) > 1 else kwargs.get("f", kwargs.get("filename"))
        native.begin(CHECKPOINT, 0, 0, session.site_id(sites.caller()))
        return path

    def after(self, note: Any, result: Any) -> None:
        native.amend(CHECKPOINT, 0, _size_of(note))


_SAVES = {
    "safetensors.torch": ["save_file"],
    "torch.distributed.checkpoint.state_dict_saver": ["save", "async_save"],
    # These gather, convert and write more than their calls of the functions above.
    "lightning.pytorch.trainer.trainer": ["Trainer.save_checkpoint"],
    "pytorch_lightning.trainer.trainer": ["Trainer.save_checkpoint"],
    "transformers.trainer": ["Trainer._save_checkpoint"],
    "accelerate.accelerator": ["Accelerator.save_state"],
}


def attach() -> None:
    # One object under both names, or `torch.save` could no longer be pickled.
    patch(torch.serialization, "save", Save())
    torch.save = torch.serialization.save
    for module, names in _SAVES.items():
        patch_when_imported(module, dict.fromkeys(names, Save()))
