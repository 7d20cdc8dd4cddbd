"""Real traces against their reference figures."""

import gzip

import pytest
from support import SHARED, analyze, assert_ledgers_add_up, ids, needs_shared, shared_json

pytestmark = needs_shared
TRACES = SHARED / "traces"
FACTS = shared_json("traces/facts.json")


def kineto(name):
    return analyze(TRACES / f"kineto/{name}.json.gz")


@pytest.mark.parametrize("name", [name for name in FACTS if name.startswith("kineto")])
def test_reference_figures(name):
    facts, answer = FACTS[name], analyze(TRACES / name)
    assert answer["source"] == {"format": name.split("/")[0], "complete": True}
    for kind in ("kernels", "copies", "memsets"):
        assert sum(rank["counts"][kind] for rank in answer["ranks"]) == facts[kind]
    assert {rank["steps"]["markers"] for rank in answer["ranks"]} == {facts["profiler_steps"]}
    if facts["profiler_steps"]:
        assert {rank["steps"]["count"] for rank in answer["ranks"]} == {facts["profiler_steps"]}

    gpus = {str(gpu["index"]): gpu for rank in answer["ranks"] for gpu in rank["gpus"]}
    assert gpus.keys() == facts["devices"].keys()
    for index, times in facts["devices"].items():
        gpu = {**gpus[index], "busy_us": gpus[index]["span_us"] - gpus[index]["idle_us"]}
        assert {key: gpu[key] for key in times} == pytest.approx(times, abs=0.002)
    assert sum(row["count"] for row in answer["views"]["kernels"]) == facts["kernels"]
    assert_ledgers_add_up(answer)


def test_a_folder_of_ranks_equals_its_files():
    folder = TRACES / "kineto/dlrm-8xv100"
    together = analyze(folder)["ranks"]
    assert [rank["rank"] for rank in together] == list(range(8))
    assert together == [analyze(folder / f"rank{rank}.json.gz")["ranks"][0] for rank in range(8)]


def test_a_plain_file_equals_the_gzipped_one(tmp_path):
    packed = TRACES / "kineto/a100-ddp-rank0of2-nccl-args.json.gz"
    plain = tmp_path / "misnamed.gz"
    plain.write_bytes(gzip.decompress(packed.read_bytes()))
    expected = analyze(packed)
    expected["ranks"][0]["file"] = str(plain)
    assert analyze(plain) == expected


@pytest.mark.parametrize(
    ("name", "findings"),
    [
        ("resnet50-v100-workers0", ["data-wait"]),
        ("resnet50-2020-workers0", ["data-wait"]),
        ("resnet-2080ti-dataloader-bound", ["data-wait"]),
        ("h100-owlv2-dataloader", ["data-wait"]),
        ("resnet50-v100-workers4", []),
        ("resnet50-2020-workers4", []),
        ("v100-compute-bound", []),
        ("mtia-inference", []),
    ],
)
def test_findings(name, findings):
    assert ids(kineto(name)["findings"]) == findings


def test_the_loaders_time_and_line():
    answer = kineto("resnet50-v100-workers0")
    assert answer["ranks"][0]["host_time"]["data_us"] == pytest.approx(416_000, rel=0.005)
    assert answer["ranks"][0]["steps"]["mean_us"] == pytest.approx(174_900, rel=0.001)
    assert answer["findings"][0]["where"][0]["file"] == "resnet50_profiler_api.py"


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("resnet-2080ti-dataloader-bound", 30),
        ("resnet50-2021-no-steps", 6),
        ("mi300-resnet18-train", 5),
    ],
)
def test_steps_without_markers(name, count):
    steps = kineto(name)["ranks"][0]["steps"]
    assert (steps["count"], steps["found_by"]) == (count, "optimizer")


def test_a_host_that_runs_ahead_does_not_shorten_steps():
    assert kineto("v100-compute-bound")["ranks"][0]["steps"]["mean_us"] == pytest.approx(
        96_000, rel=0.01
    )


def test_gaps_before_work_that_was_launched_in_time_are_not_the_hosts():
    answer = kineto("a100-rank0of16-cuda-graphs")
    gpu = answer["ranks"][0]["gpus"][0]
    causes = gpu["idle_by_cause_us"]
    assert causes["unknown"] + causes["dependency"] > 0.95 * gpu["idle_us"]
    assert "unexplained-idle" in ids(answer["warnings"])
