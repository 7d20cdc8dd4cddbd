"""Keeps stoker out of the job's exceptions, and the job's exceptions out of stoker's."""

from __future__ import annotations

import ctypes
import sys
from types import FrameType

from .sites import OUR_FOLDER


def hide_our_frames(error: BaseException) -> None:
    """Call it while handling `error`; a bare `raise` then gives the traceback of a bare run."""
    entry = error.__traceback__
    while entry is not None and entry.tb_frame.f_code.co_filename.startswith(OUR_FOLDER):
        entry = entry.tb_next
    error.__traceback__ = entry
    if sys.version_info < (3, 11):
        # These keep the traceback of the exception being handled apart from the exception.
        parts = [ctypes.py_object(part) for part in (type(error), error, entry)]
        for part in parts:
            ctypes.pythonapi.Py_IncRef(part)  # The call takes these references over.
        ctypes.pythonapi.PyErr_SetExcInfo(*parts)


def from_signal_handler(error: BaseException) -> bool:
    """Whether a handler of the job's raised `error` while our code happened to be running.

    A handler is known by its argument: the frame that it interrupted.
    """
    entry = error.__traceback__
    while entry is not None:
        frame = entry.tb_frame
        if not frame.f_code.co_filename.startswith(OUR_FOLDER):
            for value in frame.f_locals.values():
                values = value if type(value) is tuple else (value,)
                if any(type(item) is FrameType for item in values):
                    return True
        entry = entry.tb_next
    return False
