import signal

import pytest
from playwright.sync_api import expect, sync_playwright

pytest.register_assert_rewrite("support")

expect.set_options(timeout=30_000)

# Started in the background, pytest would hand an ignored SIGINT down to every job.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="module")
def browser():
    from support import need

    chromium = need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A tab that fails the test if it logs an error, or asks anything but a file or loopback."""
    tab = browser.new_page(viewport={"width": 1440, "height": 900})
    tab.set_default_timeout(60_000)
    faults = []
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("dialog", lambda dialog: faults.append(dialog.message))
    local = ("file:", "data:", "blob:", "http://127.0.0.1:")
    tab.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield tab
    tab.close()
    assert faults == []
