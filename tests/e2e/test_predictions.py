"""Findings, the plan, questions and prices, as a user asks for them."""

import json

import pytest
import samples
import stoker as package
from support import PYTHON, ROOT, analyze, ids, record, script, stoker

CONTRACT = """
    data-wait storage-bound worker-restart pageable-copy blocking-sync allocation launch-bound
    small-batch host-work checkpoint evaluation gc-pause cpu-oversubscribed fp32-math fp64-math
    fp8-candidate unfused-ops memory-bound low-occupancy exposed-communication straggler
    data-parallel throttled
"""


@pytest.fixture
def trace(tmp_path):
    path = tmp_path / "trace.json"
    path.write_text(json.dumps(samples.kineto(5, kernel="sgemm")))
    return path


def test_every_finding_is_explained_and_has_a_rule_and_a_test():
    entries = json.loads(stoker("explain", "--json").stdout)["findings"]
    assert ids(entries) == CONTRACT.split()
    for entry in entries:
        assert all(len(entry[part]) > 20 for part in ("cause", "found", "predicted", "fix", "risk"))
        name = entry["id"].replace("-", "_")
        assert f'"{entry["id"]}"' in (ROOT / f"src/diagnose/rules/{name}.cpp").read_text()
        assert (ROOT / f"tests/diagnose/rules/{name}_test.cpp").is_file()
    assert "gc.freeze()" in stoker("explain", "GC_Pause").stdout
    assert stoker("explain", "nothing").returncode == 2


def test_questions_on_the_screen(trace):
    done = stoker("analyze", "--what-if", "kernel=gemm", "--what-if=threads=2", trace)
    assert done.stdout.split("\n\n")[1:] == [
        "What if kernel=gemm\n"
        "   Predicted 1.00x as fast (1.00 to 1.00): 1.00 ms -> 1.00 ms a step\n"
        "   Why       Little changes, as 40% of a step would still go to loading data.",
        "What if threads=2\n"
        "   Unknown   There is no prediction: only a recording of PyTorch shows cores and "
        "threads.\n",
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--what-if", "speed=9"], "workers=8"),
        (["--what-if", "gpu=Z80"], "H100"),
        (["--what-if", "workers=2", "--view", "kernels"], "--json"),
        (["--price", "cheap"], "not a price"),
    ],
)
def test_a_question_that_means_nothing_is_refused(trace, flags, words):
    done = stoker("analyze", trace, *flags)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_small_findings_and_prices_are_there_when_asked_for(trace):
    plain, asked = analyze(trace), analyze(trace, "--all", "--price", "$3600")
    assert "fp32-math" in set(ids(asked["findings"])) - set(ids(plain["findings"]))
    assert plain["hidden_findings"] == len(asked["findings"]) - len(plain["findings"])
    assert plain["cost"] is None and plain["energy"] is None
    assert asked["cost"]["total"] == pytest.approx(0.005)
    assert asked["cost"]["idle"] == pytest.approx(0.002, rel=0.12)


def test_from_python(trace):
    result = package.analyze(trace, what_if="kernel=gemm:0.1", price=2, all_findings=True)
    # 3,000 us of the kernel, with the copy and the collective.
    assert result.what_if[0].predicted.speedup == pytest.approx(1000 / 3200, rel=0.01)
    assert result.what_if[0].predicted.bottleneck == "kernels"
    assert result.json["cost"]["price_per_hour"] == 2
    assert any(finding.predicted for finding in result.findings)


def test_the_first_backwards_graph_is_counted_without_touching_saved_tensors(tmp_path):
    path = script(
        tmp_path,
        """
        import time, torch
        model = torch.nn.Sequential(torch.nn.Linear(50, 1000, bias=False), torch.nn.Tanh())
        optimizer, unpacked = torch.optim.SGD(model.parameters(), lr=0.1), []
        hooks = torch.autograd.graph.saved_tensors_hooks
        for step in range(60):
            with hooks(lambda x: x, lambda x: unpacked.append(1) or x):
                model(torch.ones(8, 50)).sum().backward()
            optimizer.step()
            time.sleep(0.01)
        print(len(unpacked))
    """,
    )
    done, _ = record(tmp_path / "run", PYTHON, path)
    assert done.stdout == "120\n"
    (answer,) = analyze(tmp_path / "run", "--what-if", "batch=808")["what_if"]
    # The product, its tanh and the sum, with half as much again for their gradients.
    growth = 100 * 1.5 * (2 * 8 * 1000 + 1) * 4
    assert answer["memory"]["peak_bytes"] - answer["memory"]["now_bytes"] == pytest.approx(growth)
