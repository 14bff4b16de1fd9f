"""Starting, watching and cancelling jobs."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import Connection, select, update

from grading.common import paths
from grading.common.errors import UserError
from grading.store.database import staging
from grading.store.database.schema import jobs, now
from grading.store.database.transactions import insert_row, reading, writing

TIME_TO_START = timedelta(seconds=60)
_INTERRUPTED = "It was interrupted: the computer restarted, ran out of memory, or the process was stopped."

MOVED_TASKS = {
    "grading.workflow.tasks:train": "grading.workflow.models.tasks:train",
    "grading.workflow.tasks:score": "grading.workflow.models.tasks:score",
    "grading.workflow.transfer:load": "grading.workflow.models.transfer:load",
    "grading.workflow.machine:measure": "grading.workflow.models.computer:measure",
    "grading.workflow.studies:perform": "grading.workflow.models.studies:perform",
    "grading.workflow.probing:game": "grading.workflow.policies.weak_spots:try_gamed_answers",
    "grading.workflow.probing:doubt": "grading.workflow.policies.weak_spots:find_suspect_marks",
}
"""A job stores where its code is. One that an earlier release stored can still be run again."""


class State(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.WAITING, State.RUNNING)

Finish = Callable[[Connection], None]
"""What a task returns: a function that stores its result, in the transaction that marks the job as done."""


@dataclass(frozen=True)
class StagedFinish:
    """What a task returns if its result has too many rows for one transaction. `finish` publishes them."""

    stage_rows: Callable[[staging.Stage], None]
    finish: Finish


@dataclass(frozen=True)
class Job:
    id: int
    exam_id: int
    title: str
    task: str
    """The code, as "module:name". It takes a scratch folder, `progress` and the arguments, and gives a `Finish`."""
    arguments: Mapping[str, Any]
    state: str
    has_worker: bool
    stage: str
    fraction: float
    seconds_left: float | None
    """The time left in this stage, not in the whole job."""
    error: str
    dismissed: bool
    created_at: datetime

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE


def submit(exam_id: int, title: str, task: str, arguments: Mapping[str, Any]) -> int:
    """Asking again for work that is already under way, as a double click does, starts nothing."""
    arguments = json.loads(json.dumps(arguments))
    with writing() as db:
        for job in _select(db, jobs.c.state.in_(ACTIVE), jobs.c.exam_id == exam_id):
            if (job.task, job.arguments) == (task, arguments):
                return job.id
        job_id = insert_row(
            db, jobs, exam_id=exam_id, title=title, task=task, arguments=arguments, state=State.WAITING
        )
        # Before the commit, so that a crash here leaves no job waiting for a worker that never began.
        _start_worker(job_id)
    return job_id


def _start_worker(job_id: int) -> None:
    """The worker goes on when the dashboard's terminal or console is closed."""
    # -P keeps the current folder off the import path.
    command = [sys.executable, "-P", "-m", "grading.jobs.worker", str(job_id)]
    with log_file(job_id).open("wb") as log:
        start = partial(subprocess.Popen, command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        if sys.platform == "win32":
            # A hidden console of its own. With none (DETACHED_PROCESS), a virtual environment's python.exe,
            # which only launches the real one, would open a window that someone could close.
            own_console = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            try:
                # Some terminals keep their processes in a job object, and end them all on closing.
                process = start(creationflags=own_console | subprocess.CREATE_BREAKAWAY_FROM_JOB)
            except PermissionError:
                # This job object lets nothing leave.
                process = start(creationflags=own_console)
        else:
            process = start(start_new_session=True)
    threading.Thread(target=process.wait, daemon=True).start()


def get(job_id: int) -> Job:
    with reading() as db:
        found = _select(db, jobs.c.id == job_id)
    if not found:
        raise UserError("That job has gone, with its exam or in an erasure. Reload the page.")
    return found[0]


def active_jobs() -> list[Job]:
    """Every exam's waiting and running jobs, oldest first. One whose worker has died is recorded as failed."""
    with reading() as db:
        listed = _select(db, jobs.c.state.in_(ACTIVE))
    dead = {job.id for job in listed if not _is_alive(job)}
    for job_id in dead:
        change(job_id, state=State.FAILED, error=_INTERRUPTED)
    return [job for job in listed if job.id not in dead]


def jobs_to_show(exam_id: int) -> list[Job]:
    """The jobs under way, and failures that nobody has dismissed."""
    active_jobs()
    with reading() as db:
        return _select(
            db, jobs.c.exam_id == exam_id, jobs.c.state.in_([*ACTIVE, State.FAILED]), ~jobs.c.dismissed
        )


def cancel(job_id: int) -> None:
    change(job_id, state=State.CANCELLED)


def drop_jobs_with(db: Connection, **arguments: int) -> None:
    """Cancel every job that has any of these arguments, and stop offering to try a failed one again."""
    for job in _select(db, jobs.c.state.in_([*ACTIVE, State.FAILED])):
        if any(job.arguments.get(name) == value for name, value in arguments.items()):
            db.execute(update(jobs).filter_by(id=job.id).values(state=State.CANCELLED))


def dismiss(job_id: int) -> None:
    with writing() as db:
        db.execute(update(jobs).filter_by(id=job_id).values(dismissed=True))


def change(job_id: int, finish: Finish | None = None, **values: Any) -> bool:
    """Update a job, and store its result. It returns False, and changes nothing, if the job has already ended."""
    with writing() as db:
        changed = db.execute(update(jobs).where(jobs.c.id == job_id, jobs.c.state.in_(ACTIVE)).values(values))
        if changed.rowcount and finish:
            finish(db)
        return bool(changed.rowcount)


@contextmanager
def ready_to_finish(result: Finish | StagedFinish) -> Iterator[Finish]:
    """Stage the rows of what a task returned, if it has any. Call the `Finish` inside the block."""
    if isinstance(result, StagedFinish):
        with staging.stage() as stage:
            result.stage_rows(stage)
            yield result.finish
    else:
        yield result


def life_lock(job_id: int) -> FileLock:
    return FileLock(paths.folder("jobs") / f"{job_id}.lock")


def device_lock() -> FileLock:
    """The lock that the one running job holds."""
    return FileLock(paths.folder("jobs") / "device.lock")


def log_file(job_id: int) -> Path:
    return paths.folder("jobs") / f"{job_id}.log"


def _is_alive(job: Job) -> bool:
    if not job.has_worker:
        return now() - job.created_at < TIME_TO_START
    try:
        with life_lock(job.id).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _select(db: Connection, *conditions: Any) -> list[Job]:
    rows = db.execute(select(jobs).where(*conditions).order_by(jobs.c.id)).mappings()
    return [Job(**{**row, "task": MOVED_TASKS.get(row["task"], row["task"])}) for row in rows]
