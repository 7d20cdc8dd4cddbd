"""Input that cannot be read gets one message with the cause and the next action."""

import gzip
import json

import pytest
from support import analyze, ids, stoker

KERNEL = {"ph": "X", "cat": "kernel", "name": "k", "ts": 10, "dur": 5, "args": {"device": 0}}


def assert_refused(done, *words):
    assert (done.returncode, done.stdout) == (2, "")
    cause, next_action = done.stderr.splitlines()
    assert cause.startswith("error: ") and next_action.strip()
    for word in words:
        assert word in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty (0 bytes)"),
        (gzip.compress(b""), "is empty once decompressed"),
        (b"\x1f\x8b not really", "cannot be decompressed"),
        (b'{"traceEvents": []}', "has no events"),
        (b"[]", "has no events"),
        (b'{"traceEvents": [{"ph": "X", "na', "stops before its first event"),
        (b'{"learning_rate": 0.1}', "is not a trace"),
        (b"[2026-01-01] started\n", "is not a trace"),
        (b"\x89PNG\r\n\x1a\n", "is not a trace"),
        (b'[{"ph": "X", "cat": "blink", "name": "Paint", "ts": 1, "dur": 1}]', "is not a trace"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_a_trace(tmp_path, content, cause):
    (tmp_path / "trace.json").write_bytes(content)
    assert_refused(stoker("analyze", "--json", "trace.json", cwd=tmp_path), "trace.json", cause)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["analyze", "missing.json"], "missing.json does not exist"),
        (["analyze", "."], "holds no recording and no trace"),
        (["analyze"], "no recording in ./stoker-runs"),
        (["analyze", "--jsno"], "--jsno"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_wrong_usage(tmp_path, words, cause):
    assert_refused(stoker(*words, cwd=tmp_path), cause)


def test_a_recording_of_a_later_format(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": "stoker-recording", "version": 99}')
    assert_refused(stoker("analyze", tmp_path), "version 99", "Upgrade")


def test_one_bad_rank_does_not_cost_the_others(tmp_path):
    for rank in (0, 2, 10):
        (tmp_path / f"rank{rank}.json").write_text(json.dumps([KERNEL]))
    (tmp_path / "rank1.json").write_text("")
    (tmp_path / "config.json").write_text('{"epochs": 3}')
    (tmp_path / "notes.txt").write_text("slow since Tuesday")
    answer = analyze(tmp_path)
    assert [rank["rank"] for rank in answer["ranks"]] == [0, 2, 10]
    assert ids(answer["warnings"])[:2] == ["not-a-trace", "unreadable-file"]
    assert not answer["source"]["complete"]


def test_names_cannot_steer_the_terminal(tmp_path):
    name = "\x1b]0;owned\x07\x9b2J\u202e"
    (tmp_path / "trace.json").write_text(json.dumps([{**KERNEL, "name": name}]))
    assert "?]0;owned??2J?" in stoker("analyze", tmp_path).stdout
    done = stoker("analyze", "--json", tmp_path)
    assert done.stdout.isascii() and "\x1b" not in done.stdout
    assert json.loads(done.stdout)["views"]["kernels"][0]["name"] == name
