"""The recorder's C interface (src/inject/entry/hooks.h) and the format's numbers."""

from __future__ import annotations

import ctypes
import os
from ctypes import c_char_p, c_double, c_int, c_int64, c_uint32, c_wchar_p, py_object
from typing import Any

FETCH, FORWARD, BACKWARD, OPTIMIZER, COMMUNICATION, CHECKPOINT, GC, LOADER_START = range(8)
COMPILE, DECLARED_STEP = 8, 9
PROCESS, LOADER, SITE = range(3)

FETCH_EXHAUSTED = 1
FETCH_WAS_READY = 2
FETCH_FROM_WORKERS = 4
FORWARD_NO_GRAD = 1
FORWARD_EVAL_MODE = 2
BACKWARD_GRAD_ONLY = 1
LOADER_START_NEW_LOADER = 1
COMPILE_AGAIN = 1

LIBRARY = os.path.join(os.path.dirname(__file__), "libstoker_recorder.so")

# PyDLL keeps the GIL: letting it go would reorder the job's threads.
_library = ctypes.PyDLL(LIBRARY)


def _function(name: str, *arguments: Any, result: Any = None) -> Any:
    function = getattr(_library, "stoker_" + name)
    function.argtypes = arguments
    function.restype = result
    return function


def encode(value: object) -> bytes:
    text = str(int(value) if isinstance(value, bool) else value)
    return text.encode(errors="backslashreplace")


open_file = _function("open")
close_file = _function("close")
fail = _function("fail", c_char_p)
attribute = _function("attribute", c_int, c_uint32, c_char_p, c_char_p)
open_phases, begin, amend, end_since = map(_function("builtin", c_int, result=py_object), range(4))
end = _function("end", c_int)
last_gradient = _function("last_gradient")
gc_callback = _function("gc", c_wchar_p, py_object)
gc_site = _function("gc_site", c_int)
process_cpu_ns = _function("process_cpu_ns", c_int, result=c_int64)
worker_cpu = _function("worker_cpu", c_uint32, c_int64, c_int64)
worker = _function("worker", c_uint32, c_uint32, c_uint32)
sample_stacks = _function("sample_stacks", c_int, c_char_p, c_char_p, c_uint32)
publish_thread = _function("publish_thread")
push = _function("push", c_char_p)
pop = _function("pop")
metric = _function("metric", c_int, c_char_p, c_char_p, c_double)
step_aside = _function("step_aside")
