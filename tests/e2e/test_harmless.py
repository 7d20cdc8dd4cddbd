"""A recorded job does what a bare one does."""

import re
import resource
import shutil

import pytest
from support import BIN, JOBS, PYTHON, analyze, execute, ids, record, script, steps_of, stoker


def assert_same_as_bare(tmp_path, *command, **options):
    bare = execute(*command, **options)
    done, answer = record(tmp_path / "run", *command, **options)
    assert done.stdout == bare.stdout
    assert done.returncode == bare.returncode
    ours, theirs = (re.sub(r"(?m)^W\d{4} \S+ \d+", "TIME PID", run.stderr) for run in (done, bare))
    assert ours[: len(theirs) + 1] == theirs + "\n"
    return bare, answer


def test_random_streams_warnings_and_traceback(tmp_path):
    path = script(
        tmp_path,
        """
        import logging, pickle, random, sys, warnings
        import numpy, torch

        class Model(torch.nn.Linear):
            def forward(self, x):
                warnings.warn("names the caller", stacklevel=4)
                logging.warning("so does this", stacklevel=4)
                return super().forward(torch.nn.functional.dropout(x))

        logging.basicConfig(format="%(filename)s:%(lineno)d %(message)s")
        random.seed(1), numpy.random.seed(1), torch.manual_seed(1)
        model = torch.nn.Sequential(Model(4, 4))
        for x in torch.utils.data.DataLoader(torch.randn(8, 4), batch_size=4, shuffle=True):
            model[0](x).sum().backward()
        print(random.random(), numpy.random.rand(), torch.rand(1), model[0].weight.grad)
        print(sys.path, sys.argv, sorted(vars(model)))
        print(pickle.loads(pickle.dumps(torch.save)) is torch.save)
        model(torch.randn(2, 5))
    """,
    )
    bare, answer = assert_same_as_bare(tmp_path, PYTHON, path)
    assert bare.returncode == 1
    assert "names the caller" in bare.stderr and "Traceback" in bare.stderr
    assert steps_of(answer) == [(2, 8)]


def test_the_jobs_own_profile_is_intact_and_gives_the_same_steps(tmp_path):
    path = script(
        tmp_path,
        """
        import inspect, json, torch
        model = torch.nn.Sequential(torch.nn.Linear(4, 1))
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        with torch.profiler.profile(with_stack=True, with_modules=True) as profiler:
            for x in torch.utils.data.DataLoader(torch.ones(6, 4), batch_size=2):
                model(x).sum().backward()
                optimizer.step()
                torch.save(obj=model, f="model.pt")
        profiler.export_chrome_trace("trace.json")
        names = [event["name"] for event in json.load(open("trace.json"))["traceEvents"]]
        print(sorted(name for name in names if name.startswith(("aten::", "nn.Module"))))
        print(inspect.getfullargspec(torch.save).args)
    """,
    )
    bare = execute(PYTHON, path, cwd=tmp_path)
    done, answer = record(tmp_path / "run", PYTHON, path, cwd=tmp_path)
    assert "nn.Module: Linear_0" in bare.stdout
    assert (done.returncode, done.stdout) == (0, bare.stdout)
    assert steps_of(answer) == [(3, 6)]
    (traced,) = analyze(tmp_path / "trace.json")["ranks"]
    assert traced["steps"]["count"] == 3 and traced["host_time"]["checkpoint_us"] > 0


def test_compile_sees_no_difference(tmp_path):
    modes = ["model", "broken", "in-place", "loss", "step"]
    bare, answer = assert_same_as_bare(tmp_path, PYTHON, JOBS / "compiled.py", *modes)
    assert bare.returncode == 0, bare.stderr
    assert steps_of(answer) == [(4 * len(modes), 32 * len(modes))]


def test_saved_model_is_the_same_and_loads_without_stoker(tmp_path):
    path = script(
        tmp_path,
        """
        import hashlib, pathlib, torch
        torch.manual_seed(0)
        model = torch.nn.Linear(4, 4)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        loader = torch.utils.data.DataLoader([torch.ones(4)] * 4, batch_size=2)
        for x in loader:
            model(x).sum().backward()
            optimizer.step()
        torch.save([model, optimizer, loader], "all.pt", _use_new_zipfile_serialization=True)
        torch.jit.save(torch.jit.trace(model, x), "traced.pt")
        print(hashlib.sha256(pathlib.Path("all.pt").read_bytes()).hexdigest())
    """,
    )
    assert_same_as_bare(tmp_path, PYTHON, path, cwd=tmp_path)
    load = (
        "import torch; print(torch.load('all.pt', weights_only=False)[0], "
        "torch.jit.load('traced.pt')(torch.ones(4)).shape)"
    )
    loaded = execute(PYTHON, "-I", "-c", load, cwd=tmp_path)
    assert loaded.stdout == "Linear(in_features=4, out_features=4, bias=True) torch.Size([4])\n"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_leave_no_files_and_repeat_no_events(tmp_path, method):
    path = script(
        tmp_path,
        f"""
        import glob, torch, warnings
        warnings.simplefilter("ignore")  # Of more workers than cores, in no fixed order.

        class Data(torch.utils.data.Dataset):
            def __len__(self): return 16
            def __getitem__(self, i):
                threads = [open(path).read() for path in glob.glob("/proc/self/task/*/comm")]
                assert not torch.cuda.is_initialized() and "stoker" not in "".join(threads)
                return torch.nn.Tanh()(torch.rand(4))

        if __name__ == "__main__":
            torch.manual_seed(0)
            model = torch.nn.Linear(4, 1)
            torch.multiprocessing.set_start_method("{method}")
            for x in torch.utils.data.DataLoader(Data(), 2, num_workers=4):
                model(x).sum().backward()
            print(model.weight.grad)
    """,
    )
    _, answer = assert_same_as_bare(tmp_path, PYTHON, path)
    assert steps_of(answer) == [(8, 16)]
    assert len(list((tmp_path / "run").glob("*.events"))) == 1


def test_children_forked_while_the_writer_is_busy_all_exit(tmp_path):
    path = script(
        tmp_path,
        """
        import os, sys, torch
        torch.set_num_threads(1)
        model = torch.nn.Linear(4, 1)
        for _ in range(200):
            model(torch.ones(2, 4)).sum().backward()
            child = os.fork()
            if child == 0:
                os._exit(7)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    """,
    )
    done, answer = record(tmp_path / "run", PYTHON, path)
    assert done.returncode == 0, done.stderr
    assert steps_of(answer) == [(200, 400)]


def test_exceptions_from_signal_handlers_always_reach_the_job(tmp_path):
    path = script(
        tmp_path,
        """
        import gc, signal, torch

        class Preempted(Exception): pass
        def handler(number, frame): raise Preempted

        signal.signal(signal.SIGALRM, handler)
        model, x = torch.nn.Identity(), torch.ones(2)
        for attempt in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.0005)
                for _ in range(1_000_000):
                    model(x)
                    gc.collect(0)
                print("lost")
            except Preempted:
                pass
    """,
    )
    done, answer = record(tmp_path / "run", PYTHON, path)
    assert (done.returncode, done.stdout) == (0, "")
    assert "recording-stopped" not in ids(answer["warnings"])


def test_a_failing_hook_warns_once_and_training_goes_on(tmp_path):
    path = script(
        tmp_path,
        """
        import sys, torch
        model = torch.nn.Linear(4, 1)
        for step in range(6):
            if step == 3:
                sys.modules["stoker_hooks.model"].plain_size = None
            model(torch.ones(2, 4)).sum().backward()
        print("done")
    """,
    )
    done, answer = record(tmp_path / "run", PYTHON, path)
    assert (done.returncode, done.stdout) == (0, "done\n")
    assert done.stderr.count("stoker: warning:") == 1
    assert steps_of(answer) == [(3, 6)]
    assert not answer["source"]["complete"]


def test_a_full_disk_warns_once_and_leaves_a_recording_that_opens(tmp_path):
    # To a writer, a limit on file size is a full disk, and it needs no root.
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    command = [PYTHON, JOBS / "plain.py", 600, 0.004]
    done, answer = record(tmp_path / "run", *command, preexec_fn=limit)
    assert done.returncode == 0
    assert done.stdout.splitlines()[-1].startswith("loss=")
    assert done.stderr.count("stoker: warning:") == 1
    assert 0 < answer["ranks"][0]["steps"]["count"] < 600
    assert not answer["source"]["complete"]


def test_a_folder_that_cannot_be_made_does_not_stop_the_job():
    done = stoker("run", "-o", "/proc/no/such/place", "--", "sh", "-c", "echo ran; exit 3")
    assert (done.returncode, done.stdout) == (3, "ran\n")
    assert done.stderr.count("\n") == 1 and "runs unrecorded" in done.stderr


def test_the_users_sitecustomize_and_pythonpath_still_work(tmp_path):
    script(tmp_path, "import builtins; builtins.mine = 'ran'", "own/sitecustomize.py")
    show = "import sitecustomize, sys; print(mine, sitecustomize.__file__, sys.path)"
    bare, _ = assert_same_as_bare(
        tmp_path, PYTHON, "-c", show, env={"PYTHONPATH": str(tmp_path / "own")}
    )
    assert bare.stdout.startswith("ran ")


def test_arguments_and_stdin_arrive_untouched(tmp_path):
    words = ["--json", "-o", "", "a b", "[1,2]", "--", "--help", "é"]
    show = "import sys; print(sys.argv[1:], sys.stdin.read())"
    bare, _ = assert_same_as_bare(tmp_path, PYTHON, "-c", show, *words, input="typed")
    assert bare.stdout == f"{words} typed\n"


def test_ignored_signals_the_mask_and_open_files_are_inherited(tmp_path):
    show = "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd"
    nohup = shutil.which("nohup")
    bare = execute(nohup, "sh", "-c", show)
    done = execute(nohup, BIN / "stoker", "run", "-o", tmp_path / "run", "--", "sh", "-c", show)
    assert "SigIgn" in bare.stdout
    assert done.stdout == bare.stdout
