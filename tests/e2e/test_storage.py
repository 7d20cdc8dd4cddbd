"""`stoker storage` and `stoker run --cold`, on this machine's own disk."""

import json
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from data_sets import make_files, need_a_disk, snapshot
from playwright.sync_api import expect
from servers import daemon
from support import JOBS, PYTHON, STOKER, analyze, ids, newcomer, stoker, wait_until

QUICK = ["--time", "0.1s", "--checkpoint", "4MB"]


@pytest.fixture
def data(tmp_path):
    need_a_disk(tmp_path)
    return make_files(tmp_path / "data", 600, 50_000)


def storage(folder, *words, run=stoker):
    done = run("storage", folder, "--json", *QUICK, *words, cwd=Path(folder).parent)
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    # Readings this short often are.
    answer["warnings"] = [one for one in answer["warnings"] if one["id"] != "unsteady"]
    return answer


def test_a_just_written_data_set_is_read_cold_and_warm_five_times_and_left_alone(data):
    before = snapshot(data)
    for _ in range(5):
        answer = storage(data, "--readers", "1,4")
        assert answer["cached_fraction_at_start"] > 0
        assert [one["cached_fraction"] for one in answer["curves"]["cold"]] == [0, 0]
        assert answer["warm"]["cached_fraction"] > 0.95
        assert answer["warnings"] == []
    cold = answer["cold"]
    assert cold["bytes_per_second"] == pytest.approx(50_000 * cold["files_per_second"])
    assert 0 < cold["latency_p50_us"] <= cold["latency_p95_us"] <= cold["latency_p99_us"]
    assert (answer["files"], answer["layout"], answer["order"]) == (600, "files", "shuffled")
    assert answer["fits_in_memory"] is True and answer["predicted"] is None
    assert answer["checkpoint"]["bytes"] == 4_000_000
    assert snapshot(data) == before


def test_it_needs_no_root_and_no_right_to_write():
    with tempfile.TemporaryDirectory() as name, newcomer() as run:
        need_a_disk(name)
        Path(name).chmod(0o755)
        data = make_files(Path(name, "data"), 200, 50_000)
        (data / "class-0/0.bin").chmod(0)
        data.chmod(0o555)
        answer = storage(data, "--readers", "2", run=run)
        data.chmod(0o755)
    assert answer["cold"]["cached_fraction"] < 0.05 < 0.95 < answer["warm"]["cached_fraction"]
    assert ids(answer["warnings"]) == ["unreadable-files", "no-write-test"]
    assert answer["checkpoint"] is None


def test_a_cache_that_cannot_be_dropped_is_named(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        data = make_files(Path(name, "data"), 20, 50_000)
        answer = storage(data, "--readers", "1")
        done = stoker("run", "--cold", data, "--", "sh", "-c", "exit 5", cwd=tmp_path)
    assert answer["cold"]["cached_fraction"] == 1 and ids(answer["warnings"]) == ["not-cold"]
    assert answer["summary"].startswith("From memory")
    assert done.returncode == 5 and done.stderr.count("--cold cannot") == 1


@pytest.mark.parametrize(("order", "block"), [("sequential", 2**20), ("shuffled", 2**17)])
def test_shards_are_read_in_blocks(tmp_path, order, block):
    data = make_files(tmp_path / "data", 2, 20_000_001)
    (data / "loop").symlink_to(".")
    answer = storage(data, "--readers", "3", "--order", order, "--rate", "50MB/s")
    assert (answer["files"], answer["layout"], answer["block_bytes"]) == (2, "shards", block)
    assert answer["predicted"]["needed_bytes_per_second"] == 50e6
    assert "--sample-size" in stoker("storage", data, "--rate", "100").stderr


def test_a_rate_is_met_or_the_device_is_named(data):
    fed = storage(data, "--rate", "10 samples/s", "--gpus", 2)["predicted"]
    assert (fed["limit"], fed["needed_bytes_per_second"]) == ("none", 1e6) and fed["gpus_fed"] >= 2
    answer = storage(data, "--rate", "1TB/s", "--readers", 1)
    assert (answer["predicted"]["limit"], answer["predicted"]["gpus_fed"]) == ("device", 0)
    assert len(answer["curves"]["cold"]) > 1


def test_ingest_ends_with_a_command_that_works(data, tmp_path, page):
    words = [
        "--ingest",
        "--rate",
        10,
        "--readers",
        2,
        "--blocks",
        "128KB,1MB",
        "--limits",
        "30MB/s",
    ]
    answer = storage(data, *words, "-o", tmp_path / "out")
    trials = answer["ingest"]["trials"]
    assert [(one["block_bytes"], one["cost_percent"]) for one in trials] == [(2**17, 0), (2**20, 0)]
    assert max(one["written_bytes_per_second"] for one in trials) <= 30e6
    command = shlex.split(answer["ingest"]["command"].replace("SOURCE", str(data)))
    assert stoker(*command[1:], env={"XDG_STATE_HOME": str(tmp_path)}).returncode == 0
    assert snapshot(Path(command[3])) == snapshot(data)
    page.goto((tmp_path / "out/report.html").as_uri())
    expect(page.locator("h1")).to_have_text(answer["summary"])
    expect(page.locator("svg.plot")).to_have_count(4)


def test_a_writer_that_wrote_nothing_is_not_called_harmless(data, tmp_path):
    words = ["--ingest", "--rate", 10, "--readers", 2, "--blocks", "8MiB", "--limits", "1MB/s"]
    ingest = storage(data, *words, "-o", tmp_path / "out")["ingest"]
    assert [one["written_bytes_per_second"] for one in ingest["trials"]] == [0]
    assert (ingest["best"], ingest["command"]) == (None, None)


def test_ctrl_c_leaves_no_scratch_file_and_gives_what_is_known(data, tmp_path):
    before = snapshot(data)
    words = [
        STOKER,
        "storage",
        data,
        "--json",
        "--ingest",
        "--readers",
        1,
        "--limits",
        "1MB/s,2MB/s",
    ]
    with daemon(*words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as test:
        assert b"writing" in test.stderr.readline()
        test.send_signal(signal.SIGINT)
        answer = json.loads(test.communicate(timeout=60)[0])
    assert test.returncode == 130 and "interrupted" in ids(answer["warnings"])
    assert snapshot(data) == before


@pytest.mark.parametrize("words", [["nowhere"], ["."], [".", "--block", "1"], [".", "--", "true"]])
def test_bad_input_is_refused(tmp_path, words):
    assert stoker("storage", *words, cwd=tmp_path).returncode == 2
    assert list(tmp_path.iterdir()) == []


def disk_reads(done):
    totals = [int(line) for line in done.stdout.split()]
    return [after - before for before, after in zip([0, *totals], totals)]


@pytest.mark.alone
def test_cold_makes_every_epoch_read_the_disk_and_the_report_has_the_verdict(tmp_path, page):
    need_a_disk(tmp_path)
    data = make_files(tmp_path / "data", 1500, 40_960)
    job = ["--", PYTHON, JOBS / "reads_files.py", data, 3, 0.7]
    cold = stoker("run", "-o", tmp_path / "cold", "--cold", data, *job)
    assert min(disk_reads(cold)) > 0.7 * 1500 * 40_960
    assert stoker("run", "--cold", data, "true", cwd=tmp_path).returncode == 0
    first, *later = disk_reads(stoker("run", "-o", tmp_path / "plain", *job))
    assert first >= 1500 * 40_960 > 20 * max(later)
    cold, plain = analyze(tmp_path / "cold"), analyze(tmp_path / "plain")
    assert "cached-epochs" in ids(plain["warnings"]) and "cached-epochs" not in ids(
        cold["warnings"]
    )
    assert min(cold["ranks"][0]["machine"]["disk_read_bytes_by_epoch"]) > 0.4 * 1500 * 40_960
    assert ids(plain["findings"])[0] == "data-wait"

    answer = storage(data, "--like", tmp_path / "plain")
    predicted = answer["predicted"]
    assert predicted["readers"] == 1 and predicted["cores_per_gpu"] > 2
    assert predicted["needed_bytes_per_second"] == pytest.approx(
        40_960 * predicted["samples_per_second_per_gpu"]
    )
    assert stoker("report", tmp_path / "plain").returncode == 0
    page.goto((tmp_path / "plain/report.html").as_uri())
    expect(page.locator("#storage")).to_contain_text(answer["summary"])


def test_ingest_measures_a_real_job_and_ends_it(data, tmp_path):
    job = ["--", PYTHON, JOBS / "reads_files.py", data, 10**6, 0.1]
    answer = storage(
        data,
        "--ingest",
        "--readers",
        1,
        "--blocks",
        "1MiB",
        "--limits",
        "20MB/s",
        "-o",
        tmp_path / "out",
        *job,
    )
    assert answer["ingest"]["load"] == "job" and len(answer["ingest"]["trials"]) == 1
    assert wait_until(lambda: analyze(tmp_path / "out/job")["job"]["signal"]) == signal.SIGTERM
