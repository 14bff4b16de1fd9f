"""A server, a window on it, and times taken inside that window."""

import math
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Locator, Page, expect

from tests.support.browser import LAPTOP, free_port, running_server

_PATIENCE_MS = 600_000
_DRAG_STEPS = 300
_AT_REST_SECONDS = 0.05
"""The server is at rest once it uses less processor time than this in a second."""


@dataclass(frozen=True)
class Window:
    page: Page
    server: psutil.Process
    launched: float

    def visit(self, path: str) -> None:
        self.page.goto(path)
        self.page.get_by_role("heading", level=1).wait_for()
        self.rest()

    def open_each_tab(self, within: Locator | None = None) -> Iterator[str]:
        """Yields the name of each tab once it is open, tabs within tabs too; or an empty name if there are none."""
        within = within or self.page.get_by_test_id("stMain")
        tabs = within.get_by_role("tablist").first.get_by_role("tab").all()
        if not tabs:
            yield ""
        for tab in tabs:
            if tab.get_attribute("aria-selected") != "true":
                tab.click()
                self.rest()
            for inner in self.open_each_tab(within.get_by_role("tabpanel").first):
                yield f"{tab.inner_text()} {inner}".strip()

    def rest(self) -> None:
        """Waits for what the page has set going, such as suggestions, which would take a core from the timing."""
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

    def mark(self, key: str, *, after: float) -> float:
        """Milliseconds from pressing this key, `after` so many seconds, until the next card has been painted."""
        self.page.evaluate("watchCard()")
        self.page.wait_for_timeout(1000 * after)
        self.page.locator('.sm-deck[data-ready="true"]').wait_for()
        self.page.keyboard.press(key)
        return float(self.page.evaluate("nextCard"))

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
def opened(browser: Browser, command: Sequence[str], folder: Path) -> Iterator[Window]:
    port = free_port()
    with browser.new_context(base_url=f"http://127.0.0.1:{port}/", viewport=LAPTOP) as context:
        context.set_default_timeout(_PATIENCE_MS)
        context.add_init_script(path=Path(__file__).with_name("timing.js"))
        page, launched = context.new_page(), time.perf_counter()
        with running_server(
            folder, command, port=port, log=sys.stderr, STREAMLIT_SERVER_ADDRESS="127.0.0.1"
        ) as server:
            yield Window(page, psutil.Process(server.pid), launched)


def seconds_to_start(browser: Browser, command: Sequence[str], folder: Path) -> float:
    """The time from the command until the whole of its first page is drawn."""
    with opened(browser, command, folder) as window:
        window.page.goto("")
        window.page.wait_for_function(
            """document.querySelector('[data-test-script-state="notRunning"] h1')"""
        )
        return time.perf_counter() - window.launched
