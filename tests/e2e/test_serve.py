"""`stoker serve`: its history, API, dashboard and metrics, and a real Prometheus over two."""

import contextlib
import getpass
import http.server
import json
import shutil
import socket
import sqlite3
import threading
import time
import urllib.error
import urllib.parse

import pytest
from machines import BUSY, GIB, MIG, SPINNING, Machine, get, held_by
from playwright.sync_api import expect
from servers import daemon, free_port
from support import ROOT, execute, need, on_host, stoker, wait_until

STATES = ["working", "starved", "held_idle", "hung", "free", "unknown"]


def shares(row):
    return {
        state: row[f"{state}_hours"] / row["hours"] for state in STATES if row[f"{state}_hours"]
    }


def test_history_survives_a_kill_and_counts_no_time_that_it_did_not_see(tmp_path):
    machine = Machine(tmp_path, 4)
    with machine.gpu_process("one") as one, machine.gpu_process("two") as two:
        machine.set(0, BUSY, processes=f"{one.pid} {30 * GIB} {two.pid} {10 * GIB}")
        machine.set(1, held_by(two))
        machine.set(3, MIG)
        with machine.serving() as server:
            wait_until(lambda: (machine.ask("usage")["total"]["hours"] or 0) > 16 / 3600)
            other = machine.stoker("serve", "--listen", "0")
            assert other.returncode == 2 and "another stoker serve" in other.stderr
        before = machine.ask("usage")["gpus"][0]["hours"]
        time.sleep(2)
        with machine.serving() as server:
            server.terminate()
            assert server.wait() == 0
    answer = machine.ask("usage", "--price", "2")
    working, held, free, sliced = answer["gpus"]
    assert working["hours"] > before and working["gap_hours"] > 1 / 3600
    assert [shares(gpu) for gpu in (working, held, free)] == [
        {"working": 1},
        {"held_idle": 1},
        {"free": 1},
    ]
    assert (sliced["idle_hours"], sliced["mean_utilization_percent"]) == (None, None)
    assert working["energy_kwh"] == pytest.approx(0.6 * working["hours"])
    assert held["idle_cost"] == pytest.approx(2 * held["hours"])
    by_job = {job["command"].split()[-1]: job["hours"] / held["hours"] for job in answer["jobs"]}
    assert by_job == pytest.approx({"one": 0.75, "two": 1.25})
    assert [user["user"] for user in answer["users"]] == [getpass.getuser()]


def test_a_stored_history_opens_whole_and_old_rows_expire(tmp_path):
    machine = Machine(tmp_path)
    shutil.copy(ROOT / "tests/data/history-1.db", tmp_path / "history.db")
    answer = machine.ask("usage")
    assert [gpu["hours"] for gpu in answer["gpus"]] == pytest.approx([3.051375 / 3600] * 2)
    assert [gpu["mean_utilization_percent"] for gpu in answer["gpus"]] == pytest.approx([100, 0])
    assert [(job["user"], job["command"]) for job in answer["jobs"]] == [("(not visible)", None)]
    with sqlite3.connect(tmp_path / "history.db") as database:
        database.execute("UPDATE tallies SET at = at - 3 * 86400")
    with machine.serving("--keep", "2 days"):
        assert [gpu["uuid"] for gpu in machine.ask("usage")["gpus"]] == [f"GPU-{tmp_path.name}-0"]


@pytest.mark.parametrize("sql", ["PRAGMA user_version = 2", "PRAGMA application_id = 7"])
def test_a_later_or_foreign_database_is_left_alone(tmp_path, sql):
    machine = Machine(tmp_path)
    file = shutil.copy(ROOT / "tests/data/history-1.db", tmp_path / "history.db")
    sqlite3.connect(file).execute(sql).connection.close()
    before = file.read_bytes()
    assert machine.stoker("serve", "--listen", "0").returncode == 2
    assert machine.stoker("usage").returncode == 2
    assert file.read_bytes() == before


def status_of(url, **headers):
    try:
        get(url, **headers)
    except urllib.error.HTTPError as error:
        return error.code
    return 200


def test_the_server_is_guarded(tmp_path):
    machine = Machine(tmp_path)
    done = machine.stoker("serve", "--listen", "0.0.0.0:0", env={"STOKER_TOKEN": ""})
    assert done.returncode == 2 and "needs a token" in done.stderr
    with machine.serving() as server, contextlib.ExitStack() as slow:
        address = ("127.0.0.1", urllib.parse.urlsplit(server.url).port)
        for _ in range(20):
            slow.enter_context(socket.create_connection(address)).sendall(b"GET /metr")
        assert status_of(server.url + "api/now") == 200
        assert status_of(server.url + "api/now", Host="example.test") == 403
        assert status_of(server.url + "api/usage?since=1';DROP") == 400
        assert status_of(server.url + "history.db") == 404
    with machine.serving(env={"STOKER_TOKEN": "sesame"}) as server:
        assert status_of(server.url + "metrics") == 401
        assert status_of(server.url + "metrics", Authorization="Bearer sesame") == 200


def test_metrics_pass_promtool_and_hold_no_command(tmp_path):
    machine = Machine(tmp_path, 2)
    with machine.gpu_process("my-secret") as job:
        machine.set(0, BUSY, held_by(job), name='A "GPU"\\} 1', energy=5000)
        machine.set(1, MIG)
        with machine.serving() as server:
            text = get(server.url + "metrics")
    assert "my-secret" not in text and 'modelName="A \\"GPU\\"\\\\} 1"' in text
    values = {}
    for line in text.splitlines():
        values.setdefault(line.split("{")[0], []).append(line.split()[-1])
    assert values["DCGM_FI_DEV_GPU_UTIL"] == ["100"]
    assert values["DCGM_FI_DEV_FB_USED"] == ["10240", "0", "12", "3072"]
    assert values["DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION"] == ["5000"]
    # It frowns on dcgm-exporter's spelling, with status 3; a syntax error is 1.
    done = execute(need("promtool"), "check", "metrics", input=text)
    assert done.returncode in (0, 3)
    remarks = done.stderr.splitlines()
    assert [line for line in remarks if "DCGM" not in line and "snake_case" not in line] == []


def test_the_alert_rules_fire_as_their_tests_say():
    done = execute(need("promtool"), "test", "rules", ROOT / "tests/data/alerts_test.yml")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_dashboard_is_live_and_names_stay_text(tmp_path, page):
    machine = Machine(tmp_path, 2)
    markup = "</script><img src=x onerror=alert(1)>"
    with (
        machine.gpu_process(markup) as job,
        machine.serving("--price", "3", env={"STOKER_TOKEN": "t"}) as server,
    ):
        machine.set(0, BUSY, held_by(job), name=markup)
        machine.set(1, held_by(job))
        assert machine.stoker("submit", "--detach", "--", "echo", markup).returncode == 0
        try:
            page.goto(server.url + "?token=t")
            expect(page.locator("h1")).to_have_text("2 GPUs: 1 held but idle, 1 working.")
            expect(page.locator("#queue")).to_contain_text(markup)
            expect(page.locator("#queue")).to_contain_text("outside the queue")
        finally:
            machine.stoker("cancel", 1)
        expect(page.locator("#processes")).to_contain_text(markup)
        machine.set(0, SPINNING)
        expect(page.locator("article").first).to_contain_text("power fell from")
        wait_until(lambda: machine.ask("usage")["jobs"])
        page.get_by_role("button", name="10 minutes").click()
        expect(page.locator("#hours")).to_contain_text(markup)
        expect(page.locator("#hours")).to_contain_text("held idle, or hung")
        page.goto("data:,")


@contextlib.contextmanager
def prometheus(folder, urls):
    targets = [urllib.parse.urlsplit(url).netloc for url in urls]
    scrape = {
        "job_name": "stoker",
        "scrape_interval": "500ms",
        "static_configs": [{"targets": targets}],
    }
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [scrape]}))
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
    with daemon(need("prometheus"), *flags, f"--web.listen-address={address}"):
        yield f"http://{address}"


def test_usage_over_prometheus_agrees_with_each_servers_history(tmp_path, page):
    first, second = Machine(tmp_path / "a", 3), Machine(tmp_path / "b", 3)
    with contextlib.ExitStack() as stack:
        job = stack.enter_context(first.gpu_process())
        first.set(0, BUSY, held_by(job))
        first.set(1, held_by(job))
        second.set(0, SPINNING, held_by(5000000))
        second.set(1, BUSY, utilization=30)
        second.set(2, MIG)
        servers = [
            stack.enter_context(one.serving(env=on_host(one.folder.name)))
            for one in (first, second)
        ]
        url = stack.enter_context(prometheus(tmp_path, [server.url for server in servers]))

        def fleet(since):
            done = stoker("usage", "--json", "--prometheus", url, "--since", since)
            return json.loads(done.stdout) if done.returncode == 0 else {"gpus": []}

        def seen_long_enough():
            gpus = fleet("5m")["gpus"]
            return len(gpus) == 6 and all(gpu["hours"] >= 16 / 3600 for gpu in gpus)

        wait_until(seen_long_enough, 120)
        together = fleet("15s")
        apart = [machine.ask("usage") for machine in (first, second)]

        for panel in json.loads((ROOT / "deploy/grafana.json").read_text())["panels"]:
            for target in panel["targets"]:
                query = target["expr"].replace("$host", ".*").replace("$__range", "1m")
                query = urllib.parse.quote(query.replace("1m:1m", "1m:1s"))
                assert get(f"{url}/api/v1/query?query={query}")["data"]["result"], panel["title"]

        with Machine(tmp_path / "c").serving("--prometheus", url) as overview:
            page.goto(overview.url)
            expect(page.locator("article")).to_have_count(6)
            expect(page.locator("article").nth(3)).to_contain_text("likely hung")
            expect(page.locator("#hours")).to_contain_text(getpass.getuser())
            page.goto("data:,")

    assert [gpu["host"] for gpu in together["gpus"]] == list("aaabbb")
    for far, near in zip(together["gpus"], apart[0]["gpus"] + apart[1]["gpus"]):
        assert far["uuid"] == near["uuid"]
        assert far["hours"] == pytest.approx(15 / 3600, abs=1.1 / 3600)
        assert shares(far) == pytest.approx(shares(near))
        assert far["mean_utilization_percent"] == pytest.approx(near["mean_utilization_percent"])
        assert far["energy_kwh"] / far["hours"] == pytest.approx(near["energy_kwh"] / near["hours"])
    users = {user["user"]: shares(user) for user in together["users"]}
    assert users == {
        getpass.getuser(): {"working": 0.5, "held_idle": 0.5},
        "(not visible)": {"hung": 1},
    }


@contextlib.contextmanager
def exporter(text):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(text.encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_gpu_counts_once_with_two_exporters_and_with_only_its_slices_labels(tmp_path):
    machine = Machine(tmp_path / "a", 1)
    twin = 'gpu="0",UUID="GPU-a-0",Hostname="a-container"'
    lines = [f"DCGM_FI_DEV_GPU_UTIL{{{twin}}} 0", f"DCGM_FI_DEV_GPU_TEMP{{{twin}}} 30"]
    for number in (1, 2):
        part = f'gpu="0",UUID="GPU-b-0",Hostname="b",GPU_I_ID="{number}"'
        lines += [f"DCGM_FI_DEV_GPU_TEMP{{{part}}} 30", f"DCGM_FI_DEV_POWER_USAGE{{{part}}} 200"]
    with contextlib.ExitStack() as stack:
        ours = stack.enter_context(machine.serving(env=on_host("a"))).url
        theirs = stack.enter_context(exporter("\n".join(lines) + "\n"))
        url = stack.enter_context(prometheus(tmp_path, [ours, theirs]))

        def gpus(since):
            done = stoker("usage", "--json", "--prometheus", url, "--since", since)
            return json.loads(done.stdout)["gpus"] if done.returncode == 0 else []

        wait_until(lambda: sum(gpu["hours"] >= 5 / 3600 for gpu in gpus("5m")) >= 2, 120)
        whole, sliced = gpus("4s")

    assert (whole["host"], shares(whole)) == ("a", {"free": 1})
    assert (sliced["host"], shares(sliced)) == ("b", {"unknown": 1})
    assert whole["hours"] == sliced["hours"] == pytest.approx(4 / 3600, abs=1.1 / 3600)
    assert sliced["energy_kwh"] / sliced["hours"] == pytest.approx(0.2)


def test_an_address_that_is_no_prometheus_is_named_without_its_password(tmp_path):
    with Machine(tmp_path).serving() as server:
        done = stoker("usage", "--prometheus", server.url.replace("//", "//me:hunter2@"))
    assert done.returncode == 2 and "no answer of Prometheus" in done.stderr
    assert "hunter2" not in done.stderr
