import os
import shutil
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from grading.jobs import queue
from tests.exams import wait_until

PATIENCE_MS = 60_000


@pytest.fixture(scope="package")
def browser():
    installed = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not installed:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed, args=["--disable-background-networking"])


@pytest.fixture
def server(home, tiny_encoder, tmp_path):
    """The real command, started away from the checkout, on the test's own data folder."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {"STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_HEADLESS": "true"}
    environment = os.environ | settings | {"SECOND_MARKER_ENCODER": str(tiny_encoder)}
    process = subprocess.Popen([sys.executable, "-m", "grading"], env=environment, cwd=tmp_path)
    process.url = f"http://127.0.0.1:{port}/"

    def is_up():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(is_up)
        yield process
    finally:
        process.kill()
        process.wait()
        for job in queue.active_jobs():
            queue.cancel(job.id)


@pytest.fixture
def page(browser, server):
    """Fails the test if the page throws, or asks for anything from another address."""
    context = browser.new_context(base_url=server.url, viewport={"width": 1366, "height": 768})
    context.set_default_timeout(PATIENCE_MS)
    problems = []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    context.route(lambda url: not url.startswith(server.url), refuse)
    page = context.new_page()
    page.on("pageerror", problems.append)
    yield page
    context.close()
    assert problems == []
