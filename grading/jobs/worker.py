"""The process that runs one job: `python -m grading.jobs.worker JOB_ID`."""

import gc
import os
import pkgutil
import shutil
import sys
import threading
import time
from contextlib import suppress

from sqlalchemy.exc import OperationalError

from grading.common import logs, paths
from grading.common.errors import UserError, disk_faults_explained
from grading.common.garbage import collect_garbage_less_often
from grading.jobs import queue
from grading.jobs.queue import State
from grading.training.encoders import embedding_store

_POLL_SECONDS = 0.4
_SECONDS_BEFORE_ESTIMATING = 1.5


class Tracker:
    """A `Progress` that only remembers, so that a training step never waits for the database."""

    def __init__(self) -> None:
        self.columns: dict[str, object] = {"stage": ""}
        self._began = (0.0, 0.0)

    def __call__(self, stage: str, done: float, total: float) -> None:
        if stage != self.columns["stage"]:
            self._began = (time.monotonic(), done)
        elapsed, advance = time.monotonic() - self._began[0], done - self._began[1]
        known = total and advance > 0 and elapsed >= _SECONDS_BEFORE_ESTIMATING
        self.columns = {
            "stage": stage,
            "fraction": min(done / total, 1) if total else 0.0,
            "seconds_left": (total - done) * elapsed / advance if known else None,
        }


def run(job_id: int) -> None:
    with queue.life_lock(job_id):
        if not queue.change(job_id, has_worker=True):
            return
        tracker = Tracker()
        threading.Thread(target=_report, args=(job_id, tracker), daemon=True).start()
        while (active := queue.active_jobs()) and active[0].id != job_id:
            time.sleep(_POLL_SECONDS)
        # A cancelled job leaves the queue a moment before its process frees the device.
        with queue.device_lock():
            if queue.change(job_id, state=State.RUNNING):
                _perform(queue.get(job_id), tracker)


def _perform(job: queue.Job, tracker: Tracker) -> None:
    # One job runs at a time, so anything here was left by one that was cancelled or killed.
    _clear_scratch()
    tracker("Starting", 0, 0)
    try:
        with disk_faults_explained(paths.home()):
            result = pkgutil.resolve_name(job.task)(paths.folder("scratch"), tracker, **job.arguments)
            gc.collect()  # Frees a model, which refers to itself, before its predictions are stored.
            with queue.ready_to_finish(result) as finish:
                queue.change(job.id, finish, state=State.DONE)
    except UserError as error:
        # On a full disk, this makes room for the message.
        _clear_scratch()
        queue.change(job.id, state=State.FAILED, error=str(error))
    except Exception as error:
        print(logs.describe(error), file=sys.stderr, flush=True)
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        details = f"It stopped unexpectedly ({cause}). The details are in {queue.log_file(job.id)}."
        queue.change(job.id, state=State.FAILED, error=details)


def _clear_scratch() -> None:
    """Windows cannot delete a file that is open or mapped. That fails no job, and the next one tries again."""
    shutil.rmtree(paths.folder("scratch"), ignore_errors=True)


def _report(job_id: int, tracker: Tracker) -> None:
    """Exit from here once the job is cancelled or gone, since a download or an import would not notice."""
    reported = None
    try:
        while queue.get(job_id).is_active:
            if reported != tracker.columns:
                reported = tracker.columns
                # A busy or full database is no reason to give up the work.
                with suppress(UserError, OperationalError):
                    queue.change(job_id, None, **reported)
            time.sleep(_POLL_SECONDS)
    finally:
        os._exit(0)


if __name__ == "__main__":
    collect_garbage_less_often()
    embedding_store.use_in_this_process()
    run(int(sys.argv[1]))
