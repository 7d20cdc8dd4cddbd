"""The public workloads, each with one known bottleneck or none."""

import re
import shlex
from pathlib import Path

import pytest
from support import (
    SHARED,
    analyze,
    assert_ledgers_add_up,
    execute,
    ids,
    needs_shared,
    record,
    shared_json,
)

WORKLOADS = shared_json("workloads/answers.json").get("workloads", {})
# The text of the line that each finding has to name.
LINES = {
    "data-wait": "DataLoader(",
    "worker-restart": "DataLoader(",
    "checkpoint": "torch.save(",
    "gc-pause": "gc.collect()",
    "small-batch": "DataLoader(",
    "straggler": "DataLoader(",
    "host-work": "describe(parameter",
}
# Those in which a hook could move the loss: by shuffling, restarting workers, or ranks.
ALSO_RUN_BARE = {"fashion_cnn.py", "short_epochs.py", "straggler_ddp.py"}
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def loss_in(done):
    assert done.returncode == 0, done.stderr
    return re.search(r"loss=(\S+)", done.stdout)[1]


@pytest.mark.alone
@needs_shared
@pytest.mark.parametrize("name", WORKLOADS)
def test_counts_loss_and_first_finding(tmp_path, name):
    if name == "fashion_cnn.py" and not FASHION_MNIST.is_dir():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    known = WORKLOADS[name]
    command = ["env", *shlex.split(known["command"])]
    done, answer = record(tmp_path / "run", *command, cwd=SHARED / "workloads")

    loss = loss_in(done)
    if name in ALSO_RUN_BARE:
        assert loss == loss_in(execute(*command, cwd=SHARED / "workloads"))
    assert {rank["steps"]["count"] for rank in answer["ranks"]} == {known["steps"]}
    assert sum(rank["steps"]["samples"] for rank in answer["ranks"]) == known["samples"]
    assert_ledgers_add_up(answer)
    if known["top_finding"] is None:
        assert all(f["predicted"] and f["predicted"]["speedup"] <= 1.05 for f in answer["findings"])
    else:
        assert ids(answer["findings"])[:1] == [known["top_finding"]]
    if name == "slow_reads.py":
        (larger,) = analyze(tmp_path / "run", "--what-if", "batch=1000")["what_if"]
        assert larger["predicted"]["speedup"] == pytest.approx(1, abs=0.05)
        assert "The loader is the bottleneck" in larger["why"] and larger["memory"]["fits"]
    if name == "straggler_ddp.py":
        assert answer["findings"][0]["ranks"] == [known["straggler_rank"]]
        assert not {"data-wait", "exposed-communication"} & set(ids(answer["findings"]))
    if known["top_finding"] in LINES:
        where = answer["findings"][0]["where"][0]
        line = Path(where["file"]).read_text().splitlines()[where["line"] - 1]
        assert LINES[known["top_finding"]] in line
    if name == "fashion_cnn.py":
        slowest = answer["findings"][0]["where"][1]
        assert "torch." in Path(slowest["file"]).read_text().splitlines()[slowest["line"] - 1]


@pytest.mark.alone
@needs_shared
def test_the_slow_lines_of_a_data_set_are_named_in_workers_too(tmp_path):
    if not FASHION_MNIST.is_dir():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    path = SHARED / "workloads/fashion_cnn.py"
    _, answer = record(tmp_path / "run", "python", path, "--fixed")
    slowest = next(row for row in answer["views"]["lines"] if row["phase"] == "workers")
    assert (slowest["file"], slowest["function"]) == (str(path), "FashionMNIST.__getitem__")
