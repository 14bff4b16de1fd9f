"""The dashboard in a real browser, with 100,000 responses, against a page that has only a title."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser

from benchmarks.dashboard import browsing, exam
from benchmarks.dashboard.browsing import Window
from grading.common.paths import APP_FOLDER
from grading.ui.common import navigation
from tests.support.browser import COMMAND, chromium

STARTS, RERUNS, CARDS = 5, 9, 15
PAGES = [page.title.lower() for page in navigation.ALL]
_STREAMLIT = (sys.executable, "-m", "streamlit", "run")
_FRAME = Path(__file__).with_name("frame.py")
_BARE = "import streamlit as st\n\nst.title('Only a title')\n"


def run(data: Path | None, seed: int) -> dict[str, float | str]:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        os.environ["SECOND_MARKER_HOME"] = str(Path(folder, "data"))
        print("Importing and scoring the exam", file=sys.stderr)
        responses = exam.prepare(seed)
        Path(folder, "bare.py").write_text(_BARE, encoding="utf-8")
        return {"responses": responses, **measure(browser, Path(folder))}


def measure(browser: Browser, folder: Path) -> dict[str, float | str]:
    bare = (*_STREAMLIT, "bare.py", "--browser.gatherUsageStats=false")
    starts = [
        [browsing.seconds_to_start(browser, command, folder) for command in (bare, COMMAND)]
        for _ in range(STARTS)
    ]
    bare_start, start = np.median(starts, axis=0).tolist()
    with (
        browsing.opened(browser, bare, folder) as empty,
        # From this folder it gets the dashboard's settings and theme.
        browsing.opened(browser, (*_STREAMLIT, str(_FRAME)), APP_FOLDER) as frame,
        browsing.opened(browser, COMMAND, folder) as full,
    ):
        reruns, baselines = {}, []
        empty.visit("")
        frame.visit("")
        for number, name in enumerate(PAGES):
            full.visit("" if name == "home" else name)
            reruns[name] = _warm_rerun(full)
            if number % 2:
                baselines.append([_warm_rerun(empty), _warm_rerun(frame)])
        full.visit("threshold")
        paints = full.drag_slider()
        cards = {name: _next_card(full, name) for name in ("audit", "marking")}
    slowest = max(reruns, key=reruns.__getitem__)
    empty_ms, frame_ms = np.median(baselines, axis=0).tolist()
    return {
        "slider_p95_ms": round(float(np.percentile(paints, 95)), 1),
        "slider_inputs": len(paints),
        "page_vs_empty": round(reruns[slowest] / empty_ms, 2),
        "page_vs_frame": round(reruns[slowest] / frame_ms, 2),
        "slowest_page": slowest,
        "empty_ms": round(empty_ms),
        "frame_ms": round(frame_ms),
        **{f"{name}_ms": round(taken) for name, taken in reruns.items()},
        **{f"{name}_next_card_ms": round(taken) for name, taken in cards.items()},
        "start_vs_bare": round(start / bare_start, 2),
        "start_seconds": round(start, 2),
        "bare_start_seconds": round(bare_start, 2),
    }


def _warm_rerun(window: Window) -> float:
    return statistics.median([window.press("r") for _ in range(2 + RERUNS)][2:])


def _next_card(window: Window, page: str) -> float:
    """The time from giving a mark until the next card is drawn, when the sitting must be read afresh."""
    window.visit(page)
    return statistics.median(window.press("0") for _ in range(CARDS))
