"""`stoker stage` copies whole, loses nothing, and deletes only what it wrote."""

import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import pytest
from data_sets import make_files, need_a_disk, snapshot
from servers import daemon
from support import ENV, PYTHON, STOKER, ids, newcomer, script, stoker, wait_until, with_small_disk


@pytest.fixture(autouse=True)
def own_state(tmp_path, monkeypatch):
    monkeypatch.setitem(ENV, "XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def source(tmp_path):
    folder = make_files(tmp_path / "source", 60, 3000)
    (folder / "shard").write_bytes(random.Random(1).randbytes(9_000_001))
    return folder


def stage(*words, status=0, run=stoker):
    done = run("stage", "--json", *words)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def test_odd_names_links_and_loops_are_copied_and_a_second_run_copies_only_changes(
    source, tmp_path
):
    for name in ("-rf", "a b\nc", "é" * 127, os.fsdecode(b"\xff\xfe"), ".hidden", "$(x)"):
        (source / name).write_text("text")
    (source / "empty").touch(0o755)
    (source / "hollow").mkdir()
    for name, target in {
        "loop": "loop",
        "up": ".",
        "gone": "nowhere",
        "out": "../elsewhere",
    }.items():
        (source / name).symlink_to(target)
    before, copy = snapshot(source), tmp_path / "deep/copy"
    os.mkfifo(source / "pipe")
    answer = stage(source, copy)
    (source / "pipe").unlink()
    assert snapshot(copy) == snapshot(source) == before
    assert (answer["copied_files"], ids(answer["warnings"])) == (
        68,
        ["special-files", "links-lead-out"],
    )
    (source / "-rf").write_text("newer")
    answer = stage(source, copy)
    assert (answer["copied_files"], answer["skipped_files"]) == (1, 67)
    assert snapshot(copy) == snapshot(source)


def test_links_are_followed_on_request(source, tmp_path):
    (tmp_path / "blob").write_text("outside")
    (source / "link").symlink_to("../blob")
    (source / "up").symlink_to(".")
    stage(source, tmp_path / "copy", "--follow-links")
    assert (
        not (tmp_path / "copy/link").is_symlink()
        and (tmp_path / "copy/link").read_text() == "outside"
    )


def test_what_it_did_not_write_is_kept_and_never_written_through(source, tmp_path):
    copy, before = tmp_path / "copy", snapshot(source)
    (copy / "class-1").mkdir(parents=True)
    (copy / "shard").write_text("mine")
    (copy / "notes").write_text("mine")
    (copy / "class-0").symlink_to(source / "class-2")
    shutil.copyfile(source / "class-1/1.bin", copy / "class-1/1.bin")
    answer = stage(source, copy, status=2)
    assert [problem["path"] for problem in answer["problems"]] == ["class-0", "shard"]
    assert answer["skipped_files"] == 1
    assert (copy / "shard").read_text() == (copy / "notes").read_text() == "mine"
    assert snapshot(source) == before


def test_a_destination_inside_the_source_or_around_it_is_refused(source, tmp_path):
    before = snapshot(source)
    (tmp_path / "alias").symlink_to(source)
    for destination in (source, source / "copy", tmp_path / "alias/a/b", tmp_path):
        assert stoker("stage", source, destination).returncode == 2
    assert snapshot(source) == before


def test_verifying_mends_a_copy_that_looks_whole(source, tmp_path):
    stage(source, tmp_path / "copy")
    with (tmp_path / "copy/shard").open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"?")
    shutil.copystat(source / "shard", tmp_path / "copy/shard")
    assert stage(source, tmp_path / "copy")["copied_files"] == 0
    answer = stage(source, tmp_path / "copy", "--verify")
    assert (answer["verified_files"], answer["mended_files"]) == (61, 1)
    assert snapshot(tmp_path / "copy") == snapshot(source)


def test_unreadable_files_are_named_and_the_rest_is_copied():
    with tempfile.TemporaryDirectory() as name, newcomer() as run:
        Path(name).chmod(0o777)
        source = make_files(Path(name, "source"), 14, 10)
        for path in ("class-0", "class-1/1.bin"):
            (source / path).chmod(0)
        answer = stage(source, Path(name, "copy"), status=2, run=run)
        (source / "class-0").chmod(0o755)
    assert answer["problems"] == [
        {"path": path, "cause": "Permission denied"} for path in ("class-0", "class-1/1.bin")
    ]
    assert answer["copied_files"] == 11


def test_a_full_disk_leaves_no_partial_file(source, tmp_path):
    # The second time, another writer takes the room after the copy has begun.
    steps = f"""
        head -c 6000000 /dev/zero > small/other
        {STOKER} stage source small/copy; echo $?
        rm small/other
        {STOKER} stage source small/copy --limit 4MB/s & copying=$!
        until [ -d small/copy/class-0 ]; do sleep 0.01; done
        head -c 8000000 /dev/zero > small/other
        wait $copying; echo $?
        ls -A small/copy
    """
    done = with_small_disk(tmp_path, "12m", steps)
    assert done.stdout.split() == ["2", "2", *(f"class-{number}" for number in range(7))]
    assert "are to be copied" in done.stderr and "No space left" in done.stderr


def test_a_file_that_changes_is_copied_again_or_named(source, tmp_path):
    copy, flags = tmp_path / "copy", ["--limit", "20MB/s", "--block", "256KiB"]
    with daemon(STOKER, "stage", source, copy, *flags) as copying:
        wait_until(lambda: list(copy.glob(".stoker-part-*")) or copying.poll() is not None)
        copying.send_signal(signal.SIGSTOP)
        (source / "shard").write_bytes(b"new" * 3_000_000)
        has_ended = (copy / "shard").exists()
        copying.send_signal(signal.SIGCONT)
        assert copying.wait(60) == 0
    assert has_ended or snapshot(copy) == snapshot(source)
    with daemon("sh", "-c", "while :; do echo >> shard; sleep 0.01; done", cwd=source):
        answer = stage(source, tmp_path / "other", *flags, status=2)
    assert "kept changing" in answer["problems"][0]["cause"]
    assert not (tmp_path / "other/shard").exists()


def test_killed_at_twenty_moments_and_resumed_it_ends_identical(tmp_path):
    source, chance = make_files(tmp_path / "source", 300, 20_000), random.Random(9)
    make_files(source / "shards", 3, 3_000_000)
    expected, interrupted, resumed = snapshot(source), 0, 0
    for turn in range(20):
        copy = tmp_path / f"copy-{turn}"
        with daemon(
            STOKER, "stage", source, copy, "--limit", "60MB/s", "--block", "128KiB"
        ) as copying:
            time.sleep(chance.uniform(0, 0.25))
            copying.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
            interrupted += copying.wait(60) != 0
        named = {path: file for path, file in snapshot(copy).items() if ".stoker-part-" not in path}
        assert named.items() <= expected.items()
        resumed += stage(source, copy, "--block", "128KiB")["resumed_bytes"]
        assert snapshot(copy) == expected
        shutil.rmtree(copy)
    assert interrupted >= 10 and resumed > 0


@pytest.mark.parametrize("limit", ["40MB/s", "40m", "38.147 MiB", "0,04 GB/s"])
def test_a_limit_is_not_passed(source, tmp_path, limit):
    assert stage(source, tmp_path / "copy", "--limit", limit)["bytes_per_second"] <= 40.01e6


def test_the_cache_is_left_as_it_was(source, tmp_path):
    need_a_disk(tmp_path)

    def cached(folder):
        words = ["--json", "--readers", 1, "--time", "0.01s", "--checkpoint", 0]
        return json.loads(stoker("storage", folder, *words, cwd=tmp_path).stdout)[
            "cached_fraction_at_start"
        ]

    stage(source, tmp_path / "first")
    # The kernel keeps a page that happens to be busy.
    assert cached(source) > 0.98 and cached(tmp_path / "first") < 0.02
    stoker("run", "--cold", source, "true", cwd=tmp_path)
    stage(source, tmp_path / "second")
    assert cached(source) < 0.02


def test_a_cache_drops_its_least_recently_used_and_nothing_in_use_or_foreign(tmp_path):
    cache = tmp_path / "cache"
    sets = {name: make_files(tmp_path / name / "train", 10, 100_000, ord(name)) for name in "abcd"}
    make_files(cache / "mine", 3, 1_000_000)

    def put(name, status=0):
        time.sleep(0.02)
        done = stoker("stage", sets[name], cache, "--capacity", "2.5MB")
        assert done.returncode == status, done.stderr
        return Path(done.stdout.strip())

    a, b = put("a"), put("b")
    assert a == cache / "train" and b.name.startswith("train-") and put("a") == a
    (b / "class-0/notes").write_text("mine")
    c = put("c")
    assert list(snapshot(b)) == ["class-0", "class-0/notes"] and len(snapshot(a)) == 17

    holder = [
        STOKER,
        "stage",
        sets["c"],
        cache,
        "--capacity",
        "2.5MB",
        "--",
        "sh",
        "-c",
        "echo $STOKER_DATA; read line",
    ]
    with daemon(*holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        assert job.stdout.readline().decode().strip() == str(c)
        stop = threading.Event()

        def load():
            while not stop.wait(0.1):
                (a / "class-1/1.bin").read_bytes()

        threading.Thread(target=load).start()
        try:
            put("d", status=2)
        finally:
            stop.set()
        put("d")
        job.stdin.close()
    assert snapshot(c) == snapshot(sets["c"]) and len(snapshot(cache / "mine")) == 6
    assert stoker("stage", sets["a"], cache, "--capacity", "0.5MB").returncode == 2


@pytest.mark.alone
def test_it_slows_down_when_a_live_job_begins_to_wait(source, tmp_path):
    job = script(
        tmp_path,
        """
        import os, time, torch
        class Data(torch.utils.data.IterableDataset):
            def __iter__(self):
                while True:
                    if os.path.exists("copy"): time.sleep(0.02)
                    yield torch.ones(1)
        model = torch.nn.Linear(1, 1)
        for batch in torch.utils.data.DataLoader(Data()):
            model(batch).sum().backward()
            time.sleep(0.01)
            print(flush=True)
        """,
    )
    with (source / "shard").open("wb") as file:
        file.truncate(140_000_000)
    words = [STOKER, "run", "-o", tmp_path / "run", "--", PYTHON, job]
    with daemon(*words, cwd=tmp_path, stdout=subprocess.PIPE) as run:
        try:
            for _ in range(200):
                run.stdout.readline()
            answer = stage(
                source, tmp_path / "copy", "--protect", tmp_path / "run", "--limit", "120MB/s"
            )
        finally:
            run.terminate()
            run.wait()
    assert answer["times_slowed"] >= 1 and answer["bytes_per_second"] < 64e6


def test_files_named_like_parts_are_copied_and_kept(source, tmp_path):
    (source / ".stoker-part-abc").write_text("data")
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy/.stoker-part-notes").write_text("mine")
    stage(source, tmp_path / "copy")
    assert (tmp_path / "copy/.stoker-part-abc").read_text() == "data"
    assert (tmp_path / "copy/.stoker-part-notes").read_text() == "mine"


def test_an_edit_within_the_second_and_another_source_s_files_are_kept(tmp_path):
    for name in ("train", "valid"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "labels").write_text(name)
        os.utime(tmp_path / name / "labels", (1e9, 1e9 + 0.25 + (name == "valid")))
    copy = tmp_path / "copy/labels"
    stage(tmp_path / "train", copy.parent)
    stage(tmp_path / "valid", copy.parent, status=2)
    assert copy.read_text() == "train"
    copy.write_text("TRAIN")
    os.utime(copy, (1e9, 1e9 + 0.5))
    stage(tmp_path / "train", copy.parent, "--verify", status=2)
    assert copy.read_text() == "TRAIN"


def test_permissions_and_kinds_follow_the_source_and_what_left_it_is_named(source, tmp_path):
    copy = tmp_path / "copy"
    source.chmod(0o700)
    stage(source, copy)
    (source / "class-1").chmod(0o2770)
    (source / "class-0/0.bin").chmod(0o600)
    (source / "class-0/7.bin").unlink()
    (source / "shard").unlink()
    (source / "shard").mkdir()
    (warning,) = stage(source, copy)["warnings"]
    assert warning["id"] == "left-over" and "1 file " in warning["message"]
    for name in (".", "class-1", "class-0/0.bin", "shard"):
        assert (copy / name).stat().st_mode == (source / name).stat().st_mode


def test_a_cache_keeps_what_the_source_links_to(source, tmp_path):
    first = Path(stage(source, tmp_path / "cache", "--capacity", "10MB")["destination"])
    (tmp_path / "links").mkdir()
    (tmp_path / "links/shard").symlink_to(first / "shard")
    words = [tmp_path / "links", tmp_path / "cache", "--capacity", "10MB", "--follow-links"]
    assert "in use" in stoker("stage", *words).stderr
    assert snapshot(first) == snapshot(source)
