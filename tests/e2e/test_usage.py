"""`stoker usage` on the logs that people keep."""

import gzip
import json
from datetime import datetime, timedelta

import pytest
from support import SHARED, ids, needs_shared, stoker

SMI = SHARED / "traces/smi"
HEADER = [
    "timestamp",
    "index",
    "name",
    "utilization.gpu [%]",
    "memory.used [MiB]",
    "power.draw [W]",
]
START = datetime(2026, 3, 4, 23, 0)


def usage(*words):
    done = stoker("usage", "--json", *words)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*words):
    done = stoker("usage", *words)
    assert done.returncode == 2, done.stdout
    return " ".join(done.stderr.split())


def two_hours(stamp="%Y/%m/%d %H:%M:%S.000", units=True):
    """Over midnight. GPU 0 works for the first half hour, and is then held; GPU 1 is free."""
    rows = []
    for second in range(0, 7200, 10):
        time = START + timedelta(seconds=second)
        text = stamp(time) if callable(stamp) else time.strftime(stamp)
        for gpu, figures in enumerate([(80 * (second < 1800), 19818, 250.5), (0, 0, 50.25)]):
            cells = [f"{v}{unit * units}" for v, unit in zip(figures, (" %", " MiB", " W"))]
            rows.append([text, str(gpu), "NVIDIA A100", *cells])
    return [HEADER, *rows]


def csv(rows, separator=", ", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def german(rows):
    return [
        [cell.replace(".", ",") if cell.endswith("W") else cell for cell in row] for row in rows
    ]


def serial(time):
    return str((time - datetime(1899, 12, 30)).total_seconds() / 86400)


FORMS = {
    "clean": lambda: csv(two_hours()),
    "no units": lambda: csv(two_hours(units=False)),
    "semicolons": lambda: csv(german(two_hours("%d.%m.%Y %H:%M:%S")), ";", "\r\n"),
    "tabs": lambda: csv(two_hours("%Y-%m-%dT%H:%M:%S+02:00"), "\t"),
    "month first": lambda: csv(two_hours("%-m/%-d/%Y %-I:%M:%S %p"), ","),
    "day first, to the minute": lambda: csv(two_hours("%d/%m/%y %H:%M"), ",", "\r"),
    "named month": lambda: csv(two_hours("%d-%b-%y %H:%M:%S")),
    "serial days": lambda: csv(two_hours(serial)),
    "time alone": lambda: csv(two_hours("%H:%M:%S")),
    "quoted": lambda: csv([[f'"{c}"' for c in row] for row in two_hours()], ",").replace(
        "19818", "19,818"
    ),
    "spaced thousands": lambda: FORMS["semicolons"]().replace("19818", "19\u202f818"),
    "exponents": lambda: FORMS["no units"]().replace("250.5", "2.505E+02"),
    "in one cell": lambda: "".join(f'"{line}";;\n' for line in csv(two_hours()).splitlines()),
    "title and empty rows": lambda: (
        "\ufeffGPU log, March\n,,\n" + csv(two_hours(), end=",,\n\n").upper()
    ),
    "sorted backwards": lambda: csv([HEADER, *two_hours()[:0:-1]]),
    "utf-16": lambda: csv(two_hours(), end="\r\n").encode("utf-16"),
    "gzip": lambda: gzip.compress(csv(two_hours()).encode()),
    "cut short": lambda: csv(two_hours()) + "2026/03/05 01:00:00.000, 0, NVIDIA A100, 9",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_log_gives_the_same_hours(tmp_path, form):
    content = FORMS[form]()
    (tmp_path / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
    held, free = usage(tmp_path / "log", "--price", "$2")["gpus"]
    keys = [
        "hours",
        "idle_hours",
        "held_idle_hours",
        "mean_utilization_percent",
        "idle_cost",
        "energy_kwh",
    ]
    assert [held[key] for key in keys] == pytest.approx([2, 1.5, 1.5, 20, 3, 0.501])
    assert [free[key] for key in keys] == pytest.approx([2, 2, 0, 0, 4, 0.1005])
    assert held["peak_memory_bytes"] == 19818 * 2**20


def test_a_gap_is_unknown_and_overlapping_logs_count_once(tmp_path):
    rows = two_hours()
    (tmp_path / "a").write_text(csv(rows[:361] + rows[1081:]))
    (tmp_path / "b").write_text(csv(rows[:181]))
    gpu = usage(tmp_path / "a", tmp_path / "b")["gpus"][0]
    assert [gpu[key] for key in ("hours", "idle_hours", "gap_hours")] == pytest.approx([1, 0.5, 1])
    assert gpu["idle_cost"] is None


def test_a_log_that_goes_on_at_a_slower_pace_has_no_gap(tmp_path):
    seconds = [*range(600), *range(600, 3600, 60)]
    rows = [[str(START + timedelta(seconds=second)), "50"] for second in seconds]
    (tmp_path / "log").write_text(csv([["timestamp", "utilization.gpu"], *rows]))
    assert usage(tmp_path / "log")["gpus"][0]["hours"] == pytest.approx(1)


@pytest.mark.parametrize(("traffic", "hung"), [(0, 0.75), (20, 0)])
def test_a_hang_is_no_useful_work_and_a_lighter_job_is(tmp_path, traffic, hung):
    rows = [["100 %", "45 %", "600 W"]] * 15 + [["100 %", f"{traffic} %", "100 W"]] * 45
    (tmp_path / "log").write_text(
        csv([["utilization.gpu", "utilization.memory", "power.draw"], *rows])
    )
    answer = usage(tmp_path / "log", "--interval", "1m")
    gpu = answer["gpus"][0]
    assert (gpu["hung_hours"], gpu["idle_hours"], gpu["working_hours"]) == (hung, hung, 1 - hung)
    assert ["from 600 to 100 W" in one["message"] for one in answer["warnings"]] == [True] * bool(
        hung
    )


def test_what_a_log_lacks_is_named(tmp_path):
    log = tmp_path / "log"
    log.write_text(csv(two_hours()[1:]))
    assert "--columns" in refusal(log)
    assert "no row fits the 2 columns" in refusal(log, "--columns", "timestamp,utilization.gpu")
    log.write_text(csv(two_hours("%M:%S.0")))
    assert "is not a date and time" in refusal(log)
    assert usage(log, "--interval", "10s")["gpus"][0]["hours"] == pytest.approx(2)
    log.write_text(csv([row[:1] + row[3:] for row in two_hours()]))
    assert "--gpus" in refusal(log)
    assert [gpu["idle_hours"] for gpu in usage(log, "--gpus", 2)["gpus"]] == pytest.approx([1.5, 2])
    for content in (b"", bytes(range(256)) * 50, b"<nvidia_smi_log><gpu>"):
        log.write_bytes(content)
        assert str(log) in refusal(log)


def test_light_work_is_named_as_fit_to_share(tmp_path):
    rows = [[str(gpu), str(use), "10000", "40000"] for gpu, use in enumerate((20, 95, 30))] * 10
    (tmp_path / "log").write_text(
        csv([["index", "utilization.gpu", "memory.used", "memory.total"], *rows])
    )
    (group,) = usage(tmp_path / "log", "--interval", 1)["could_share"]
    assert group["jobs"] == ["the work of GPU 0", "the work of GPU 2"]
    assert (group["predicted_memory_percent"], group["predicted_utilization_percent"]) == (50, 50)


@needs_shared
@pytest.mark.parametrize(
    ("name", "model", "utilization", "mebibytes", "watts"),
    [
        ("h100-idle-query.csv", "NVIDIA H100 80GB HBM3", 0, 0, 69.85),
        ("h100-load-query.csv", "NVIDIA H100 80GB HBM3", 100, 19818, 631.95),
        ("l40s-load-query.csv", "NVIDIA L40S", 9, 1235, 110.23),
        ("rtx2080s-2021-query.csv", "NVIDIA GeForce RTX 2080 SUPER", 2, 876, 32.7),
        ("a100-mig-v12.xml", "NVIDIA A100-SXM4-80GB", None, 50, 67.03),
        ("a10g-v11.xml", "NVIDIA A10G", 0, 22, 25.58),
        ("gtx1660ti-driver418.xml", "Graphics Device", 0, 0, 8.93),
        ("rtx3080-v12.xml", "NVIDIA GeForce RTX 3080", 0, 1128, 22.78),
    ],
)
def test_real_snapshots(name, model, utilization, mebibytes, watts):
    answer = usage(SMI / name)
    (gpu,) = answer["gpus"]
    assert (gpu["name"], gpu["mean_utilization_percent"]) == (model, utilization)
    assert (gpu["hours"], gpu["idle_hours"], ids(answer["warnings"])) == (
        None,
        None,
        ["one-sample"],
    )
    assert gpu["peak_memory_bytes"] == mebibytes * 2**20
    (gpu,) = usage(SMI / name, "--interval", "1h")["gpus"]
    assert gpu["energy_kwh"] == pytest.approx(watts / 1000)
    assert gpu["idle_hours"] == (None if utilization is None else utilization < 5)


@needs_shared
def test_real_xml_samples_one_after_another(tmp_path):
    text = (SMI / "a10g-v11.xml").read_text()
    (tmp_path / "log").write_text(
        "".join(text.replace("16:11:51", f"16:{m}:51") for m in (11, 12, 13))
    )
    assert usage(tmp_path / "log")["gpus"][0]["idle_hours"] == pytest.approx(3 / 60)


@needs_shared
def test_real_series():
    def column(name, place):
        rows = [line.split(",") for line in (SMI / name).read_text().splitlines()]
        return [float(row[place].split()[0]) for row in rows if "util" not in row[0]]

    def check(gpu, values, seconds):
        assert gpu["hours"] == pytest.approx(len(values) * seconds / 3600, rel=0.02)
        assert gpu["idle_hours"] == pytest.approx(
            sum(v < 5 for v in values) * seconds / 3600, rel=0.02
        )
        assert gpu["mean_utilization_percent"] == pytest.approx(sum(values) / len(values), rel=0.02)

    name = "headerless-nounits-series.csv"
    gpus = usage(SMI / name, "--columns", "timestamp,utilization.gpu,memory.used")["gpus"]
    assert len(gpus) == 4
    for gpu in gpus:
        check(gpu, column(name, 1)[gpu["index"] :: 4], 1)

    name = "headerless-units-series.csv"
    columns = "timestamp,utilization.gpu,utilization.memory,memory.used,memory.free,"
    columns += "temperature.gpu,power.draw"
    check(*usage(SMI / name, "--columns", columns)["gpus"], column(name, 1), 5)

    name = "repeated-header-series.csv"
    assert "--interval" in refusal(SMI / name)
    check(*usage(SMI / name, "--interval", "2s")["gpus"], column(name, 0), 2)

    (gpu,) = usage(SMI / "h100-load-dmon.txt", "--interval", 1)["gpus"]
    assert gpu["mean_utilization_percent"] == 100
    assert gpu["energy_kwh"] / gpu["hours"] == pytest.approx(0.633, abs=0.002)
    for name in ("h100-load-q.txt", "h100-load-table.txt"):
        assert "--query-gpu" in refusal(SMI / name)


def test_overlapping_logs_that_disagree_are_of_two_hosts(tmp_path):
    idle = [[*row[:3], "0 %", "0 MiB", "50 W"] for row in two_hours()[1:]]
    later = two_hours("%Y/%m/%d %H:%M:%S.400")
    for name, rows in {"a": two_hours(), "b": [HEADER, *idle], "later": later}.items():
        (tmp_path / name).write_text(csv(rows))
    for names, hours, idle_hours in (("a b", 8, 7.5), ("b a", 8, 7.5), ("a later", 4, 3.5)):
        total = usage(*(tmp_path / name for name in names.split()))["total"]
        assert (total["hours"], total["idle_hours"]) == pytest.approx((hours, idle_hours), abs=0.01)


def test_fractions_a_lighter_job_and_samples_a_week_apart(tmp_path):
    log = tmp_path / "log"
    rows = [["1", "40000", "600"]] * 15 + [["0.98", "2000", "230"]] * 45
    log.write_text(csv([["utilization.gpu", "memory.used", "power.draw"], *rows]))
    assert usage(log, "--interval", "1m")["total"]["working_hours"] == 1
    rows = [[str(START + timedelta(days=day)), "[N/A]", "50"] for day in (0, 7)]
    log.write_text(csv([["timestamp", "hostname", "utilization.gpu"], *rows]))
    (gpu,) = usage(log)["gpus"]
    assert (gpu["hours"], gpu["gap_hours"], gpu["host"]) == (2, 167, None)
