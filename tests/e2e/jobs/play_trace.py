"""play_trace.py TRACE: plays a Kineto trace through the stand-in CUPTI and through NVTX."""

import ctypes
import gzip
import json
import re
import sys
import threading
from collections import defaultdict
from decimal import Decimal

import fake_gpu

DIRECTIONS = ["", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"]
MEMORIES = ["Unknown", "Pageable", "Pinned", "Device"]
START_NS = 10**9

gpu = fake_gpu.library
set_time = ctypes.CDLL(None).fake_set_time
set_time.argtypes = [ctypes.c_int64]
with gzip.open(sys.argv[1]) as file:
    events = [e for e in json.load(file, parse_float=Decimal)["traceEvents"] if e["ph"] == "X"]
first = min(event["ts"] for event in events)


def times(event):
    begin = START_NS + round((event["ts"] - first) * 1000)
    return begin, begin + round(event["dur"] * 1000)


def described(event, stream):
    args = event["args"]
    return (ctypes.c_int64 * 5)(*times(event), args.get("device", 0), stream, args["correlation"])


def play_thread(own):
    for event in own:
        if event["cat"] in ("cuda_runtime", "cuda_driver"):
            gpu.fake_play_call(event["name"].encode(), described(event, threading.get_native_id()))
            continue
        begin, end = times(event)
        set_time(begin)
        gpu.fake_push(
            (event["name"] + ", seq = 1, op_id = 2" * (event["cat"] == "cpu_op")).encode()
        )
        set_time(end)
        gpu.fake_pop()


set_time(START_NS)
fake_gpu.init()
set_time(0)
threads = defaultdict(list)
for event in events:
    args = event.get("args", {})
    if event["cat"] in ("cuda_runtime", "cuda_driver", "cpu_op", "user_annotation"):
        threads[event["tid"]].append(event)
    elif event["cat"] == "kernel":
        shape = (ctypes.c_int32 * 7)(*args["grid"], *args["block"], args["registers per thread"])
        gpu.fake_play_kernel(event["name"].encode(), described(event, args["stream"]), shape)
    elif event["cat"] == "gpu_memset":
        memory = MEMORIES.index(event["name"][len("Memset (") : -1])
        gpu.fake_play_set(described(event, args["stream"]), ctypes.c_int64(args["bytes"]), memory)
    elif event["cat"] == "gpu_memcpy":
        direction, *ends = re.match(r"Memcpy (\w+) \((\w+) -> (\w+)\)", event["name"]).groups()
        kinds = DIRECTIONS.index(direction), *map(MEMORIES.index, ends)
        gpu.fake_play_copy(described(event, args["stream"]), ctypes.c_int64(args["bytes"]), *kinds)
for own in threads.values():
    thread = threading.Thread(target=play_thread, args=(own,))
    thread.start()
    thread.join()
