"""Views and their narrowing, on the command line and from Python."""

import json

import pandas
import pytest
import samples
import stoker as package
from support import ROOT, analyze, stoker


@pytest.fixture
def job(tmp_path):
    for rank in range(3):
        (tmp_path / f"{rank}.json").write_text(json.dumps(samples.kineto(5, rank=rank)))
    return tmp_path


def test_a_view_on_the_screen(job):
    assert stoker("analyze", "--view", "Tensor-Cores,overlap", "--top", "1", job).stdout == (
        "tensor_cores: matrix and attention kernels by their use of tensor cores\n"
        "tensor cores  count    total   share    mean\n"
        "     unknown     15  4.50 ms  100.0%  300 us\n"
        "\n"
        "overlap: communication that computing hides\n"
        "rank  gpu  communication  overlapped  exposed  overlap\n"
        "   0    0         500 us           0   500 us     0.0%\n"
        "2 more rows with --top\n"
    )


def test_steps_and_ranks_narrow_everything(job):
    answer = analyze(job, "--ranks", "0,2", "--steps", "1-2", "--view", "all")
    assert [(rank["rank"], rank["steps"]["count"]) for rank in answer["ranks"]] == [(0, 2), (2, 2)]
    rank = answer["ranks"][0]
    assert (rank["host_time"]["span_us"], rank["gpus"][0]["span_us"]) == (2000, 1500)
    assert rank["counts"] == {"kernels": 4, "copies": 2, "memsets": 0}
    for view in ("kernels", "operators", "ranges", "copies", "launches", "roofline", "collectives"):
        assert {row["count"] for row in answer["views"][view]} == {4}, view
    assert [row["step"] for row in answer["views"]["steps"]] == [1, 2, 1, 2]
    assert answer["views"]["metrics"][0]["max"] == 200


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--ranks", "7"], "It has ranks 0-2"),
        (["--steps", "5-"], "numbered from 0 to 4"),
        (["--steps", "1,3"], "not one range"),
        (["--ranks", "first"], "not a list of ranks"),
        (["--view", "kernals"], "The views are: kernels"),
    ],
)
def test_what_is_not_there_is_named(job, flags, words):
    done = stoker("analyze", job, *flags)
    assert done.returncode == 2 and words in done.stderr


def test_from_python_into_pandas(job):
    result = package.analyze(job, ranks=[0, 1], steps=range(3))
    assert result.source == package.Source("kineto", complete=True)
    assert result.ranks[1].gpus[0].compute_us == 900
    assert result.findings[0].where == [package.Site("train.py", 3, "main")]

    kernels = pandas.DataFrame(result.tables["kernels"]).set_index("name")
    assert kernels.loc["gemm", "total_us"] == 1800
    assert result.tables["gpus"].to_pandas()["idle_data_us"].tolist() == [800, 800]
    assert list(result.tables["os_calls"].to_pandas().columns[:2]) == ["name", "count"]


def test_python_raises_the_commands_message(tmp_path):
    with pytest.raises(package.StokerError, match=r"-missing\.json does not exist"):
        package.analyze("-missing.json")


def test_the_manual_lists_every_view_and_column(job):
    lines = (ROOT / "docs/views.md").read_text().splitlines()
    timing = ["total_us", "share_percent", "mean_us", "median_us", "min_us", "max_us", "stddev_us"]
    for view, columns in analyze(job, "--view", "all")["view_columns"].items():
        (line,) = [line for line in lines if line.startswith(f"| `{view}` ")]
        line = line.replace("*timing*", " ".join(timing))
        assert [column for column in columns if column not in line] == []
