"""`top` against nvitop, `serve` and `usage`, on the same eight stand-in GPUs."""

from __future__ import annotations

import contextlib
import fcntl
import os
import pty
import select
import sqlite3
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, STOKER, Command, heading, in_turns, ratio

FAKES = ROOT / "build/release/tests/fakes"
NVITOP = Path(sys.executable).parent / "nvitop"
WATCHED_SECONDS = 30
MONTH_HOURS = 30 * 24


@contextlib.contextmanager
def eight_gpus(folder: Path) -> Iterator[None]:
    os.environ["LD_LIBRARY_PATH"] = f"{FAKES / 'nvml'}:{FAKES / 'driver'}"
    os.environ["FAKE_NVML_SCENARIO"] = str(folder / "scenario")
    os.environ["STOKER_HISTORY"] = str(folder / "history.db")
    holds = "import ctypes, time; ctypes.CDLL('libcuda.so.1'); time.sleep(3600)"
    jobs = [subprocess.Popen([sys.executable, "-c", holds, str(gpu)]) for gpu in range(8)]
    lines = ["driver 595.45", "count 8"]
    for gpu, job in enumerate(jobs):
        values = (
            f"name NVIDIA H100;uuid GPU-{gpu};bus 00000000:0{gpu}:00.0;utilization 97;traffic 40;"
            f"used {2**35};total {2**36};power 600000;limit 700000;celsius 60;sm_clock 1980;"
            f"memory_clock 2619;reasons 0;processes {job.pid} {2**35};graphics ;busy {job.pid} 97"
        )
        lines += [f"{gpu}.{value}" for value in values.split(";")]
    (folder / "scenario").write_text("\n".join(lines) + "\n")
    time.sleep(1)
    try:
        yield
    finally:
        for job in jobs:
            job.kill()


def cpu_seconds(pid: int) -> float:
    stats = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(stat.read_text().split()[0]) for stat in stats) / 1e9


def steady_cost(command: Command) -> tuple[float, float]:
    """Its share of a core after start-up, and its resident bytes, on a terminal of 200 by 50."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    environment = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)

    def drain(seconds: float) -> float:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([ours], [], [], left)[0]:
                os.read(ours, 2**16)
        return cpu_seconds(process.pid)

    before, after = drain(5), drain(WATCHED_SECONDS)
    if process.poll() is not None:
        sys.exit(f"{command} ended early")
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    process.kill()
    process.wait()
    return (after - before) / WATCHED_SECONDS, pages * os.sysconf("SC_PAGESIZE")


def fill_month(history: Path) -> None:
    """Repeats the first row of each roll-up, GPU and job as far back as that roll-up is kept."""
    with sqlite3.connect(history) as database:
        for span, count in ((5, 6 * 720), (60, 14 * 1440), (3600, MONTH_HOURS)):
            first = "SELECT * FROM tallies WHERE span = ?1 AND at = "
            first += "(SELECT min(at) FROM tallies WHERE span = ?1)"
            rows = database.execute(first, [span]).fetchall()
            older = (
                (span, row[1] - span * back, *row[2:]) for back in range(1, count) for row in rows
            )
            database.executemany(
                f"INSERT INTO tallies VALUES ({','.join('?' * len(rows[0]))})", older
            )


def write_month_log(log: Path) -> None:
    with log.open("w") as file:
        file.write(
            "timestamp, index, name, utilization.gpu [%], memory.used [MiB], power.draw [W]\n"
        )
        for second in range(0, MONTH_HOURS * 3600, 10):
            stamp = time.strftime("%Y/%m/%d %H:%M:%S.123", time.gmtime(1_780_000_000 + second))
            file.writelines(
                f"{stamp}, {gpu}, NVIDIA H100, {second % 101} %, 19818 MiB, 631.95 W\n"
                for gpu in range(8)
            )


def main() -> None:
    heading("Watching")
    with tempfile.TemporaryDirectory() as name, eight_gpus(Path(name)):
        runs = in_turns([[STOKER, "top", "--once"], [NVITOP, "--once"]], 9)
        if any("H100" not in own[0].stdout for own in runs):
            sys.exit("one of them does not show the stand-in GPUs")
        ours, theirs = ([one.seconds for one in own] for own in runs)
        print(
            f"  top --once: {statistics.median(ours) * 1e3:.1f} ms; "
            f"nvitop takes {ratio(theirs, ours)}"
        )
        live, _ = steady_cost([STOKER, "top"])
        peer, _ = steady_cost([NVITOP, "--monitor", "--interval", "1"])
        print(
            f"  live, once a second: {live:.3%} of a core; "
            f"nvitop takes {peer:.2%}, {peer / live:.0f}x"
        )
        cost, resident = steady_cost([STOKER, "serve", "--listen", "127.0.0.1:0"])
        print(f"  serve: {cost:.3%} of a core and {resident / 1e6:.0f} MB")
        history, log = Path(name, "history.db"), Path(name, "log.csv")
        fill_month(history)
        write_month_log(log)
        for file, own in zip(
            (history, log), in_turns([[STOKER, "usage", history], [STOKER, "usage", log]], 5)
        ):
            seconds = statistics.median(one.seconds for one in own)
            print(
                f"  usage of a month in {file.name} ({file.stat().st_size / 1e6:.0f} MB): "
                f"{seconds:.3f} s, {own[0].peak_bytes / 1e6:.0f} MB"
            )


if __name__ == "__main__":
    main()
