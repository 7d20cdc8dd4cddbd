"""Small traces of our own, with figures that can be worked out on paper."""

import sqlite3


def slice_of(category, name, ts, dur, tid=1, pid=1, **args):
    args = {key.replace("_", " "): value for key, value in args.items()}
    return dict(ph="X", cat=category, name=name, pid=pid, tid=tid, ts=ts, dur=dur, args=args)


def kineto(steps=3, kernel="gemm", rank=0):
    """Steps of 1,000 us: a fetch of 400, a copy of 100, a kernel of 300 and a collective of 100."""
    events = []
    for step in range(steps):
        at, id = 1_000_000 + 1000 * step, 10 * step
        gpu = dict(tid=7, pid=0, device=0, stream=7)
        shapes = dict(Input_Dims=[[8, 4], [4, 2]], Input_type=["float", "float"])
        memory = {"Total Allocated": 100 * step, "Device Type": 1, "Device Id": 0}
        events += [
            slice_of("user_annotation", f"ProfilerStep#{step}", at, 1000),
            slice_of("python_function", "train.py(3): main", at, 1000),
            slice_of("user_annotation", "enumerate(DataLoader)#_SingleProcess", at, 400),
            slice_of("cuda_runtime", "cudaMemcpyAsync", at + 400, 10, correlation=id + 1),
            slice_of(
                "gpu_memcpy", "Memcpy HtoD", at + 410, 100, correlation=id + 1, bytes=64, **gpu
            ),
            slice_of("cpu_op", "aten::mm", at + 490, 30, **shapes),
            slice_of("cuda_runtime", "cudaLaunchKernel", at + 500, 10, correlation=id + 2),
            slice_of("kernel", kernel, at + 510, 300, correlation=id + 2, grid=[2, 1, 1], **gpu),
            slice_of("cpu_op", "MmBackward0", at + 600, 50, tid=2),
            slice_of("cuda_runtime", "cudaLaunchKernel", at + 610, 10, tid=2, correlation=id + 3),
            slice_of("kernel", "ncclKernel_AllReduce", at + 810, 100, correlation=id + 3, **gpu),
            slice_of("user_annotation", "Optimizer.step#SGD.step", at + 900, 50),
            dict(ph="i", name="[memory]", pid=1, tid=1, ts=at + 500, args=memory),
        ]
    return {
        "distributedInfo": {"rank": rank},
        "deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3"}],
        "baseTimeNanoseconds": 1_700_000_000_000_000_000,
        "traceEvents": events,
    }


def tensorflow():
    """Two steps of 100 us, each a copy of 10 and a kernel of 50. Names follow the events."""
    events = []
    for step in range(2):
        at, id = 100 * step + 5, str(step + 1)
        copy = {"memcpy_details": "kind_src:pinned kind_dst:device size:4096 dest:0 async:1"}
        kernel = {"correlation_id": id, "kernel_details": "regs:32 grid:4,1,1 block:128,1,1"}
        for pid, tid, name, ts, dur, args in [
            (701, 1, f"train {step}", at, 100, {"step_num": str(step)}),
            (701, 1, "fusion", at + 10, 5, {"correlation_id": id}),
            (1, 15, "MemcpyH2D", at, 10, copy),
            (1, 14, "fusion", at + 20, 50, kernel),
            (1, 99, "drawn from the streams", at, 90, {}),
        ]:
            events.append(dict(ph="X", pid=pid, tid=tid, name=name, ts=ts, dur=dur, args=args))
    for pid, name in [(1, "/device:GPU:0"), (701, "/host:CPU")]:
        events.append(dict(ph="M", pid=pid, name="process_name", args={"name": name}))
    for tid, name in [(14, "Stream #14(Compute)"), (15, "Stream #15(MemcpyH2D)"), (99, "XLA Ops")]:
        events.append(dict(ph="M", pid=1, tid=tid, name="thread_name", args={"name": name}))
    return {"traceEvents": [*events, {}]}


def global_id(pid, tid=0):
    return 1 << 48 | pid << 24 | tid


def nsys(path, ranges=("step 0", "step 1", "step 2"), **more_tables):
    """Two processes with one GPU each and equal correlation ids. For each range, of 1 ms, each
    launches a kernel of 400 us. The memory kinds are numbered as no real version numbers them."""
    pids = [(20, 0), (10, 1)]
    turns = [(pid, gpu, i, 1_000_000 * (i + 1)) for pid, gpu in pids for i in range(len(ranges))]
    work = "start, end, globalPid, deviceId"
    tables = {
        "StringIds(id, value)": [(1, "gemm"), (2, "cudaLaunchKernel_v7000"), (3, "read")],
        "ENUM_CUDA_MEM_KIND(id, name, label)": [(5, "", "Pageable"), (0, "", "Device")],
        "TARGET_INFO_GPU(id, name)": [(4, "NVIDIA L4"), (1, "NVIDIA L40S")],
        "TARGET_INFO_CUDA_DEVICE(gpuId, cudaId, pid)": [(4, 0, 20)],
        f"CUPTI_ACTIVITY_KIND_KERNEL({work}, streamId, correlationId, shortName)": [
            (at + 100_000, at + 500_000, global_id(pid), gpu, 7, i + 1, 1)
            for pid, gpu, i, at in turns
        ],
        "CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId)": [
            (at + pid * 1000, at + 90_000, global_id(pid, pid), i + 1, 2) for pid, _, i, at in turns
        ],
        "NVTX_EVENTS(start, end, globalTid, eventType, text)": [
            (at, at + 1_000_000, global_id(pid, pid), 59, ranges[i]) for pid, _, i, at in turns
        ],
        f"CUPTI_ACTIVITY_KIND_MEMCPY({work}, bytes, copyKind, srcKind, dstKind)": [
            (1_000_000, 1_100_000, global_id(20), 0, 1_000_000, 1, 5, 0)
        ],
        "OSRT_API(start, end, globalTid, nameId)": [(5, 2005, global_id(30, 31), 3)],
        "TARGET_INFO_GPU_METRICS(typeId, metricId, metricName)": [
            (260, 3, "SMs Active [Throughput %]")
        ],
        "GPU_METRICS(timestamp, typeId, metricId, value)": [(1, 260, 3, 20), (2, 260, 3, 60)],
        **more_tables,
    }
    database = sqlite3.connect(path)
    database.execute("PRAGMA page_size = 512")
    for table in tables:
        database.execute(f"CREATE TABLE {table}")
    for table, rows in tables.items():
        marks = ", ".join("?" * (table.count(",") + 1))
        database.executemany(f"INSERT INTO {table.partition('(')[0]} VALUES ({marks})", rows)
    database.commit()
    database.close()
    return path
