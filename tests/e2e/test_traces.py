"""Real traces against their reference figures."""

import gzip
import json

import pytest
from support import SHARED, analyze, assert_ledgers_add_up, ids, needs_shared, shared_json

pytestmark = needs_shared
TRACES = SHARED / "traces"
FACTS = shared_json("traces/facts.json")


def kineto(name):
    return analyze(TRACES / f"kineto/{name}.json.gz")


@pytest.mark.parametrize("name", FACTS)
def test_reference_figures(name):
    facts, answer = FACTS[name], analyze(TRACES / name)
    assert answer["source"] == {"format": name.split("/")[0], "complete": True}
    for kind in ("kernels", "copies", "memsets"):
        assert sum(rank["counts"][kind] for rank in answer["ranks"]) == facts[kind]
    assert {rank["steps"]["markers"] for rank in answer["ranks"]} == {facts["profiler_steps"]}
    if facts["profiler_steps"]:
        assert {rank["steps"]["count"] for rank in answer["ranks"]} == {facts["profiler_steps"]}

    if answer["replay"]:
        replay = answer["replay"]
        assert replay["replayed_us"] == pytest.approx(replay["measured_us"], rel=0.07)
    for predicted in filter(None, (finding["predicted"] for finding in answer["findings"])):
        assert predicted["low"] <= predicted["speedup"] <= predicted["high"]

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
        ("kineto/resnet50-v100-workers0.json.gz", ["data-wait", "launch-bound"]),
        ("kineto/resnet50-v100-workers4.json.gz", ["launch-bound", "pageable-copy"]),
        ("kineto/resnet50-2020-workers0.json.gz", ["launch-bound", "data-wait"]),
        ("kineto/resnet-2080ti-dataloader-bound.json.gz", ["data-wait"]),
        ("kineto/h100-owlv2-dataloader.json.gz", ["data-wait"]),
        ("kineto/h100-bert-small-launch-bound.json.gz", ["launch-bound"]),
        ("kineto/b200-eager-inference.json.gz", ["launch-bound"]),
        ("kineto/h100-qwen-forward.json.gz", ["unfused-ops"]),
        ("kineto/v100-compute-bound.json.gz", ["fp32-math"]),
        (
            "kineto/a100-rank3of8-syncs.json.gz",
            ["exposed-communication", "blocking-sync", "launch-bound"],
        ),
        ("kineto/a100-rank0of16-cuda-graphs.json.gz", ["exposed-communication"]),
        ("kineto/two-of-128-ranks", ["exposed-communication"]),
        ("kineto/a100-alexnet-cuda-sync.json.gz", []),
        ("kineto/mtia-inference.json.gz", []),
        ("nsys/a100-saxpy-pageable-2022.sqlite.zst", ["pageable-copy", "low-occupancy"]),
        ("nsys/titan-nvtx-only.sqlite.zst", []),
    ],
)
def test_findings(name, findings):
    assert ids(analyze(TRACES / name)["findings"]) == findings


@pytest.mark.parametrize(
    ("name", "rank"), [("dlrm-8xv100", 7), ("rocm-four-ranks-merged-straggler.json.gz", 3)]
)
def test_the_straggler_is_named_and_its_wait_is_not_also_communication(name, rank):
    findings = {f["id"]: f for f in analyze(TRACES / "kineto" / name)["findings"]}
    assert rank in findings["straggler"]["ranks"] and len(findings["straggler"]["ranks"]) <= 2
    assert "exposed-communication" not in findings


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


@pytest.mark.parametrize(
    ("name", "count", "found_by"),
    [
        ("nsys/titan-nvtx-only.sqlite.zst", 304, "ranges"),
        ("nsys/a100-saxpy-pageable-2022.sqlite.zst", 5, "ranges"),
        ("jax/mi300-conv-8gpu.trace.json.gz", 5, "kernel-pattern"),
        ("jax/rocm-attention-grad.trace.json.gz", 5, "kernel-pattern"),
        # What repeats in these is a model's layers, or an inner loop.
        ("nsys/two-gpu-train-before.sqlite.zst", 0, "none"),
        ("nsys/h100-two-gpu-copies.sqlite.zst", 0, "none"),
        ("kineto/b200-eager-inference.json.gz", 0, "none"),
        ("kineto/rocm-vllm-graph-replay.json.gz", 0, "none"),
        ("kineto/a100-alexnet-cuda-sync.json.gz", 0, "none"),
        ("kineto/mtia-inference.json.gz", 0, "none"),
    ],
)
def test_steps_without_a_training_loop(name, count, found_by):
    steps = analyze(TRACES / name)["ranks"][0]["steps"]
    assert (steps["count"], steps["found_by"]) == (count, found_by)


@pytest.mark.parametrize(
    "name", ["a100-ddp-rank0of2-nccl-args", "resnet50-v100-workers0", "v100-compute-bound"]
)
def test_the_kernels_alone_give_the_markers_steps(tmp_path, name):
    trace = json.loads(gzip.decompress((TRACES / f"kineto/{name}.json.gz").read_bytes()))
    hints = ("cpu_op", "Operator", "user_annotation")
    events = [event for event in trace["traceEvents"] if event.get("cat") not in hints]
    (tmp_path / "bare.json").write_text(json.dumps(events))
    found, marked = (answer["ranks"][0]["steps"] for answer in (analyze(tmp_path), kineto(name)))
    assert (found["found_by"], found["count"]) == ("kernel-pattern", marked["count"])
    assert found["median_us"] == pytest.approx(marked["median_us"], rel=0.02)


def test_the_awaited_rank_comes_first():
    assert kineto("rocm-four-ranks-merged-straggler")["views"]["waits"][0]["rank"] == 3
    waits = analyze(TRACES / "kineto/dlrm-8xv100")["views"]["waits"]
    assert waits[0]["rank"] == 7
    assert analyze(TRACES / "kineto/dlrm-8xv100", "--ranks", 7)["views"]["waits"] == waits[:1]


@pytest.mark.parametrize("percent", [25, 60, 70, 80, 90])
def test_a_real_trace_cut_short_shows_no_more_idle_time_and_only_whole_steps(tmp_path, percent):
    name = "a100-ddp-rank0of2-nccl-args"
    text = gzip.decompress((TRACES / f"kineto/{name}.json.gz").read_bytes())
    (tmp_path / "cut").write_bytes(text[: len(text) * percent // 100])
    answer = analyze(tmp_path / "cut")
    (rank,) = answer["ranks"]
    assert not answer["source"]["complete"]
    if not rank["gpus"]:
        assert "unknown" in answer["verdict"]
        return
    assert rank["gpus"][0]["idle_us"] < kineto(name)["ranks"][0]["gpus"][0]["idle_us"]
    for step in range(rank["steps"]["count"]):
        assert analyze(tmp_path / "cut", "--steps", step)["ranks"][0]["counts"]["kernels"] > 800


@pytest.mark.parametrize(
    "name", ["h100-qwen-forward", "h100-owlv2-dataloader", "mi300-resnet18-train"]
)
def test_no_operator_computes_faster_than_its_gpu_can(name):
    rows = [row for row in kineto(name)["views"]["roofline"] if row["peak_flop_per_second"]]
    assert 0.1 < max(row["flop_per_second"] / row["peak_flop_per_second"] for row in rows) < 0.9
