"""Makes the README's picture, docs/report.png, from a recording or a trace."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "docs/report.png"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        stoker = Path(sys.executable).with_name("stoker")
        subprocess.run([stoker, "report", *sys.argv[1:], "-o", report], check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.goto(report.as_uri())
        page.wait_for_selector("body[data-ready]")
        page.wait_for_timeout(500)
        last = page.locator("#timeline").bounding_box()
        height = last["y"] + last["height"] + 12 if last else 800
        clip = {"x": 0, "y": 0, "width": 1200, "height": height}
        page.screenshot(path=PICTURE, full_page=True, clip=clip)  # type: ignore[arg-type]


if __name__ == "__main__":
    main()
