"""Cold reads against fio, and staging against cp and rsync, on the disk that holds build/."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from measure import ROOT, STOKER, Run, heading, ratio, run

ROUNDS = 3
READ_ROUNDS = 11


def make_files(folder: Path, count: int, size: int) -> Path:
    block = os.urandom(min(size, 2**24))
    for number in range(count):
        path = folder / f"{number // 1000}" / f"{number}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for _ in range(size // len(block)):
                file.write(block)
    os.sync()
    return folder


def drop(folder: Path) -> None:
    for path in folder.rglob("*.bin"):
        descriptor = os.open(path, os.O_RDONLY)
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        os.close(descriptor)


def against_fio(title: str, data: Path, ours: list[str], theirs: str) -> None:
    """Four readers, each with files of its own."""
    files = sorted(data.rglob("*.bin"))
    jobs = data.parent / "jobs.fio"
    text = "[global]\nthread\ninvalidate=0\nfadvise_hint=0\n"
    text += f"group_reporting\nruntime=2\n{theirs}\n"
    for reader in range(4):
        text += f"[reader{reader}]\n" + "".join(f"filename={file}\n" for file in files[reader::4])
    jobs.write_text(text)
    rates: list[list[float]] = [[], []]
    for _ in range(READ_ROUNDS):
        words = [str(data), "--json", "--readers", "4", "--time", "2s", "--checkpoint", "0", *ours]
        results = data.parent / "results"
        answer = json.loads(run([STOKER, "storage", *words, "-o", results]).stdout)
        shutil.rmtree(results)
        rates[0].append(answer["cold"]["bytes_per_second"])
        drop(data)
        peer = run(
            ["fio", "--readonly", "--output-format=json", "--alloc-size=262144", jobs]
        ).stdout
        rates[1].append(json.loads(peer[peer.index("{") :])["jobs"][0]["read"]["bw_bytes"])
    print(f"  {title}: {statistics.median(rates[0]) / 1e6:.0f} MB/s, {ratio(*rates)} fio's")


def copied(data: Path, command: str) -> Run:
    """From a cold source, until the copy is on the disk."""
    copy = Path(tempfile.mkdtemp(dir=data.parent), "copy")
    drop(data)
    result = run(["sh", "-c", f"{command} && sync", "-", data, copy])
    # Small ones stay: ext4 is slow to make files for a while after many were deleted.
    for file in copy.rglob("*.bin"):
        if file.stat().st_size > 2**20:
            file.unlink()
    os.sync()
    return result


def against_copiers(title: str, data: Path) -> None:
    commands = [f'{STOKER} stage "$1" "$2"', 'cp -r "$1" "$2"', 'rsync -a "$1/" "$2"']
    runs: list[list[Run]] = [[], [], []]
    for turn in range(ROUNDS):
        for index in (0, 1, 2) if turn % 2 else (2, 1, 0):
            runs[index].append(copied(data, commands[index]))
    ours, cp, rsync = ([one.seconds for one in own] for own in runs)
    print(
        f"  {title}: {statistics.median(ours):.2f} s and {runs[0][0].peak_bytes / 1e6:.0f} MB; "
        f"cp -r takes {ratio(cp, ours)} that, rsync -a {ratio(rsync, ours)}"
    )
    size = sum(file.stat().st_size for file in data.rglob("*.bin"))
    limit = size / max(10, 3 * statistics.median(ours))
    seconds = copied(data, f"{commands[0]} --limit {limit:.0f}").seconds
    print(f"    at --limit {limit / 1e6:.0f}MB/s: {size / seconds / limit - 1:+.1%}, start to sync")


def main() -> None:
    heading("Storage")
    if not shutil.which("fio") or not shutil.which("rsync"):
        print("  skipped: it needs Debian's fio and rsync")
        return
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as name:
        os.environ["XDG_STATE_HOME"] = name
        images = make_files(Path(name, "images"), 8000, 2**17)
        shards = make_files(Path(name, "shards"), 4, 2**28)
        whole = "rw=read\nbs=128k\nopenfiles=1\nfile_service_type=sequential"
        against_fio("8,000 files of 128 KiB", images, ["--order", "sequential"], whole)
        against_fio("4 shards of 256 MiB, in order", shards, [], "rw=read\nbs=1M")
        # By default fio replaces a block drawn twice by the next unread, which wakes read-ahead.
        shuffled = "rw=randread\nbs=128k\nrandom_generator=lfsr"
        against_fio("The same, shuffled", shards, ["--order", "shuffled"], shuffled)
        against_copiers("Staging those shards", shards)
        against_copiers("100,000 files of 8 KiB", make_files(Path(name, "small"), 100_000, 2**13))


if __name__ == "__main__":
    main()
