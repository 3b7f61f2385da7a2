import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
LOCAL = ("file:", "data:", "http://127.0.0.1:")
PATIENCE_MS = 120_000


@pytest.fixture
def page(tmp_path):
    """A page that can reach only files and loopback. `page.strays` has what else it asked for."""
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=[*QUIET, OFFLINE]) as browser,
    ):
        page = browser.new_page(viewport={"width": 1500, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        page.strays, page.errors, page.console_errors = [], [], []
        page.on("pageerror", lambda error: page.errors.append(error.message))
        page.on("console", lambda message: message.type == "error" and page.console_errors.append(message.text))
        page.on("request", lambda request: request.url.startswith(LOCAL) or page.strays.append(request.url))
        yield page
        page.screenshot(path=tmp_path / "last.png")
