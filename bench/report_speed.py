"""The report in headless Chromium: its size, its first screen, and the script time of a frame."""

from __future__ import annotations

import re
import shutil
import statistics
import subprocess
import time

from analysis_speed import WORK, long_trace
from measure import STOKER, begin, run
from playwright.sync_api import Browser, sync_playwright

# Times every animation frame's callback, and notes when the verdict is first there to be painted.
WATCH = """
window.frames_ms = [];
const ask = requestAnimationFrame.bind(window);
window.requestAnimationFrame = (draw) => ask((now) => {
  const start = performance.now();
  draw(now);
  frames_ms.push(performance.now() - start);
});
const look = () => document.querySelector("h1") ? window.first_ms = performance.now() : ask(look);
ask(look);
window.next_frame = () => new Promise((done) => ask(done));
"""
# From the whole run down to single kernels and back, panning at each zoom.
SWEEP = """async () => {
  const canvas = document.querySelector(".lanes canvas");
  canvas.scrollIntoView();
  frames_ms.length = 0;
  for (const key of "0" + "wda".repeat(45) + "s".repeat(45)) {
    canvas.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    await next_frame();
  }
  return frames_ms;
}"""


def measure(browser: Browser, url: str) -> None:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.add_init_script(WATCH)
    start = time.perf_counter()
    page.goto(url)
    page.wait_for_selector("body[data-ready]", timeout=120_000)
    ready = time.perf_counter() - start
    frames = page.evaluate(SWEEP)
    events = page.evaluate("""async () => {
      const {load} = await import("stoker/report/detail.js");
      const {bands} = await load(JSON.parse(document.getElementById("data").textContent), 0);
      return bands.flatMap((band) => band.rows).reduce((sum, row) => sum + row.end.length, 0);
    }""")
    print(
        f"    {events:,} events drawn; first screen {page.evaluate('first_ms') / 1e3:.2f} s, "
        f"timeline {ready:.2f} s; script a frame: median {statistics.median(frames):.1f} ms, "
        f"longest {max(frames):.1f} ms; {sum(ms > 16 for ms in frames)} of {len(frames)} over 16 ms"
    )
    page.close()


def main() -> None:
    begin("The report")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for times in (12, 30):
            trace, size = long_trace(times)
            report = WORK / "report.html"
            took = run([STOKER, "report", trace, "-o", report])
            print(
                f"  {size / 1e6:.0f} MB of trace: written in {took.seconds:.1f} s and "
                f"{took.peak_bytes / 1e6:.0f} MB, a file of {report.stat().st_size / 1e6:.1f} MB"
            )
            measure(browser, report.as_uri())

        print("  The same, served")
        command = [str(STOKER), "report", "--serve", str(trace)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            urls = (re.search(r"http\S+", line) for line in server.stderr or [])
            measure(browser, next(url[0] for url in urls if url))
            server.terminate()


if __name__ == "__main__":
    main()
