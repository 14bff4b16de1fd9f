"""How long an import, a merge of marks and a release each keep a marker from saving. No model is trained."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import pandas as pd

from benchmarks.support import generated
from grading import files
from grading.files import Reading
from grading.store.database.transactions import writing
from grading.workflow.exams import exams, merges
from grading.workflow.results import releases, standings

EXAMINEES = 5_000
"""Each answers 200 items."""
_SECONDS_BETWEEN_SAVES = 0.05
_SPAWN = multiprocessing.get_context("spawn")


@dataclass
class Wait:
    seconds: float = 0.0


@contextmanager
def longest_wait() -> Iterator[Wait]:
    """The longest that a marker in another process waits for the database, while the block runs.

    The data folder is the one that SECOND_MARKER_HOME names. `seconds` is filled in when the block ends.
    """
    wait, (ours, theirs) = Wait(), _SPAWN.Pipe()
    marker = _SPAWN.Process(target=_keep_saving, args=(theirs,), daemon=True)
    marker.start()
    theirs.close()
    ours.recv()
    try:
        yield wait
    finally:
        ours.send("stop")
        wait.seconds = ours.recv()
        marker.join()


def _keep_saving(pipe: Connection) -> None:
    _wait_to_save()  # Opens the database, which is no part of the wait.
    pipe.send("ready")
    longest = 0.0
    while not pipe.poll(_SECONDS_BETWEEN_SAVES):
        longest = max(longest, _wait_to_save())
    pipe.send(longest)


def _wait_to_save() -> float:
    started = time.perf_counter()
    with writing():
        return time.perf_counter() - started


def run(data: Path | None, seed: int, examinees: int = EXAMINEES) -> dict[str, object]:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        ProcessPoolExecutor(1, _SPAWN) as dashboard,
    ):
        figures = dashboard.submit(_measure, home, examinees, seed).result()
    longest = max(seconds for name, seconds in figures.items() if name.endswith("_lock_s"))
    return {"longest_lock_s": longest, **figures, "seed": seed}


def _measure(home: str, examinees: int, seed: int) -> dict[str, float]:
    """Each step's whole time is the baseline: it is what a marker would wait if the step were one transaction."""
    os.environ["SECOND_MARKER_HOME"] = home
    rows, figures = generated.responses(examinees, seed=seed), {}

    def timed(step: str, work: Callable[[], object]) -> None:
        with longest_wait() as wait:
            started = time.perf_counter()
            work()
            figures[f"{step}_seconds"] = round(time.perf_counter() - started, 2)
        figures[f"{step}_lock_s"] = round(wait.seconds, 2)

    upload = _read(rows.assign(score=rows["score"].head(len(rows) // 5)))
    timed("import", lambda: exams.create_exam("Generated", upload, sitting_name="Summer", file_name="a.csv"))
    (exam,) = exams.all_exams()
    (sitting,) = exams.sittings(exam)

    upload = _read(rows)
    shown = merges.compare(sitting, upload)
    timed("merge", lambda: merges.merge(sitting, upload, shown))

    standings.change_standard(sitting, pass_mark=standings.current(sitting).possible / 2)
    timed("release", lambda: releases.release(sitting))

    upload = _read(rows.assign(examinee_id="R" + rows["examinee_id"], score=None))
    timed("sitting", lambda: exams.add_sitting(exam, upload, name="Resit", file_name="b.csv"))
    return {"responses": len(rows), **figures}


def _read(rows: pd.DataFrame) -> Reading:
    return files.understand(files.read_table("exam.csv", rows.to_csv(index=False).encode()))
