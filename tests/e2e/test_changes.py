"""Each change by itself, through `stoker run --apply`."""

import json

import pytest
from support import JOBS, PYTHON, execute, script, stoker


def apply(tmp_path, changes, *job):
    (tmp_path / "stoker.toml").write_text(f"[changes]\n{changes}\n")
    return stoker("run", "--apply", "stoker.toml", "--", *job, cwd=tmp_path)


def printed(tmp_path, changes, text):
    """What the script, which has torch at hand, passes to `say`."""
    start = "import json, os, torch\nsay = lambda *all: print(json.dumps(all))\n"
    script(tmp_path, text, "body.py")
    (tmp_path / "job.py").write_text(start + (tmp_path / "body.py").read_text())
    done = apply(tmp_path, changes, PYTHON, "job.py")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_persistent_workers_keep_the_shuffle_and_see_the_data_set_change(tmp_path):
    job = [PYTHON, JOBS / "tunable.py", 4, "quick", "has-worker", "curriculum"]
    assert apply(tmp_path, "persistent_workers = true", *job).stdout == execute(*job).stdout != ""


def test_persistent_workers_keep_the_shuffle_of_a_loader_made_from_another(tmp_path):
    text = """
        from torch.utils.data import DataLoader
        torch.manual_seed(0)
        first = DataLoader(range(9), 9, shuffle=True, num_workers=1)
        second = DataLoader(first.dataset, batch_sampler=first.batch_sampler, num_workers=1,
                            persistent_workers=first.persistent_workers)
        say([batch.tolist() for _ in range(3) for batch in second], second.persistent_workers)
    """
    assert printed(tmp_path, "persistent_workers = true", text) == [
        printed(tmp_path, "", text)[0],
        True,
    ]


def test_loaders_get_their_arguments_within_the_scope(tmp_path):
    changes = """workers = 2\nprefetch_factor = 5\npersistent_workers = true\nbatch = 8
        [scope]\ndatasets = ["list", "Stream"]\nbatch_was = 2"""
    text = """
        from torch.utils.data import DataLoader
        class Stream(torch.utils.data.IterableDataset): __iter__ = None
        loaders = [DataLoader(*one) for one in [([0] * 9, 2), ([0], 3), ((0,), 2), (Stream(), 2)]]
        rows = [(one.batch_size, one.num_workers, one.prefetch_factor) for one in loaders]
        say(rows, sum(1 for _ in loaders[0] for _ in loaders[0]))
    """
    rows, nested = printed(tmp_path, changes, text)
    assert rows == [[8, 2, 5], [3, 2, 5], [2, 0, None], [8, 0, None]] and nested == 4


def test_settings_of_the_process(tmp_path):
    changes = "\n".join(
        ["threads = 3", "ddp_bucket_mb = 7"]
        + [f"{name} = true" for name in ("gc_freeze", "tf32", "cudnn_benchmark", "keep_cache")]
        + ["expandable_segments = true"]
    )
    text = """
        import gc
        torch.set_num_threads(9)
        store = torch.distributed.HashStore()
        torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1))
        frozen = gc.get_freeze_count()
        model(torch.ones(2)).backward()
        torch.cuda.memory.is_initialized = torch._C._cuda_emptyCache = lambda: 1 / 0
        torch.cuda.empty_cache()
        say(torch.get_num_threads(), model.bucket_bytes_cap >> 20,
            gc.get_freeze_count() > frozen + 999,
            torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.benchmark,
            os.environ["PYTORCH_CUDA_ALLOC_CONF"])
    """
    assert printed(tmp_path, changes, text) == [3, 7, True, True, True, "expandable_segments:True"]


def test_only_copies_to_the_gpu_stop_blocking(tmp_path):
    text = """
        asked = []
        class Watch(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, function, types, args=(), kwargs=None):
                if function.__name__ not in ("to", "cuda", "cpu"):
                    return function(*args, **(kwargs or {}))
                asked.append((kwargs or {}).get("non_blocking"))
        host, device = torch.ones(2), torch.ones(2, device="meta")
        with Watch():
            host.to("cuda:0"), host.cuda(), host.to(device=torch.device("cuda"))
            host.to("cuda", non_blocking=False), host.to(torch.half), device.to("cpu"), device.cpu()
        say(*asked)
    """
    assert printed(tmp_path, "non_blocking = true", text) == [True] * 3 + [False] + [None] * 3


def test_a_background_save_is_a_snapshot_that_every_reader_waits_for(tmp_path):
    text = """
        import glob, subprocess, threading, time
        class Slow:
            def __deepcopy__(self, memo): return self
            def __reduce__(self):
                time.sleep(0.2)
                return bool, (threading.current_thread() is not threading.main_thread(),)
        state = {"weights": torch.zeros(3), "in_background": Slow()}
        def save(name):
            torch.save(state, name)
            state["weights"] += 1
        save("a.pt"); loaded = torch.load("a.pt", weights_only=False)
        save("b.pt"); exists = os.path.exists("b.pt")
        save("c.pt"); listed = sorted(glob.glob("*.pt"))
        save("d.pt"); child = subprocess.call(["test", "-s", "d.pt"])
        try: save("absent/e.pt")
        except RuntimeError: refused = True
        for _ in range(3): save("last.pt")
        say(loaded["weights"].tolist(), loaded["in_background"], exists, listed, child, refused)
    """
    seen = printed(tmp_path, "background_saves = true", text)
    assert seen == [[0, 0, 0], True, True, ["a.pt", "b.pt", "c.pt"], 0, True]
    check = "import torch; print(torch.load('last.pt', weights_only=False)['weights'][0].item())"
    assert execute(PYTHON, "-c", check, cwd=tmp_path).stdout == "6.0\n"
    assert not list(tmp_path.glob(".stoker*"))


MODEL = """
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Conv2d(2, 2, 3)
        def forward(self, images):
            self.inside = self.layer(images)
            return self.inside
    torch.manual_seed(0)
    model = Model()
    optimizer = torch.optim.Adam(model.parameters())
    result = model(torch.ones(1, 2, 4, 4))
"""


def test_bf16_channels_last_and_a_fused_optimizer(tmp_path):
    changes = "precision = 'BF16'\nchannels_last = true\nfused-optimizer = true"
    text = """
    result.sum().backward(); optimizer.step()
    say(str(model.inside.dtype), str(result.dtype), optimizer.defaults["fused"],
        model.layer.weight.is_contiguous(memory_format=torch.channels_last))
    """
    assert printed(tmp_path, changes, MODEL + text) == [
        "torch.bfloat16",
        "torch.float32",
        True,
        True,
    ]


def test_fp16_keeps_small_gradients_and_skips_an_update_that_overflows(tmp_path):
    text = """
    (result.sum() * 1e-8).backward()
    gradient, before = model.layer.bias.grad[0].item(), model.layer.bias.tolist()
    (model(torch.ones(1, 2, 4, 4)).sum() * 1e3).backward(); optimizer.step()
    say(gradient, model.layer.bias.tolist() == before)
    """
    gradient, skipped = printed(tmp_path, "precision = 'fp16'", MODEL + text)
    assert gradient == pytest.approx(4e-8, rel=0.01) and skipped


def test_fp16_returns_a_closures_loss_and_single_precision_in_a_dataclass(tmp_path):
    text = """
        import dataclasses
        @dataclasses.dataclass(frozen=True)
        class Result: logits: torch.Tensor
        class Model(torch.nn.Linear):
            def forward(self, x): return Result(super().forward(x))
        model = Model(2, 2)
        optimizer = torch.optim.SGD(model.parameters())
        def overflows():
            (loss := model(torch.ones(2)).logits.sum() * 1e3).backward()
            return loss
        say(str(optimizer.step(overflows).dtype))
    """
    assert printed(tmp_path, "precision = 'fp16'", text) == ["torch.float32"]


def test_fp16_leaves_the_gradients_of_a_sharded_model_alone(tmp_path):
    text = """
        import torch.distributed as dist
        from torch.distributed._composable.fsdp import fully_shard
        dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
        model = torch.nn.Linear(2, 2)
        fully_shard(model, mesh=dist.device_mesh.init_device_mesh("cpu", (1,)))
        optimizer = torch.optim.SGD(model.parameters())
        (model(torch.ones(1, 2)).sum() / 128).backward()
        say(model.bias.grad.full_tensor().tolist())
    """
    assert printed(tmp_path, "precision = 'fp16'", text) == [[1 / 128] * 2]


def test_lazy_modules_still_move_when_copies_do_not_block(tmp_path):
    text = "say(torch.nn.LazyLinear(3).to('cpu')(torch.ones(5)).shape)"
    assert printed(tmp_path, "non_blocking = true", text) == [[3]]


def test_the_model_is_compiled_and_what_needs_a_gpu_is_left_out_with_a_warning(tmp_path):
    text = "import torch; torch.compile = lambda call, **how: lambda *a: print(how) or call(*a)\n"
    path = script(
        tmp_path, text + "model = torch.nn.Linear(1, 1); [model(torch.ones(1)) for _ in 'ab']"
    )
    assert apply(tmp_path, "compile = true", PYTHON, path).stdout == "{'mode': None}\n" * 2
    done = apply(tmp_path, "fp8 = true\ncuda_graphs = true\npin_memory = true", PYTHON, path)
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.count("is left out: it needs a GPU") == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "threads = 2\nnum_workers = 4",
            "line 3: there is no change num_workers\n  Did you mean workers?",
        ),
        ("workers = 'four'", "line 2: workers takes a whole number"),
        ("pin_memory = True", "line 2"),
        ("precision = 'half'", "line 2: precision has no such value"),
        ("[scopes]", "line 2: scopes is not a part of a recipe\n  Did you mean scope?"),
    ],
)
def test_a_typo_in_a_recipe_is_named_with_its_line(tmp_path, text, message):
    done = apply(tmp_path, text, "touch", "started")
    assert done.returncode == 2 and message in done.stderr and not (tmp_path / "started").exists()


def test_an_older_pytorch_is_left_unchanged_and_refused_for_trials(tmp_path):
    path = script(
        tmp_path,
        """
        import importlib.util, pathlib, sys, types
        source = pathlib.Path(importlib.util.find_spec("torch").origin).with_name("version.py")
        version = sys.modules["torch.version"] = types.ModuleType("torch.version")
        exec(source.read_text() + "\\n__version__ = '2.1.2'", vars(version))
        import torch
        torch.version = version
        print(torch.get_num_threads())
        """,
    )
    done = apply(tmp_path, "threads = 37", PYTHON, path)
    assert done.stdout == execute(PYTHON, path).stdout != ""
    assert done.stderr.count("needs PyTorch 2.4 or later") == 1
    tuned = stoker("tune", "--", PYTHON, path, cwd=tmp_path)
    assert tuned.returncode == 2 and "needs PyTorch 2.4" in " ".join(tuned.stderr.split())
