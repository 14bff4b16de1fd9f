"""What backing up, restoring and erasing share."""

import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, select

from grading.common import paths
from grading.common.errors import UserError
from grading.common.whole_files import DRAFT_SUFFIX
from grading.jobs import queue
from grading.store import exams
from grading.store.database import faults, schema
from grading.store.history import Action
from grading.store.marks import Kind
from grading.store.office.backup_files import WORK_PREFIX
from grading.training.adaptation.record import clear_abandoned
from grading.workflow.access.rights import open_to_all

ANY_WORK = [*Action, *Kind]
"""Whatever happens in an exam bears on deleting or replacing it."""

_SECONDS_TO_STOP = 20
_SECONDS_BETWEEN_TRIES = (0.1, 0.4, 1.5)


@contextmanager
def alone() -> Iterator[None]:
    """Allow one such task at a time, or a backup could miss the folders of an exam that is being deleted."""
    with faults.explained():
        try:
            lock = FileLock(paths.folder("jobs") / "office.lock").acquire(blocking=False)
        except Timeout:
            raise UserError(
                "Another backup, restore, erasure or deletion is under way. Try again when it ends."
            ) from None
        with lock:
            for folder in (paths.home(), paths.folder("backups")):
                for left_by_a_crash in [*folder.glob(f"{WORK_PREFIX}*"), *folder.glob(f"*{DRAFT_SUFFIX}")]:
                    remove(left_by_a_crash)
            yield


def stop_jobs(exam_ids: Collection[int]) -> None:
    """A worker holds its exam's text, and would store some of it on finishing."""
    stopping = [job.id for job in queue.active_jobs() if job.exam_id in exam_ids]
    for job_id in stopping:
        queue.cancel(job_id)
    for job_id in stopping:
        # One that is slower to go can no longer store anything.
        with suppress(Timeout), queue.life_lock(job_id).acquire(timeout=_SECONDS_TO_STOP):
            pass


def files_of_jobs(db: Connection, exam_id: int) -> list[str]:
    """The jobs' logs, and models that were uploaded and never loaded, as paths within the data folder."""
    found = []
    for job in db.execute(select(schema.jobs).filter_by(exam_id=exam_id)):
        found.append(queue.log_file(job.id).relative_to(paths.home()).as_posix())
        if job.arguments.get("uploaded"):
            found.append(f"incoming/{Path(job.arguments['source']).name}")
    return found


def files_of_exam(db: Connection, exam_id: int) -> list[str]:
    folders = db.scalars(select(schema.models.c.folder).filter_by(exam_id=exam_id))
    return [*(f"models/{folder}" for folder in folders), f"studies/{exam_id}", *files_of_jobs(db, exam_id)]


def files_in_use(db: Connection) -> set[str]:
    return {name for exam in exams.all_exams(db) for name in files_of_exam(db, exam.id)}


def remove(path: Path) -> None:
    """Windows refuses while a file is open, as a worker's log is for a moment after the worker ends."""
    for seconds in _SECONDS_BETWEEN_TRIES:
        with suppress(PermissionError):
            return _delete(path)
        time.sleep(seconds)
    return _delete(path)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@open_to_all
def clear_abandoned_checkpoints() -> None:
    clear_abandoned(paths.home() / "adapting")


def clear_scratch() -> None:
    """Remove what stopped jobs left there. A job that holds the lock emptied the folder when it began."""
    with suppress(Timeout), queue.device_lock().acquire(blocking=False):
        remove(paths.folder("scratch"))
