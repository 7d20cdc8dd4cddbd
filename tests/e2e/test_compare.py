import json
import shutil

import pytest
import samples
from playwright.sync_api import expect
from support import PYTHON, ROOT, SHARED, ids, needs_shared, stoker


def run(path, slower=1.0, **options):
    trace = samples.kineto(steps=20, **options)
    for event in trace["traceEvents"]:
        event.update({key: event[key] * slower for key in ("ts", "dur") if key in event})
    path.write_text(json.dumps(trace))
    return path


def compare(*words, **options):
    done = stoker("compare", "--json", *words, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_speedup_and_what_moved(tmp_path):
    answer = compare(run(tmp_path / "a.json", 2), run(tmp_path / "b.json"))
    assert answer["verdict"] == "faster" and 1 < answer["low"] < 2 < answer["high"]
    assert answer["speedup"] == pytest.approx(2)
    moved = {move["name"]: move for move in answer["phases"] + answer["kernels"]}
    assert (moved["data"]["before_us"], moved["data"]["after_us"]) == pytest.approx((800, 400))
    assert moved["gemm"]["change_us"] == pytest.approx(-300)
    assert "data-wait" in [move["name"] for move in answer["findings"]]
    assert "samples-unknown" in ids(answer["warnings"])


def test_one_run_a_side_cannot_tell_a_small_change_and_three_can(tmp_path):
    old = [run(tmp_path / f"a{i}.json", 1 + i / 100) for i in range(3)]
    new = [run(tmp_path / f"b{i}.json", 1.1 + i / 100) for i in range(3)]
    single = compare(old[0], new[0], "--fail-if-slower", "5")
    assert single["verdict"] == "inconclusive" and single["runs_needed"] >= 3
    several = ["--before", *old, "--after", *new]
    assert compare(*several, "--fail-if-slower", "15%")["verdict"] == "slower"
    assert stoker("compare", *several, "--fail-if-slower", "5").returncode == 1
    assert compare("--before", *old, "--after", *old)["verdict"] == "same"


def test_folders_of_recordings_and_the_last_two(tmp_path):
    for name in "abc":
        shutil.copytree(ROOT / "tests/data/recording-v2", tmp_path / "stoker-runs" / name)
    answer = compare("stoker-runs", "stoker-runs/a", cwd=tmp_path)
    assert [len(answer[side]["runs"]) for side in ("before", "after")] == [3, 1]
    assert answer["unit"] == "sample" and answer["speedup"] == pytest.approx(1)
    assert compare(cwd=tmp_path)["before"]["runs"][0]["path"] == "stoker-runs/b"


def test_markdown_and_the_page_keep_names_as_text(page, tmp_path):
    name = "k|`<img src=x>"
    sides = run(tmp_path / "a.json", kernel=name), run(tmp_path / "b.json", 2, kernel=name)
    done = stoker("compare", *sides, "--markdown", "-o", tmp_path / "c.html")
    assert done.stdout.startswith("### Slower: 0.50x")
    assert "| `k\\|'<img src=x>` | 300 us | 600 us | +300 us |" in done.stdout
    page.goto((tmp_path / "c.html").as_uri())
    expect(page.locator("h1")).to_contain_text("100% longer")
    expect(page.locator("#kernels")).to_contain_text(name)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["a"], "two sides"),
        (["a", "b", "--fail-if-slower", "much"], "not a percentage"),
        (["absent", "b"], "absent"),
        ([], "fewer than two"),
    ],
)
def test_wrong_usage_is_named(tmp_path, words, cause):
    done = stoker("compare", *words, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr


@needs_shared
@pytest.mark.alone
def test_a_workloads_fix_is_faster_for_equal_samples(tmp_path):
    for name, more in [("slow", []), ("fixed", ["--fixed"])]:
        job = [PYTHON, SHARED / "workloads/tiny_batches.py", "--scale", "0.5", *more]
        stoker("run", "-o", tmp_path / name, "--", *job, env={"OMP_NUM_THREADS": "1"})
    answer = compare(tmp_path / "slow", tmp_path / "fixed")
    assert answer["after"]["step_us"] > answer["before"]["step_us"]
    assert answer["verdict"] == "faster" and answer["speedup"] > 2
