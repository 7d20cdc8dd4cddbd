import http.client
import json
import re
import signal
import subprocess
from urllib.parse import parse_qs, urlparse

import pytest
import samples
import stoker as package
from playwright.sync_api import expect
from support import ENV, ROOT, SHARED, STOKER, analyze, needs_shared, stoker, wait_until

RECORDING = ROOT / "tests/data/recording-v2"
GUTTER = 168


def trace(folder, name="trace.json", **options):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(samples.kineto(**options)))
    return folder / name


def visit(page, url):
    page.goto(url)
    page.wait_for_selector("body[data-ready]")


def open_report(page, tmp_path, *words):
    done = stoker("report", *words, "-o", tmp_path / "report.html")
    assert done.returncode == 0, done.stderr
    visit(page, (tmp_path / "report.html").as_uri())
    return done


def view_after(page, act):
    """The span that the URL has once `act` has changed it."""
    before = page.evaluate("location.hash")
    act()
    now = wait_until(lambda: (now := page.evaluate("location.hash")) != before and now)
    begin, end = map(int, parse_qs(now[1:])["view"][0].split("_"))
    return begin, end


def press(page, key):
    return view_after(page, lambda: page.locator(".lanes canvas").press(key))


def rows_of(page, selector):
    return page.eval_on_selector_all(
        f"{selector} tbody tr", "rows => rows.map(row => [...row.cells].map(c => c.textContent))"
    )


def search(page, text):
    page.get_by_placeholder("Search events").fill(text)
    return page.locator("#found")


def test_the_first_screen_has_the_figures_of_json(page, tmp_path):
    path = trace(tmp_path, steps=20)
    answer = analyze(path)
    open_report(page, tmp_path, path)
    expect(page.locator("h1")).to_have_text(answer["verdict"])
    assert page.locator(".findings > li").count() == len(answer["findings"]) > 0
    for finding in answer["findings"]:
        card = page.locator(f"[data-finding={finding['id']}]")
        expect(card).to_contain_text(finding["fix"])
        if finding["predicted"]:
            expect(card).to_contain_text(f"{finding['predicted']['speedup']:.2f}")
    gpu = answer["ranks"][0]["gpus"][0]["steady"]
    expect(page.locator(".ledger").first).to_contain_text(
        f"compute{gpu['compute_us'] / gpu['span_us']:.0%}"
    )
    assert rows_of(page, "#tables")[0][:3] == ["gemm", "20", "6.00 ms"]
    expect(page.locator("#ranks")).to_be_hidden()


def test_show_me_goes_to_the_worst_instance(page, tmp_path):
    events = samples.kineto(steps=12)
    fetches = [event for event in events["traceEvents"] if "DataLoader" in event["name"]]
    for step, fetch in enumerate(fetches):
        fetch["dur"] = 399 if step == 7 else 380
    (tmp_path / "trace.json").write_text(json.dumps(events))
    open_report(page, tmp_path, tmp_path / "trace.json")
    begin, end = view_after(page, page.locator("[data-finding=data-wait] > button").click)
    assert (begin + end) / 2 == pytest.approx(7_199_500, abs=10)
    expect(page.locator(".inspector")).to_contain_text("dataDuration399 µs")
    expect(page.locator(".lanes")).to_be_in_viewport()


def test_keys_and_the_mouse_zoom_and_pan_and_the_url_keeps_the_view(page, tmp_path):
    open_report(page, tmp_path, trace(tmp_path, steps=50))
    begin, end = press(page, "0")
    assert begin <= 0 and 50_000_000 <= end < 51_000_000
    closer = press(page, "w")
    assert closer[1] - closer[0] == pytest.approx((end - begin) / 1.4, rel=1e-3)
    later = press(page, "d")
    assert later[0] - closer[0] == pytest.approx(0.12 * (closer[1] - closer[0]), rel=1e-3)

    box = page.locator(".lanes canvas").bounding_box()
    x, y = box["x"] + GUTTER + 400, box["y"] + 80
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    zoomed = view_after(page, lambda: page.mouse.wheel(0, -100))
    page.keyboard.up("Control")
    under = [a + (b - a) * 400 / (box["width"] - GUTTER) for a, b in (later, zoomed)]
    assert zoomed[1] - zoomed[0] < later[1] - later[0]
    assert under[0] == pytest.approx(under[1], abs=50_000)
    page.mouse.down()
    dragged = view_after(page, lambda: page.mouse.move(x + 100, y))
    page.mouse.up()
    assert dragged[0] < zoomed[0]

    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert press(page, "a")[0] == pytest.approx(
        dragged[0] - 0.12 * (dragged[1] - dragged[0]), abs=10
    )


def test_search_details_and_the_way_from_a_kernel_to_its_launch(page, tmp_path):
    open_report(page, tmp_path, trace(tmp_path, steps=9))
    expect(search(page, "GEMM")).to_have_text("9 found")
    page.keyboard.press("Enter")
    inspector = page.locator(".inspector")
    for fact in ["gemm", "Duration300 µs", "Stream 7", "Grid2,1,1", "After its launch10.0 µs"]:
        expect(inspector).to_contain_text(fact)
    page.get_by_text("Go to its launch").click()
    expect(inspector).to_contain_text("cudaLaunchKernel")
    page.get_by_text("Go to its 1 GPU operation").click()
    page.locator(".lanes canvas").press("ArrowRight")
    expect(inspector).to_contain_text("ncclKernel_AllReduce")


def test_what_is_drawn_is_where_its_event_is(page, tmp_path):
    """With so many steps, the whole run is drawn from a level of detail."""
    open_report(page, tmp_path, trace(tmp_path, steps=4000))
    colour = """([x, y]) => [...document.querySelector(".lanes canvas").getContext("2d")
        .getImageData(x, y, 1, 1).data]"""
    phases_y, orange = 26 + 22 + 21 + 9, [0xE6, 0x9F, 0x00, 255]
    page.evaluate("location.hash = 'view=5000000_6000000'")
    width = page.locator(".lanes canvas").bounding_box()["width"] - GUTTER
    wait_until(lambda: page.evaluate(colour, [GUTTER + 0.39 * width, phases_y]) == orange)
    assert page.evaluate(colour, [GUTTER + 0.41 * width, phases_y]) != orange
    page.locator(".lanes canvas").click(position={"x": GUTTER + 0.2 * width, "y": phases_y})
    expect(page.locator(".inspector")).to_contain_text("dataDuration400 µsStart5.000 ms")
    press(page, "0")
    red, green, blue, _ = page.evaluate(colour, [GUTTER + 0.7 * width, phases_y])
    assert red > green > blue + 40


def test_a_selected_range_is_totalled(page, tmp_path):
    open_report(page, tmp_path, trace(tmp_path, steps=10))
    page.evaluate("location.hash = 'view=0_10000000&range=2000000_4660000'")
    expect(page.locator(".inspector")).to_contain_text("2.66 ms selected")
    page.locator(".inspector input").fill("gemm")
    assert rows_of(page, ".inspector") == [["gemm", "Stream 7", "3", "750 µs", "28.2%"]]

    box = page.locator(".lanes canvas").bounding_box()
    across = box["width"] - GUTTER
    page.locator(".lanes canvas").hover(position={"x": GUTTER + 0.1 * across, "y": 10})
    box = page.locator(".lanes canvas").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + GUTTER + 0.6 * across, box["y"] + 10)
    page.mouse.up()
    expect(page.locator(".inspector")).to_contain_text(re.compile(r"(4\.99|5\.0\d) ms selected"))


@needs_shared
@pytest.mark.parametrize(
    "name", ["kineto/resnet50-v100-workers0.json.gz", "kineto/mi300-resnet18-train.json.gz"]
)
def test_a_real_traces_timeline_adds_up_to_its_json(page, tmp_path, name):
    answer = analyze(SHARED / "traces" / name)
    open_report(page, tmp_path, SHARED / "traces" / name)
    press(page, "0")
    press(page, "m")
    kernel = answer["views"]["kernels"][0]
    page.locator(".inspector input").fill(kernel["name"])
    (row,) = [row for row in rows_of(page, ".inspector") if row[0] == kernel["name"]]
    assert int(row[2].replace(",", "")) == kernel["count"]
    assert float(row[3].removesuffix(" ms")) == pytest.approx(kernel["total_us"] / 1e3, rel=0.01)
    for button in page.get_by_text("Show me").all():
        button.click()
        expect(page.locator(".inspector")).not_to_be_empty()


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "kineto/dlrm-8xv100",
        "kineto/a100-cpu-events-only.json.gz",
        "kineto/mi210-gpu-only.json.gz",
        "nsys/two-gpu-train-before.sqlite.zst",
        "jax/mi300-conv-8gpu.trace.json.gz",
    ],
)
def test_each_kind_of_input_fits_a_narrow_window(page, tmp_path, name):
    page.set_viewport_size({"width": 800, "height": 900})
    open_report(page, tmp_path, SHARED / "traces" / name)
    expect(page.locator(".lanes canvas")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 800
    assert not re.search("NaN|undefined|Infinity", page.locator("main").inner_text())


@needs_shared
def test_a_straggler_is_shown_beside_a_rank_that_waits(page, tmp_path):
    open_report(page, tmp_path, SHARED / "traces/kineto/dlrm-8xv100")
    page.locator("[data-finding=straggler] > button").click()
    expect(page.locator(".inspector")).to_contain_text("Rank 7, Training loop")
    expect(page).to_have_url(re.compile("7ro_.*6ro"))


def test_tables_sort_and_search(page, tmp_path):
    open_report(page, tmp_path, trace(tmp_path))
    page.locator("#tables th").get_by_text("total").click()
    page.locator("#tables th").get_by_text("total").click()
    assert [row[0] for row in rows_of(page, "#tables")] == ["ncclKernel_AllReduce", "gemm"]
    open_report(page, tmp_path, RECORDING)
    page.locator("#tables").get_by_text("metrics", exact=True).click()
    page.locator("#tables input").fill("JOB CPU")
    assert [row[2] for row in rows_of(page, "#tables")] == ["job CPU"]


def test_names_stay_text(page, tmp_path):
    name = '</script><img src=x onerror="alert(1)"><!--\'` BROKEN ' + "k" * 10_000
    path = trace(tmp_path / "<b>&\"'", kernel=name)
    path.write_bytes(path.read_bytes().replace(b"BROKEN", b"\xff\xc3"))
    open_report(page, tmp_path, path)
    expect(search(page, "onerror")).to_have_text("3 found")
    page.keyboard.press("Enter")
    expect(page.locator(".inspector .name")).to_contain_text("</script><img src=x")
    expect(page.locator(".subject")).to_contain_text("<b>&")
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 1440


def test_no_secret_of_the_environment_or_the_command_is_kept(tmp_path):
    job = ["env", "HF_TOKEN=first-secret", "true", "--api-key", "second-secret", "--lr", "0.25"]
    stoker("run", "-o", tmp_path / "run", "--", *job, env={"AWS_SECRET": "third-secret"})
    done = stoker("report", tmp_path / "run", "--json")
    assert json.loads(done.stdout)["files"] == [str(tmp_path / "run/report.html")]
    text = (tmp_path / "run/report.html").read_text()
    assert "-secret" not in text and '"--lr","0.25"' in text


def test_a_large_run_keeps_typical_and_worst_steps_and_says_so(page, tmp_path):
    path = trace(tmp_path, steps=2000)
    done = open_report(page, tmp_path, path, "--max-events", 1000)
    assert "typical and worst steps" in done.stderr
    expect(page.locator("#timeline")).to_contain_text("stoker report --serve")
    assert 3 <= int(search(page, "gemm").inner_text().split()[0]) < 100
    assert rows_of(page, "#tables")[0][:2] == ["gemm", "2,000"]
    page.locator("[data-finding=data-wait] > button").click()
    expect(page.locator(".inspector")).to_contain_text("dataDuration400 µs")


@pytest.fixture
def serve():
    servers = []

    def start(*words):
        command = [STOKER, "report", "--serve", *map(str, words)]
        servers.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=ENV))
        return next(
            found[0] for line in servers[-1].stderr if (found := re.search(r"http\S+", line))
        )

    yield start
    for server in servers:
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0


def test_256_ranks_are_a_heat_map_and_the_server_has_each(page, tmp_path, serve):
    for rank in range(256):
        trace(tmp_path / "ranks", f"rank{rank}.json", steps=6, rank=rank, kernel=f"gemm{rank}x")
    open_report(page, tmp_path, tmp_path / "ranks")
    expect(page.locator("#timeline")).to_contain_text("16 of the 256 ranks")
    assert page.locator(".heat canvas").bounding_box()["height"] == 512

    visit(page, serve(tmp_path / "ranks"))
    page.locator(".heat canvas").click(position={"x": 600, "y": 2 * 200 + 1})
    expect(page.locator(".inspector")).to_contain_text("step 2")
    expect(search(page, "gemm200x")).to_have_text("6 found")


def test_the_server_gives_only_the_report_and_only_as_localhost(tmp_path, serve):
    url = urlparse(serve(trace(tmp_path)))

    def status(path, method="GET", **headers):
        connection = http.client.HTTPConnection(url.hostname, url.port, timeout=60)
        connection.request(method, path, headers=headers)
        return connection.getresponse().status

    assert url.hostname == "127.0.0.1"
    assert [status("/"), status("/rank-0"), status("/", Host=f"localhost:{url.port}")] == [200] * 3
    for path in ["/rank-1", "/rank-0x", "/trace.json", f"/..{tmp_path}/trace.json"]:
        assert status(path) == 404
    assert status("/", Host="stoker.example") == status("/", Host="127.0.0.1.example") == 403
    assert status("/", "DELETE") == 405
    taken = stoker("report", "--serve", "--port", url.port, tmp_path / "trace.json")
    assert taken.returncode == 2 and "cannot listen" in taken.stderr


def test_an_input_is_not_overwritten_and_a_pipe_gets_no_timeline(tmp_path):
    path = trace(tmp_path)
    text = path.read_text()
    assert stoker("report", path, "-o", path).returncode == 2 and path.read_text() == text
    done = stoker("report", "/dev/stdin", "-o", tmp_path / "r.html", input=text)
    assert done.returncode == 0 and "a pipe cannot be read twice" in done.stderr


def test_a_result_shows_itself_in_a_notebook(page, tmp_path):
    path = trace(tmp_path, steps=8)
    result = package.analyze(path)
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{result._repr_html_()}")
    page.goto((tmp_path / "notebook.html").as_uri())
    frame = page.frame_locator("iframe")
    expect(frame.locator("h1")).to_have_text(result.verdict)
    frame.locator("[data-finding=data-wait] > button").click()
    expect(frame.locator(".inspector")).to_contain_text("400 µs")
    result.report(tmp_path / "own.html")
    assert result.verdict in (tmp_path / "own.html").read_text()
    path.unlink()
    assert result.verdict in result._repr_html_()
