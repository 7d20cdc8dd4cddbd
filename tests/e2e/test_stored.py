"""What earlier versions stored still opens whole."""

import json
import os

from support import ROOT, analyze, steps_of, stoker


def test_a_recording_of_format_1():
    answer = analyze(ROOT / "tests/data/recording-v1")
    (rank,) = answer["ranks"]
    assert answer["source"] == {"format": "stoker", "complete": True}
    assert steps_of(answer) == [(6, 40)]
    assert rank["host_time"] == {
        "span_us": 512518.062,
        "data_us": 480892.069,
        "forward_us": 8181.09,
        "backward_us": 3671.816,
        "optimizer_us": 3770.341,
        "communication_us": 0.0,
        "checkpoint_us": 7332.391,
        "gc_us": 967.953,
        "evaluation_us": 207.719,
        "other_us": 7494.683,
    }
    assert (rank["host"], rank["loaders"][0]["where"]["line"]) == ("node", 11)


def test_a_recording_of_format_2():
    """With a stand-in GPU, a worker, stacks, the machine, and 40 summed steps added at its end."""
    answer = analyze(ROOT / "tests/data/recording-v2")
    (rank,) = answer["ranks"]
    views = answer["views"]
    assert answer["source"] == {"format": "stoker", "complete": True}
    assert (steps_of(answer), rank["steps"]["summed"]) == ([(64, 64)], 40)
    assert (rank["host_time"]["span_us"], rank["host_time"]["data_us"]) == (
        2626972.054,
        1322494.995,
    )
    assert (rank["windows"], rank["gpus"][0]["compute_us"]) == ({"count": 1, "steps": 20}, 40000)
    assert (rank["machine"]["peak_memory_bytes"], len(views["metrics"])) == (426926080, 42)
    assert [(row["count"], row["line"]) for row in views["blocking"]] == [(19, 16)]
    assert ("workers", 6) in [(row["phase"], row["line"]) for row in views["lines"]]
    assert [(row["name"], row["count"]) for row in views["ranges"]] == [("loss", 24)]


def test_a_recipe_of_format_1_is_applied(tmp_path):
    recipe = ROOT / "tests/data/recipe-v1.toml"
    done = stoker("run", "--apply", recipe, "--", "printenv", "STOKER_CHANGES", cwd=tmp_path)
    assert json.loads(done.stdout) == {"persistent_workers": True, "datasets": ["Records"]}


def test_a_journal_of_format_1_lets_its_file_be_replaced(tmp_path):
    source, cache = tmp_path / "set", tmp_path / "cache"
    source.mkdir()
    (source / "labels").write_text("new labels")
    stoker("stage", source, cache, "--capacity", "1MB")
    journal = cache / ".stoker-cache/set"
    heading = journal.read_text().splitlines()[0]
    assert heading.startswith("stoker staged 1 ")
    journal.write_text(heading + "\n7cd50f56ea846901")  # Of "3 1000000000250000 labels".
    (cache / "set/labels").write_text("old")
    os.utime(cache / "set/labels", (0, 1e9 + 0.25))
    assert stoker("stage", source, cache, "--capacity", "1MB").returncode == 0
    assert (cache / "set/labels").read_text() == "new labels"
