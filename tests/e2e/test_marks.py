"""stoker.range, stoker.step and stoker.metric."""

from support import JOBS, PYTHON, execute, line_of, metrics_of, record, script, steps_of


def test_a_loop_without_pytorch_is_explained_by_its_marks(tmp_path):
    path = JOBS / "marked.py"
    _, answer = record(tmp_path / "run", PYTHON, path, 100)
    (rank,) = answer["ranks"]
    assert (steps_of(answer), rank["steps"]["found_by"]) == ([(100, 800)], "declared")
    time = rank["host_time"]
    assert time["data_us"] >= 400_000 and time["forward_us"] >= 100_000
    assert time["backward_us"] is None and time["gc_us"] is None
    loss = metrics_of(answer)["host", "loss"]
    assert (loss["count"], loss["max"], loss["min"]) == (100, 1, 0.01)
    finding = answer["findings"][0]
    assert finding["id"] == "data-wait" and "DataLoader" not in finding["fix"]
    assert line_of(path, "sleep(0.004)") in [site["line"] for site in finding["where"]]


def test_outside_stoker_run_they_load_nothing_and_wrap_nothing():
    program = (
        "import sys, stoker; from stoker import *; f = lambda: 0\n"
        "with stoker.range('a'): stoker.step('junk'); stoker.metric('b', None)\n"
        "print(stoker.range('a')(f) is f, 'ctypes' in sys.modules, range(1))"
    )
    assert execute(PYTHON, "-c", program).stdout == "True False range(0, 1)\n"


def test_bad_values_warn_once_and_the_job_goes_on(tmp_path):
    program = (
        "import stoker\n"
        "for value in ('text', None, float('inf'), 2):\n"
        "    stoker.metric('a\\0\\udc80', value); stoker.step(value)\n"
        "print('done')"
    )
    done, answer = record(tmp_path / "run", PYTHON, "-c", program)
    assert (done.stdout, done.stderr.count("stoker: warning:")) == ("done\n", 1)
    assert steps_of(answer) == [(4, 2)]


def test_with_pytorch_they_overrule_the_count_and_do_not_disturb_the_compiler(tmp_path):
    path = script(
        tmp_path,
        """
        import stoker, torch
        from torch._dynamo.utils import counters
        model = torch.nn.Linear(4, 1)

        @torch.compile(backend="aot_eager", fullgraph=True)
        def loss_of(x):
            with stoker.range("compiled"):
                return model(x).sum()

        for step in range(12):
            with stoker.range("forward"):
                loss = loss_of(torch.ones(2, 4))
            loss.backward()
            stoker.metric("loss", loss)
            if step % 3 == 2:
                stoker.step(samples=torch.tensor(100))
        print(dict(counters["stats"]), dict(counters["frames"]))
    """,
    )
    done, answer = record(tmp_path / "run", PYTHON, path)
    assert (done.returncode, done.stdout) == (0, execute(PYTHON, path).stdout)
    assert "warning" not in done.stderr.lower().replace("warning: step", "")
    assert steps_of(answer) == [(4, 400)] and answer["ranks"][0]["host_time"]["evaluation_us"] == 0
    assert [(row["name"], row["count"]) for row in answer["views"]["ranges"]] == [("forward", 12)]
    assert metrics_of(answer)["host", "loss"]["count"] == 12
