"""The dashboard in a real browser, with 100,000 responses, against a page that has only a title."""

import os
import random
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
from grading.workflow.access import people
from tests.support.browser import COMMAND, chromium

STARTS, RERUNS, CARDS = 5, 7, 100
SECONDS_A_CARD = (0.25, 0.75)
"""The shortest and the longest pause between keys. This is faster than anyone marks, so saving never stops."""
AUDIT_VIEWS = ("Map of this item", "Suspect marks")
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
        return {"responses": responses, **measure(browser, Path(folder), seed)}


def measure(browser: Browser, folder: Path, seed: int) -> dict[str, float | str]:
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
            for tab in full.open_each_tab():
                reruns[f"{name} {tab}".strip()] = _warm_rerun(full)
            if number % 2:
                baselines.append([_warm_rerun(empty), _warm_rerun(frame)])
        for view in AUDIT_VIEWS:
            full.visit(f"audit?view={view}")
            reruns[f"audit {view}"] = _warm_rerun(full)
        full.visit("threshold")
        paints = full.drag_slider()
        cards = {name: _next_cards(full, name, random.Random(seed)) for name in ("audit", "marking")}
    slowest = max(reruns, key=reruns.__getitem__)
    empty_ms, frame_ms = np.median(baselines, axis=0).tolist()
    return {
        "slider_p95_ms": round(float(np.percentile(paints, 95)), 1),
        "slider_inputs": len(paints),
        "card_p95_ms": round(max(float(np.percentile(taken, 95)) for taken in cards.values()), 1),
        "cards": CARDS * len(cards),
        "cards_saved": exam.decisions_by(people.marker_name()),
        "page_vs_empty": round(reruns[slowest] / empty_ms, 2),
        "page_vs_frame": round(reruns[slowest] / frame_ms, 2),
        "slowest_page": slowest,
        "empty_ms": round(empty_ms),
        "frame_ms": round(frame_ms),
        "tabs": len(reruns),
        **{
            f"{name}_ms": round(max(ms for tab, ms in reruns.items() if tab.split()[0] == name))
            for name in PAGES
        },
        **{
            f"{'_'.join(tab.lower().split())}_ms": round(ms) for tab, ms in reruns.items() if tab not in PAGES
        },
        **{f"{name}_next_card_ms": round(statistics.median(taken)) for name, taken in cards.items()},
        "start_vs_bare": round(start / bare_start, 2),
        "start_seconds": round(start, 2),
        "bare_start_seconds": round(bare_start, 2),
    }


def _warm_rerun(window: Window) -> float:
    return statistics.median([window.press("r") for _ in range(2 + RERUNS)][2:])


def _next_cards(window: Window, page: str, chance: random.Random) -> list[float]:
    window.visit(page)
    taken = [window.mark("0", after=chance.uniform(*SECONDS_A_CARD)) for _ in range(CARDS)]
    window.rest()
    return taken
