"""What all commands have in common: help, completions, errors and closed pipes."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import ENV, ROOT, STOKER, execute, newcomer, stoker, wait_until, with_small_disk

RECORDING = ROOT / "tests/data/recording-v1"


def completed(*words):
    return stoker("completion", "--", *words).stdout.split()


def test_every_command_has_an_example_made_of_its_own_flags():
    commands = completed("")
    assert {"run", "top", "stage", "completion"} <= set(commands)
    for command in commands:
        (example,) = re.findall(r"^Example: (.*)", stoker(command, "--help").stdout, re.M)
        words = shlex.split(example.partition(" -- ")[0])
        assert words[:2] == ["stoker", command]
        assert {word for word in words if word.startswith("--")} <= set(completed(command, "--"))


def test_help_has_a_usage_line_and_none_of_the_parsers_terms():
    for command in completed(""):
        text = stoker("help", command).stdout
        assert f"Usage: stoker {command} [OPTIONS]" in text
        assert stoker("help", command, "echo", "ran").stdout == text
        assert not re.search(r"TEXT|REQUIRED|Excludes:|Needs:|\.\.\. \.\.\.", text), text


@pytest.mark.parametrize("words", [["tune"], ["sweep", "--batch", 8]], ids=lambda words: words[0])
def test_a_refused_launcher_leaves_nothing(tmp_path, words):
    done = stoker(*words, "--", "docker", "run", "x", cwd=tmp_path)
    assert done.returncode == 2 and done.stderr.startswith("error: a job started by docker")
    assert list(tmp_path.iterdir()) == []


def test_a_folder_of_several_recordings_says_which_was_taken(tmp_path):
    shutil.copytree(RECORDING, tmp_path / "1")
    assert "the latest" not in stoker("analyze", tmp_path).stderr
    shutil.copytree(RECORDING, tmp_path / "2")
    assert "This is the latest, 2." in " ".join(stoker("analyze", tmp_path).stderr.split())


def test_every_command_line_in_the_docs_has_only_flags_that_exist():
    commands, seen = completed(""), 0
    flags = {command: set(completed(command, "--")) for command in commands}
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        pattern = rf"\bstoker ({'|'.join(commands)}) ([^`#|\n]*)"
        for command, rest in re.findall(pattern, page.read_text()):
            used = set(re.findall(r"(?<= )--[a-z-]+", f" {rest} ".partition(" -- ")[0]))
            assert used <= flags[command], (page.name, command, rest)
            seen += len(used)
    assert seen > 25


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["s"], ["sweep", "score", "serve", "submit", "storage", "stage"]),
        (["tune", "--al"], ["--allow"]),
        (["tune", "--allow", ""], ["exact", "numerics", "batch"]),
        (["analyze", "--view", "ker"], ["kernels"]),
        (["explain", "data-w"], ["data-wait"]),
        (["analyze", ""], []),
        (["run", "--", "python", "--"], []),
        (["nonsense", "--"], []),
    ],
)
def test_bash_completes(typed, expected):
    code = """eval "$(stoker completion bash)"; COMP_WORDS=(stoker "$@"); COMP_CWORD=$#
              _stoker stoker; echo "${COMPREPLY[@]}" """
    assert execute("bash", "-c", code, "-", *typed).stdout.split() == expected


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        (["analize", "x"], "Did you mean stoker analyze?"),
        (["reprot"], "Did you mean stoker report?"),
        (["python", "train.py"], "stoker run -- COMMAND"),
        (["analyze", "--veiw=kernels"], "Did you mean --view?"),
        (["tune", "--budgte", "--", "python"], "Did you mean --budget?"),
        (["top", "--frobnicate"], "See: stoker top --help"),
        (["explain", "data-wiat"], "Did you mean data-wait?"),
    ],
)
def test_a_mistyped_word_gets_the_nearest(typed, hint):
    done = stoker(*typed)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: ") and hint in done.stderr


PRINTING = [
    ["analyze", RECORDING],
    ["analyze", RECORDING, "--json"],
    ["compare", RECORDING, RECORDING],
    ["usage", ROOT / "tests/data/history-1.db"],
    ["explain"],
    ["top", "--once"],
    ["--help"],
]


@pytest.mark.parametrize("words", PRINTING, ids=lambda words: words[0])
def test_a_closed_pipe_is_quiet_and_a_full_disk_is_an_error(words):
    reader, writer = os.pipe()
    os.close(reader)
    options = {"stderr": subprocess.PIPE, "text": True, "env": ENV, "timeout": 60}
    closed = subprocess.run([STOKER, *words], stdout=writer, **options)
    assert closed.stderr == stoker(*words).stderr
    os.close(writer)
    with open("/dev/full", "w") as full:
        done = subprocess.run([STOKER, *words], stdout=full, **options)
    assert done.returncode == 2 and "No space left" in done.stderr


WRITING = {
    "report": ["report", RECORDING, "-o", "{}/r.html"],
    "export": ["export", RECORDING, "--to", "sqlite", "-o", "{}/r.db"],
    "compare": ["compare", RECORDING, RECORDING, "-o", "{}/c.html"],
    "stage": ["stage", RECORDING, "{}/copy"],
    "storage": ["storage", RECORDING, "--time", "10ms", "--checkpoint", "0", "-o", "{}/results"],
}


@pytest.mark.parametrize("command", WRITING)
def test_results_go_to_any_path_that_can_be_written_and_else_the_error_names_it(command):
    with newcomer() as run, tempfile.TemporaryDirectory() as name:
        top = Path(name)
        top.chmod(0o755)
        source = shutil.copytree(RECORDING, top / "l'entrée du jour")
        for mode, status in ((0o777, 0), (0o555, 2)):
            folder = top / f"mes résultats {mode}"
            folder.mkdir()
            folder.chmod(mode)
            words = [source if w is RECORDING else w.format(folder) for w in WRITING[command]]
            done = run(*words, env={"XDG_STATE_HOME": str(top / "state")})
            assert done.returncode == status, done.stderr
            assert len(list(folder.iterdir())) == (status == 0)
            assert status == 0 or "mes résultats" in " ".join(done.stderr.split())


@pytest.mark.parametrize(
    "words",
    [
        *(WRITING[command] for command in ("report", "export", "compare")),
        ["tune", "-o", "{}/out", "--", "true"],
        ["sweep", "--batch", "8", "-o", "{}/out", "--", "true"],
        ["doctor"],
    ],
    ids=lambda words: words[0],
)
def test_a_full_disk_is_named(tmp_path, words):
    command = shlex.join([STOKER, *(str(word).format("small") for word in words)])
    steps = f"head -c 65536 /dev/zero > small/other; TMPDIR=small {command}"
    done = with_small_disk(tmp_path, "64k", steps)
    assert done.returncode == 2 and re.search("error: cannot .*small/", done.stderr)
    assert "room" in done.stderr and "fault in stoker" not in done.stderr


def test_a_trial_that_fills_the_disk_says_so(tmp_path):
    steps = f"{STOKER} tune -o small/out -- sh -c 'head -c 2000000 /dev/zero > checkpoint'"
    done = with_small_disk(tmp_path, "1m", steps)
    assert done.returncode == 2 and "no baseline: the disk is full" in done.stderr
    assert not (tmp_path / "checkpoint").exists()


def has_child(pid):
    return execute("sh", "-c", f"grep -qs '^PPid:.{pid}$' /proc/[0-9]*/status").returncode == 0


def test_an_export_that_is_killed_leaves_nothing(tmp_path):
    os.mkfifo(tmp_path / "trace.json")
    words = [STOKER, "export", "trace.json", "--to", "sqlite", "-o", "out.db"]
    with subprocess.Popen(words, cwd=tmp_path) as export:
        try:
            wait_until(lambda: len(os.listdir(tmp_path)) == 2 and has_child(export.pid))
        finally:
            export.kill()
    wait_until(lambda: os.listdir(tmp_path) == ["trace.json"])
