"""Whether results grow with the responses when each examinee answers ten items of a large bank.

The bank has as many items as there are examinees, so a table of examinees by items has a hundred times the cells
at ten times the responses. A `growth` of 10 is in step with the responses. Times are the processor's.
"""

import gc
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from grading import files
from grading.common.garbage import collect_garbage_less_often
from grading.workflow.exams import exams
from grading.workflow.feedback import sheets, teachers
from grading.workflow.feedback.disclosure import Disclosure
from grading.workflow.results import board, releases, result_tables, standings

SMALL, LARGE = 600, 6_000
"""These are numbers of examinees."""
_ITEMS_EACH, _TOPICS, _WARM_UP = 10, 20, 30
_ANSWERS = ["renal failure", "hepatic abscess", "aortic stenosis", "gastric ulcer"]
"""Only the first is right."""

Seconds = dict[str, float]


def run(data: Path | None, seed: int) -> dict[str, object]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as dashboard:
        _, small, large = dashboard.map(measure, [_WARM_UP, SMALL, LARGE], [seed] * 3)
    growth = {f"{step}_growth": round(large[step] / small[step], 1) for step in small}
    return {
        "growth": round(sum(large.values()) / sum(small.values()), 1),
        "worst_growth": max(growth.values()),
        **growth,
        **{f"{step}_seconds": round(seconds, 2) for step, seconds in large.items()},
        "responses": LARGE * _ITEMS_EACH,
        "seed": seed,
    }


def measure(examinees: int, seed: int) -> Seconds:
    collect_garbage_less_often()  # As the dashboard does.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["SECOND_MARKER_HOME"] = home
        return _time_steps(_marked_file(examinees, seed))


def _time_steps(content: bytes) -> Seconds:
    seconds: Seconds = {}

    def timed(step: str, work: Callable[[], object]) -> None:
        gc.collect()  # Or a step would pay for the garbage of those before it.
        started = time.process_time()
        work()
        seconds[step] = time.process_time() - started

    exams.all_exams()  # Makes the database, which is no part of the work.
    upload = files.understand(files.read_table("bank.csv", content))
    timed("import", lambda: exams.create_exam("Bank", upload, sitting_name="Summer", file_name="bank.csv"))
    (sitting,) = exams.sittings(exams.all_exams()[0])
    timed("totals", lambda: standings.current(sitting))
    timed("release", lambda: standings.released(sitting, releases.release(sitting, waiver="A benchmark")))
    shown = standings.released(sitting, releases.all_releases(sitting)[0])
    timed("topics", lambda: shown.topics)
    timed("item_statistics", lambda: board.analysed_items(shown))
    timed("export_csv", lambda: [files.to_csv(table) for table in result_tables.sheets(shown).values()])
    timed("export_excel", lambda: files.to_excel(result_tables.sheets(shown)))
    timed("board_report", lambda: board.report(shown))
    timed("feedback", lambda: (sheets.of(shown, Disclosure()), teachers.reviews(shown)))
    return seconds


def _marked_file(examinees: int, seed: int) -> bytes:
    draws = np.random.default_rng(seed)
    item = np.concatenate([draws.choice(examinees, _ITEMS_EACH, replace=False) for _ in range(examinees)])
    is_right = draws.random(len(item)) < draws.random(examinees).repeat(_ITEMS_EACH)
    rows = {
        "examinee_id": pd.Index([f"E{number:06}" for number in range(examinees)]).repeat(_ITEMS_EACH),
        "item_id": [f"Q{number}" for number in item],
        "topic": [f"Topic {number % _TOPICS}" for number in item],
        "response": np.take(_ANSWERS, np.where(is_right, 0, draws.integers(1, len(_ANSWERS), len(item)))),
        "score": is_right.astype(int),
    }
    return pd.DataFrame(rows).to_csv(index=False).encode()
