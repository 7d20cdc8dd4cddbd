"""The stand-in GPU of tests/fakes/gpu.h, for jobs."""

import ctypes
import os

library = ctypes.CDLL(os.path.join(os.environ["FAKES"], "libcupti.so.13"))
library.fake_cupti_is_free.restype = ctypes.c_bool
init = library.fake_init
synchronize = library.fake_synchronize


def launch(name, seconds):
    library.fake_launch(name.encode(), ctypes.c_int64(int(seconds * 1e9)))


def call(name):
    library.fake_call(name.encode())
