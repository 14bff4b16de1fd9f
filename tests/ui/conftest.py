import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.ui.serving import PATIENCE_MS, serving, window


@pytest.fixture(scope="package")
def browser():
    installed = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not installed:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=installed, args=["--disable-background-networking", "--disable-gpu"]
        )


@pytest.fixture
def server(home, tiny_encoder, tmp_path):
    """The real command, started away from the checkout, on the test's own data folder."""
    with serving(tmp_path, SECOND_MARKER_ENCODER=str(tiny_encoder)) as process:
        yield process


@pytest.fixture
def page(browser, server):
    """Fails the test if the page throws, or asks for anything from another address."""
    with window(browser, server.url) as page:
        yield page
    assert page.problems == []
