import contextlib
import shutil
from pathlib import Path

import pytest

NO_LOOKUPS = "--host-resolver-rules=MAP * ^NOTFOUND"
"""Chromium looks up Google's hosts as it starts, whatever the page."""


@pytest.fixture
def visit():
    """Opens a file in Chromium, and fails the test if the page logs an error or asks for anything else.

    Playwright takes over this thread's event loop, so make every run before the first visit.
    """
    playwright = pytest.importorskip("playwright.sync_api")
    faults, browsers = [], []

    def open_page(path, address="", width=1280, **settings):
        if not browsers:
            chromium = stack.enter_context(playwright.sync_playwright()).chromium
            browser = chromium.launch(executable_path=shutil.which("chromium"), args=[NO_LOOKUPS])
            browsers.append(stack.enter_context(browser))
        url = Path(path).resolve().as_uri()
        page = browsers[0].new_page(viewport={"width": width, "height": 800}, offline=True, **settings)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.goto(url + address)
        return page

    with contextlib.ExitStack() as stack:
        yield open_page
    assert faults == []
