"""A server, a window on it, and times taken inside that window."""

import math
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

_PATIENCE_MS = 600_000
_DRAG_STEPS = 300
_AT_REST_SECONDS = 0.05
"""Of processor time in a second."""


@dataclass(frozen=True)
class Window:
    page: Page
    server: psutil.Process

    def visit(self, path: str) -> None:
        """Waits for what the page has set going, such as suggestions, which would take a core from the timing."""
        self.page.goto(path)
        self.page.get_by_role("heading", level=1).wait_for()
        used = -math.inf
        while (now := self._seconds_of_work()) - used > _AT_REST_SECONDS:
            used = now
            self.page.wait_for_timeout(1000)
        self.page.locator('[data-test-script-state="notRunning"]').wait_for()
        expect(self.page.locator('[data-testid="stException"], .sm-error')).to_have_count(0)

    def _seconds_of_work(self) -> float:
        total = 0.0
        for process in [self.server, *self.server.children()]:
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    def press(self, key: str) -> float:
        """Milliseconds from the request that this key sends until the finished page has been painted."""
        self.page.wait_for_timeout(300)
        self.page.evaluate("watchRerun()")
        self.page.keyboard.press(key)
        return float(self.page.evaluate("rerun"))

    def drag_slider(self) -> list[float]:
        """For each input, milliseconds from the pointer's move until its frame has been painted."""
        box = self.page.locator("input#threshold").bounding_box()
        assert box
        middle, mouse = box["y"] + box["height"] / 2, self.page.mouse
        mouse.move(box["x"] + box["width"] / 2, middle)
        mouse.down()
        for step in range(_DRAG_STEPS):
            mouse.move(box["x"] + box["width"] * (0.5 + 0.45 * math.sin(step / 15)), middle)
        mouse.up()
        return list(self.page.evaluate("paints"))


@contextmanager
def chromium() -> Iterator[Browser]:
    """From PATH, else Playwright's own."""
    installed = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=installed, args=flags)


@contextmanager
def opened(browser: Browser, command: Sequence[str], folder: Path) -> Iterator[Window]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        host, port = probe.getsockname()
    settings = {"ADDRESS": host, "PORT": str(port), "HEADLESS": "true"}
    variables = os.environ | {f"STREAMLIT_SERVER_{name}": value for name, value in settings.items()}
    with (
        browser.new_context(
            base_url=f"http://{host}:{port}/", viewport={"width": 1366, "height": 768}
        ) as tab,
        subprocess.Popen(command, env=variables, cwd=folder, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            tab.set_default_timeout(_PATIENCE_MS)
            tab.add_init_script(path=Path(__file__).with_name("timing.js"))
            page = tab.new_page()
            while not _answers(host, port):
                if server.poll() is not None:
                    raise RuntimeError("The server stopped; its message is above.")
                time.sleep(0.01)
            yield Window(page, psutil.Process(server.pid))
        finally:
            server.kill()


def seconds_to_start(browser: Browser, command: Sequence[str], folder: Path) -> float:
    """From the command until the whole of its first page is drawn."""
    start = time.perf_counter()
    with opened(browser, command, folder) as window:
        window.page.goto("")
        window.page.wait_for_function(
            """document.querySelector('[data-test-script-state="notRunning"] h1')"""
        )
        return time.perf_counter() - start


def _answers(host: str, port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((host, port)) == 0
