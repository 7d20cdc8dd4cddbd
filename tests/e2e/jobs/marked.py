"""marked.py STEPS [GPU_SECONDS]: a loop without PyTorch. A step loads for 4 ms, then computes."""

import os
import sys
import time

import stoker

gpu_seconds = float(sys.argv[2]) if len(sys.argv) > 2 else 0
if gpu_seconds:
    import fake_gpu

    fake_gpu.init()


def load():
    time.sleep(0.004)


@stoker.range("forward")
def compute():
    if gpu_seconds:
        fake_gpu.launch("gemm", gpu_seconds)
    else:
        time.sleep(0.001)


for step in range(int(sys.argv[1])):
    with stoker.range("data"):
        load()
    compute()
    if gpu_seconds:
        fake_gpu.synchronize()
    stoker.metric("loss", 1 / (step + 1))
    stoker.step(samples=8)
    if "STEP_LOG" in os.environ:
        print(time.monotonic(), flush=True)
