"""Sampled stacks name the user's slow lines."""

import glob
import os
import shutil
import sys
import sysconfig

import pytest
from support import PYTHON, ids, line_of, record, script

SLOW_DATA = """
    import sys, time, torch

    def decode():
        time.sleep(0.012)

    class Data(torch.utils.data.Dataset):
        def __len__(self): return 160
        def __getitem__(self, i):
            decode()
            time.sleep(0.004)
            return torch.ones(4)

    if __name__ == "__main__":
        model = torch.nn.Linear(4, 1)
        options = dict(num_workers=1, multiprocessing_context=sys.argv[1]) if sys.argv[1:] else {}
        for x in torch.utils.data.DataLoader(Data(), 2, **options):
            model(x).sum().backward()
"""


@pytest.mark.parametrize("method", [[], ["fork"], ["spawn"]])
def test_slow_data_names_its_line_wherever_it_is_made(tmp_path, method):
    path = script(tmp_path, SLOW_DATA)
    _, answer = record(tmp_path / "run", PYTHON, path, *method)
    finding = answer["findings"][0]
    assert [(site["function"], site["line"]) for site in finding["where"][1:]] == [
        ("decode", line_of(path, "0.012")),
        ("Data." * (sys.version_info >= (3, 11)) + "__getitem__", line_of(path, "0.004")),
    ]


def other_pythons():
    """One of each version that is installed, since each lays its frames out differently."""
    found = {}
    for minor in range(9, 15):
        paths = glob.glob(os.path.expanduser(f"~/.pyenv/versions/3.{minor}.*/bin/python"))
        paths += glob.glob(f"/usr/bin/python3.{minor}")
        paths += glob.glob(f"{os.environ.get('STOKER_TEST_PYTHONS', '/none')}/python3.{minor}")
        found.update({f"3.{minor}": path for path in paths[:1]})
    return {sysconfig.get_python_version(): PYTHON, **found}


@pytest.mark.parametrize("python", other_pythons().values(), ids=other_pythons())
@pytest.mark.alone
def test_lines_get_their_true_shares_even_where_the_gil_is_never_let_go(tmp_path, python):
    shutil.copy(f"{sysconfig.get_path('purelib')}/stoker/_marks.py", tmp_path / "marks.py")
    padding = "\n" * 300
    path = script(
        tmp_path,
        f"""
        import time, marks

        def größe(clock):
            end = clock() + 0.015{padding}
            while clock() < end: pass  # long
            yield

        class Model:
            def __init__(self):
                end = time.monotonic() + 0.005
                while time.monotonic() < end: pass  # short

        for _ in range(75):
            list(größe(time.monotonic))
            Model()
            marks.step()
    """,
        "模型/train.py",
    )
    _, answer = record(tmp_path / "run", python, path, env={"PYTHONPATH": str(tmp_path)})
    long, short = answer["views"]["lines"][:2]
    assert (long["file"], long["function"], long["line"]) == (
        str(path),
        "größe",
        line_of(path, "# long"),
    )
    assert short["line"] == line_of(path, "# short")
    assert long["called_from"] == f"<module>:{line_of(path, 'list(')}"
    assert long["share_percent"] == pytest.approx(75, abs=15)
    assert answer["warnings"] == []


def test_code_in_an_optimizers_closure_is_not_the_optimizers(tmp_path):
    path = script(
        tmp_path,
        """
        import time, torch
        model = torch.nn.Linear(4, 1)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

        def training_step():  # As Lightning runs it.
            time.sleep(0.02)
            model(torch.ones(2, 4)).sum().backward()

        for _ in range(50):
            optimizer.step(training_step)
    """,
    )
    _, answer = record(tmp_path / "run", PYTHON, path)
    time = answer["ranks"][0]["host_time"]
    assert time["other_us"] > 950_000 > 5 * time["optimizer_us"]
    assert answer["findings"][0]["where"][0]["line"] == line_of(path, "sleep")


def test_time_in_pytorchs_own_python_is_not_the_loops_code(tmp_path):
    path = script(
        tmp_path,
        """
        import torch
        model = torch.nn.Linear(4, 1)
        weights = [torch.nn.Parameter(torch.ones(1)) for _ in range(2000)]
        for weight in weights:
            weight.grad = torch.ones(1)
        for _ in range(60):
            model(torch.ones(2, 4)).sum().backward()
            torch.nn.utils.clip_grad_norm_(weights, 1, foreach=False)
    """,
    )
    _, answer = record(tmp_path / "run", PYTHON, path)
    top = answer["views"]["lines"][0]
    assert (top["phase"], top["file"], top["line"]) == (
        "other",
        str(path),
        line_of(path, "clip_grad"),
    )
    assert "host-work" not in ids(answer["findings"])
