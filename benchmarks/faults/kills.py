"""Kill the server, its worker or both at a random moment, then look at what is on disk."""

import random
import subprocess
import sys
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import psutil
from sqlalchemy import Connection, func, select

from benchmarks.faults import cohorts
from benchmarks.faults.server import ACTIVITIES, EXAMINEES
from grading.common.errors import UserError
from grading.jobs import queue
from grading.jobs.queue import State
from grading.model.fitted import Model
from grading.store.database import published, schema
from grading.store.database.transactions import reading
from grading.values.settings import Settings
from grading.workflow.exams import background_jobs
from grading.workflow.exams.exams import Exam
from grading.workflow.models import training

_BUSY_SECONDS = 0.6


def run(kills: int, seed: int) -> dict[str, float]:
    chance = random.Random(seed)
    exam = {doing: cohorts.marked_exam(doing, EXAMINEES, chance) for doing in ACTIVITIES}["training"]
    began = time.monotonic()
    training.start_training(exam, "incite", Settings())
    _wait_for_jobs()
    job_seconds = time.monotonic() - began

    acknowledged: set[str] = set()
    lost: set[str] = set()
    unsound, retried = 0, []
    for number in range(kills):
        doing = ACTIVITIES[number % len(ACTIVITIES)]
        acknowledged |= _kill(doing, chance, job_seconds if doing == "training" else _BUSY_SECONDS)
        retried += _retry_interrupted(exam)
        with reading() as db:
            lost |= acknowledged - stored_tokens(db)
            unsound += not is_sound(db)
    return {
        "kills": kills,
        "acknowledged": len(acknowledged),
        "lost": len(lost),
        "unsound": unsound,
        "damaged_models": sum(not _loads(model.path) for model in training.trained_models(exam)),
        "interrupted_jobs": len(retried),
        "failed_retries": retried.count(False),
    }


def stored_tokens(db: Connection) -> set[str]:
    columns = (schema.decisions.c.why, schema.releases.c.why, schema.sittings.c.name)
    return {
        token
        for column in columns
        for token in db.scalars(select(column).where(published.only(column.table)))
    }


def is_sound(db: Connection) -> bool:
    """SQLite finds no fault, every published sitting, release and model is whole, and each mark has its history."""
    s, size = schema, EXAMINEES * cohorts.ITEMS
    for whole, part in [
        (s.sittings, s.responses.c.sitting_id),
        (s.releases, s.released_scores.c.release_id),
        (s.models, s.predictions.c.model_id),
    ]:
        parts = select(func.count()).where(part == whole.c.id).scalar_subquery()
        if db.scalar(select(whole.c.id).where(published.only(whole), parts != size)):
            return False
    return (
        db.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        and not db.exec_driver_sql("PRAGMA foreign_key_check").all()
        and set(db.scalars(select(s.decisions.c.why))) <= set(db.scalars(select(s.history.c.why)))
    )


def _kill(doing: str, chance: random.Random, within: float) -> set[str]:
    """Start a server and kill it some time after its first action. Returns the tokens that it had printed."""
    call = f"from benchmarks.faults.server import serve; serve({doing!r}, {chance.getrandbits(48)})"
    command = [sys.executable, "-c", call]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]) as server:
        first = server.stdout.readline()
        time.sleep(chance.uniform(0, within))
        if not first or server.poll() is not None:
            raise RuntimeError(f"The server stopped by itself while {doing}.")
        for worker in server.children() if chance.random() < 0.75 else ():
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        server.kill()
        return set((first + server.stdout.read()).split())


def _retry_interrupted(exam: Exam) -> list[bool]:
    """For each job that failed, whether it said that it was interrupted and then ran to its end."""
    # A worker killed as it starts is otherwise given a minute to appear.
    with patch.object(queue, "TIME_TO_START", timedelta(seconds=5)):
        _wait_for_jobs()
    outcomes = []
    for job in background_jobs.jobs_to_show(exam.id):
        again = background_jobs.retry(job)
        _wait_for_jobs()
        outcomes.append("interrupted" in job.error and queue.get(again).state == State.DONE)
    return outcomes


def _wait_for_jobs() -> None:
    while queue.active_jobs():
        time.sleep(0.05)


def _loads(folder: Path) -> bool:
    try:
        Model.load(folder)
    except UserError:
        return False
    return True
