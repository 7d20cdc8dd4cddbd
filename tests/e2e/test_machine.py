"""The machine is sampled beside the job, and `stoker doctor` says what it can give."""

import json
import signal
import time

import pytest
from support import (
    JOBS,
    PYTHON,
    built,
    metrics_of,
    record,
    script,
    steps_of,
    stoker,
    with_fakes,
)

# NVML's first GPU is not CUDA's first, and its second answers little, as under MIG.
SCENARIO = """
    driver 595.45
    count 3
    0.uuid GPU-someone-else
    0.utilization 100
    1.name Stand-in GPU
    1.uuid GPU-a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0
    1.utilization 40
    1.used 1000
    1.total 8000
    1.power 250500
    1.energy 7000
    1.sm_clock 1410
    1.reasons 5
    1.sent 2
"""


def with_nvml(tmp_path, scenario):
    return with_fakes(
        LD_LIBRARY_PATH=str(built("release/tests/fakes/nvml")),
        FAKE_NVML_SCENARIO=str(script(tmp_path, scenario, "scenario")),
    )


def test_the_jobs_own_gpu_is_sampled_and_what_it_does_not_answer_is_unknown(tmp_path):
    env = with_nvml(tmp_path, SCENARIO)
    _, answer = record(tmp_path / "run", PYTHON, JOBS / "marked.py", 120, 0.001, env=env)
    means = {key: row["mean"] for key, row in metrics_of(answer).items() if key[0] != "host"}
    assert means == pytest.approx(
        {
            ("gpu 0", name): value
            for name, value in {
                "utilization": 40,
                "memory traffic time": 0,
                "memory used": 1000,
                "total memory": 8000,
                "power": 250.5,
                "energy since the start": 0,
                "SM clock": 1410,
                "throttled by power": 100,
                "throttled by heat": 0,
                "throttled by hardware": 0,
                "PCIe sent": 2048,
            }.items()
        }
    )


@pytest.mark.parametrize("scenario", ["init 18", "hang 1"])
def test_a_driver_that_fails_or_hangs_does_not_touch_the_job(tmp_path, scenario):
    began = time.monotonic()
    done, answer = record(
        tmp_path / "run", PYTHON, JOBS / "marked.py", 5, env=with_nvml(tmp_path, scenario)
    )
    assert (done.returncode, steps_of(answer)) == (0, [(5, 40)])
    assert time.monotonic() - began < 30


@pytest.mark.alone
def test_each_worker_is_sampled_apart_and_the_allocators_peak_is_kept(tmp_path):
    path = script(
        tmp_path,
        """
        import time, torch

        class Data(torch.utils.data.IterableDataset):
            def __iter__(self):
                busy = torch.utils.data.get_worker_info().id == 0
                for _ in range(60):
                    end = time.monotonic() + 0.05
                    while busy and time.monotonic() < end:
                        open(torch.__file__, "rb").read()
                    yield torch.ones(2, 4)

        model = torch.nn.Linear(4, 1)
        for x in torch.utils.data.DataLoader(Data(), None, num_workers=2):
            model(x).sum().backward()

        peaks = {"allocated_bytes": {"all": {"peak": 5}}, "reserved_bytes": {"all": {"peak": 7}}}
        torch.cuda.is_initialized, torch.cuda.device_count = (lambda: True), (lambda: 2)
        torch.cuda.memory_stats_as_nested_dict = lambda gpu: peaks if gpu == 1 else {}
    """,
    )
    _, answer = record(tmp_path / "run", PYTHON, path)
    metrics = {name: row for (_, name), row in metrics_of(answer).items()}
    busy, idle = (metrics[f"loader 0 worker {index} CPU"]["mean"] for index in (0, 1))
    assert 3 * idle < busy < 110
    assert metrics["loader 0 worker 0 read from cache"]["mean"] > 1e6
    assert metrics["job processes"]["max"] == 3
    machine = answer["ranks"][0]["machine"]
    assert machine["cpu_percent"] > 0.8 * busy and machine["peak_memory_bytes"] > 1e8
    for kind, peak in [("allocated", 5), ("reserved", 7)]:
        assert metrics_of(answer)["gpu 1", f"peak memory {kind}"]["max"] == peak


def checks_of(*words, **options):
    done = stoker("doctor", "--json", *words, **options)
    assert done.returncode == 0, done.stderr
    return {check["id"]: check for check in json.loads(done.stdout)["checks"]}


def test_doctor_tries_a_real_recording(tmp_path):
    checks = checks_of(cwd=tmp_path, env=with_nvml(tmp_path, SCENARIO))
    assert {checks[name]["status"] for name in ("python", "pytorch", "stacks", "gpus")} == {"ok"}
    assert "workers too" in checks["stacks"]["detail"] and "595.45" in checks["gpus"]["detail"]
    assert [path.name for path in tmp_path.iterdir()] == ["scenario"]


def test_doctor_ends_with_its_job_at_ctrl_c(tmp_path):
    interrupted = script(tmp_path, "#!/bin/sh\nkill -INT $$\n", "python")
    interrupted.chmod(0o755)
    done = stoker("doctor", "--python", interrupted)
    assert (done.returncode, done.stdout) == (-signal.SIGINT, "")


def test_doctor_names_each_problem_and_its_remedy(tmp_path):
    deaf = script(tmp_path, f'#!/bin/sh\nexec {PYTHON} -I "$@"\n', "python")
    deaf.chmod(0o755)
    checks = checks_of("--python", deaf, env=with_nvml(tmp_path, "init 18"))
    assert (checks["python"]["status"], checks["gpus"]["status"]) == ("problem", "problem")
    assert "PYTHONPATH" in checks["python"]["remedy"] and "Restart" in checks["gpus"]["remedy"]
    assert "--python" in stoker("doctor", "--python", "no-such-python").stdout
