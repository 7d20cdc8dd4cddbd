"""What earlier versions stored still opens whole."""

from support import ROOT, analyze, steps_of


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
