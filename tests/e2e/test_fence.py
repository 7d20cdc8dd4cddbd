"""A job with a share of a GPU is held to it, however it asks the driver for memory."""

import textwrap

import pytest
from machines import GIB, Machine
from support import PYTHON, built, script

# With a share of 4 GiB, of which each process sets 0.5 aside for its context.
PRELUDE = """
    import ctypes, os, subprocess, sys
    from ctypes import byref, c_size_t, c_uint64, c_void_p
    cuda = ctypes.CDLL("libcuda.so.1")
    def size(gib): return c_size_t(int(gib * 2**30))
    def take(gib, function=None, *more):
        key = c_uint64()
        status = (function or cuda.cuMemAlloc_v2)(byref(key), size(gib), *more)
        assert status in (0, 2), status
        return None if status else key
"""
CASES = {
    "plain": """
        first = take(3)
        assert first and not take(1) and not take(1, cuda.cuMemAllocManaged, 1) and not take(2**33)
        free, total = c_size_t(), c_size_t()
        cuda.cuMemGetInfo_v2(byref(free), byref(total))
        assert (free.value, total.value) == (2**29, 2**32)
        cuda.cuMemFree_v2(first)
        assert take(3.5)
    """,
    "as the runtime finds it": """
        look_up = cuda.cuGetProcAddress_v2
        for name in (b"cuGetProcAddress", b"cuMemAlloc"):
            address = c_void_p()
            look_up(name, byref(address), 13000, c_uint64(0), None)
            look_up = ctypes.CFUNCTYPE(ctypes.c_int)(address.value)
            look_up.argtypes = None
        assert take(3, look_up) and not take(1, look_up)
    """,
    "mapped": """
        on_gpu = (ctypes.c_int * 16)(1, 0, 1)
        handle = take(3, cuda.cuMemCreate, on_gpu, c_uint64(0))
        cuda.cuMemMap(c_uint64(2**50), size(3), size(0), handle, c_uint64(0))
        cuda.cuMemRelease(handle)
        assert not take(1)
        cuda.cuMemUnmap(c_uint64(2**50), size(3))
        assert take(3)
    """,
    "pooled": """
        block = take(3, cuda.cuMemAllocAsync, None)
        assert not take(1, cuda.cuMemAllocAsync, None)
        cuda.cuMemFreeAsync(block, None)
        assert subprocess.run([sys.executable, "prelude.py", "1"]).returncode == 1
        assert take(3)
        reserved = c_uint64(1)
        cuda.cuMemPoolGetAttribute(None, 5, byref(reserved))
        assert reserved.value == 0
    """,
    "of several processes": """
        assert take(1)
        others = [subprocess.run([sys.executable, "prelude.py", gib]).returncode for gib in "322"]
        assert others == [1, 0, 0]
        assert take(2.5)
    """,
}


@pytest.mark.parametrize("case", CASES)
def test_memory_past_the_share_is_refused(tmp_path, case):
    machine = Machine(tmp_path)
    machine.set(0, total=16 * GIB)
    script(tmp_path, PRELUDE + "    os._exit(not take(int(sys.argv[1])))", "prelude.py")
    job = script(tmp_path, textwrap.dedent(PRELUDE) + textwrap.dedent(CASES[case]))
    done = machine.stoker("submit", "--gpus", 0.25, "--", PYTHON, job)
    assert done.returncode == 0, done.stderr
    assert "of its share of 4295 MB" in done.stderr
    assert machine.stoker("submit", "--", PYTHON, "prelude.py", 99).returncode == 0


def test_nvidias_own_driver_hands_out_our_functions_and_the_runtime_still_works(tmp_path):
    machine = Machine(tmp_path)
    driver, runtime = (
        str(next(built("cuda-13").rglob(name))) for name in ("libcuda.so.1", "libcudart.so.13")
    )
    job = script(
        tmp_path,
        f"""
        import ctypes
        from ctypes import byref, c_uint64, c_void_p
        cuda, ours = ctypes.CDLL({driver!r}), ctypes.CDLL(None)
        status = ctypes.CDLL({runtime!r}).cudaMalloc(byref(c_void_p()), c_uint64(1))
        def found(name, flags=0):
            address = c_void_p()
            cuda.cuGetProcAddress_v2(name.encode(), byref(address), 13000, c_uint64(flags), None)
            return address.value
        def own(name): return ctypes.cast(getattr(ours, name, None), c_void_p).value
        print(status, found("cuMemAlloc") == own("cuMemAlloc_v2"),
              found("cuMemCreate") == own("cuMemCreate"),
              found("cuMemAllocAsync", 2) == own("cuMemAllocAsync_ptsz"), found("cuInit") is None)
        """,
    )
    whole, part = (
        machine.stoker("submit", "--gpus", ask, PYTHON, job).stdout.split() for ask in (1, 0.5)
    )
    assert whole[1:] == ["False"] * 4
    assert part == [whole[0], "True", "True", "True", "False"]
