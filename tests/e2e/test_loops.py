"""Steps and samples are right for the ways in which loops are written."""

import pytest
from support import JOBS, PYTHON, assert_ledgers_add_up, record


@pytest.mark.parametrize("group", ["training", "inference"])
def test_steps_samples_and_evaluation(tmp_path, group):
    done, answer = record(tmp_path / "run", PYTHON, JOBS / "loops.py", group)
    loops = [line.split() for line in done.stdout.splitlines()]
    expected = {
        name: ("0", int(steps), int(samples), bool(more))
        for name, _, steps, samples, *more in loops
    }

    assert len(answer["ranks"]) == len(loops) > 1, done.stderr
    found = {
        name: (
            status,
            rank["steps"]["count"],
            rank["steps"]["samples"],
            rank["host_time"]["evaluation_us"] > 0,
        )
        for (name, status, *_), rank in zip(loops, answer["ranks"])
    }
    assert found == expected
    assert answer["source"] == {"format": "stoker", "complete": True}
    assert_ledgers_add_up(answer)
