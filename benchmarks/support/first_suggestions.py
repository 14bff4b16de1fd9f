"""How long a marker waits for the suggestions of the item in view, on a generated exam of 100,000 responses."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.support import generated
from grading import files
from grading.common.errors import UserError
from grading.files.scheme import read_scheme
from grading.workflow.exams import exams
from grading.workflow.marking import suggestions
from grading.workflow.marking.desk import open_desk
from tests.support import keys

EXAMINEES, ITEMS, MARKED_SHARE = 500, 200, 0.2
_MOVES = 5
_POLL_SECONDS = 0.02


def measure(seed: int) -> dict[str, float]:
    """In a fresh process and data folder, with the Marking page open and no answer embedded yet.

    worker_start_s          to start the worker; a marker who comes before it is ready waits for that too
    first_suggestions_s     from then until the first item in view has suggestions
    moved_suggestions_s     the longest wait on moving to another item, while the worker is busy with the rest
    """
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as dashboard,
    ):
        return dashboard.submit(_waits, Path(folder), seed).result()


def _waits(folder: Path, seed: int) -> dict[str, float]:
    os.environ["SECOND_MARKER_HOME"] = str(folder / "home")
    content = files.to_csv(generated.partly_marked(generated.responses(EXAMINEES, ITEMS, seed), MARKED_SHARE))
    upload = files.understand(files.read_table("exam.csv", content))
    exams.create_exam("Generated", upload, sitting_name="Summer", file_name="exam.csv")
    (exam,) = exams.all_exams()
    (sitting,) = exams.sittings(exam)
    generated.scheme(ITEMS, seed).to_csv(folder / "scheme.csv", index=False)
    keys.replace_key(exam, read_scheme(folder / "scheme.csv").rows)
    an_answer = open_desk(sitting, "Marker").now.rows.groupby("item_id")["answer_id"].first()

    def wait_for(item_id: str) -> float:
        started = time.perf_counter()
        suggestions.refresh(sitting, item_id)
        while an_answer[item_id] not in (advice := suggestions.latest(sitting)).rows.index:
            if advice.problem:
                raise UserError(advice.problem)
            time.sleep(_POLL_SECONDS)
        return round(time.perf_counter() - started, 2)

    started = time.perf_counter()
    suggestions.warm_up().join()
    worker_start = round(time.perf_counter() - started, 2)
    first, *moved = map(wait_for, an_answer.index[::-1][: 1 + _MOVES])
    return {"first_suggestions_s": first, "moved_suggestions_s": max(moved), "worker_start_s": worker_start}
