"""The part of stoker that runs in the job's interpreter, whether or not stoker is installed there.

Until the job imports PyTorch it only waits, and imports nothing that start-up has not loaded.
"""

from __future__ import annotations

import os

from . import imports


def _leave_marker(folder: str, name: str) -> None:
    """Lets the summary say how far the hooks got in a job that recorded nothing."""
    try:
        os.close(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT, 0o666))
    except OSError:
        return  # The recorder warns about the folder if it has something to write.


def _change() -> None:
    """Before the recorder's hooks, which so see the job as it has been changed."""
    try:
        if recipe := os.environ.get("STOKER_CHANGES"):
            from . import changes

            changes.apply(recipe)
    except Exception as error:
        message = f"stoker: warning: cannot apply the recipe ({error!r}). The job goes on.\n"
        os.write(2, message.encode(errors="replace"))


def install(folder: str) -> None:
    """From the moment that this process has imported PyTorch, changes it and records it."""
    if not folder:
        return imports.after_import("torch", _change)
    if "STOKER_TRIAL" in os.environ:
        from . import trackers

        trackers.attach()

    def attach() -> None:
        _change()
        _leave_marker(folder, "saw-torch")
        try:
            from .attach import attach_to_torch

            attach_to_torch()
        except Exception as error:
            if not os.path.exists(os.path.join(folder, "failed")):
                _leave_marker(folder, "failed")
                message = f"stoker: warning: cannot record ({error!r}). The job goes on.\n"
                os.write(2, message.encode(errors="replace"))

    _leave_marker(folder, "saw-python")
    return imports.after_import("torch", attach)
