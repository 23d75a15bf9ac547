import contextlib
import shutil
from pathlib import Path

import pytest

NO_LOOKUPS = "--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1"
"""Chromium looks up Google's hosts as it starts, whatever the page."""
DRAWN = "html:not([aria-busy]) .view:not([hidden])"


@pytest.fixture
def visit():
    """Opens a file or the app in Chromium. The test fails if the page logs an error or asks elsewhere.

    Playwright takes over this thread's event loop, so make every run before the first visit.
    """
    playwright = pytest.importorskip("playwright.sync_api")
    faults, browsers = [], []

    def open_page(path, address="", width=1280, **settings):
        if not browsers:
            chromium = stack.enter_context(playwright.sync_playwright()).chromium
            browser = chromium.launch(executable_path=shutil.which("chromium"), args=[NO_LOOKUPS])
            browsers.append(stack.enter_context(browser))
        is_served = str(path).startswith("http://127.0.0.1:")
        url = path if is_served else Path(path).resolve().as_uri()
        page = browsers[0].new_page(
            viewport={"width": width, "height": 800}, offline=not is_served, **settings
        )
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.goto(url + address)
        page.wait_for_selector(DRAWN)
        return page

    with contextlib.ExitStack() as stack:
        yield open_page
    assert faults == []
