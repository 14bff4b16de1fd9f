import errno
import os
import pkgutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from sqlalchemy import delete

from grading.common import paths
from grading.common.errors import UserError
from grading.jobs import queue, resident, worker
from grading.jobs.queue import State
from grading.store import preferences
from grading.store.database import schema
from grading.store.database.transactions import reading, writing
from tests.support.exams import make_exam, wait_for_jobs, wait_until

TASK = "tests.jobs.test_jobs:task"


def task(scratch, progress, *, signal, fail=""):
    """Writes its process id to `signal`, and works until that file is removed."""
    if fail:
        full = OSError(errno.ENOSPC, "")
        raise {"user": UserError("The cause."), "bug": ZeroDivisionError("The cause."), "full": full}[fail]
    Path(signal).write_text(str(os.getpid()))
    for step in range(1200):
        progress("Working", step, 1200)
        time.sleep(0.05)
        if not Path(signal).exists():
            break
    return lambda db: preferences.put(db, "finished", True)


@pytest.fixture(autouse=True)
def importable_by_workers(monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))


@pytest.fixture
def exam(home):
    return make_exam()


def start(exam, signal):
    job_id = queue.submit(exam.id, "Test", TASK, {"signal": str(signal)})
    wait_until(lambda: signal.exists() and signal.read_text())
    return job_id, psutil.Process(int(signal.read_text()))


def finished():
    with reading() as db:
        return preferences.get(db, "finished", False)


def test_a_job_reports_time_left_and_stores_its_result(exam, tmp_path):
    job_id, _ = start(exam, tmp_path / "a")
    assert queue.submit(exam.id, "Test", TASK, {"signal": str(tmp_path / "a")}) == job_id
    wait_until(lambda: queue.get(job_id).seconds_left)
    assert queue.get(job_id).stage == "Working"
    assert not finished()
    (tmp_path / "a").unlink()
    wait_for_jobs()
    assert queue.get(job_id).state == State.DONE
    assert finished()


def test_cancelling_ends_the_process_stores_nothing_and_lets_the_next_job_run(exam, tmp_path):
    first, process = start(exam, tmp_path / "a")
    second = queue.submit(exam.id, "Test", TASK, {"signal": str(tmp_path / "b")})
    wait_until(lambda: queue.get(second).has_worker)
    assert queue.get(second).state == State.WAITING
    queue.cancel(first)
    wait_until((tmp_path / "b").exists)
    wait_until(lambda: not process.is_running())
    queue.cancel(second)
    assert queue.get(first).state == State.CANCELLED
    assert not finished()


def test_a_killed_job_says_that_it_was_interrupted(exam, tmp_path):
    _, process = start(exam, tmp_path / "a")
    process.kill()
    wait_for_jobs()
    (job,) = queue.jobs_to_show(exam.id)
    assert job.state == State.FAILED
    assert "interrupted" in job.error
    queue.dismiss(job.id)
    assert queue.jobs_to_show(exam.id) == []


def test_a_worker_ends_when_its_exam_is_gone(exam, tmp_path):
    _, process = start(exam, tmp_path / "a")
    with writing() as db:
        db.execute(delete(schema.exams))
    wait_until(lambda: not process.is_running(), 30)
    assert not finished()


def test_a_worker_that_cannot_start_leaves_no_job(exam, monkeypatch):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    with pytest.raises((OSError, UserError)):
        queue.submit(exam.id, "Test", TASK, {"signal": ""})
    assert queue.jobs_to_show(exam.id) == []


@pytest.mark.parametrize(
    ("fail", "shown"),
    [
        ("user", "The cause."),
        ("full", "No space left on the disk"),
        ("bug", "(ZeroDivisionError: The cause.)"),
    ],
)
def test_a_failure_shows_its_cause(exam, fail, shown):
    job_id = queue.submit(exam.id, "Test", TASK, {"signal": "", "fail": fail})
    wait_for_jobs()
    assert shown in queue.get(job_id).error
    assert "ZeroDivisionError: The cause" not in queue.log_file(job_id).read_text()


def test_the_resident_worker_is_kept_off_the_gpu(monkeypatch):
    for name, value in {"SECOND_MARKER_DEVICE": "cuda", "CUDA_VISIBLE_DEVICES": "0"}.items():
        monkeypatch.setenv(name, value)
    try:
        assert resident.call("os:getenv", key="SECOND_MARKER_DEVICE") == "cpu"
        assert resident.call("os:getenv", key="CUDA_VISIBLE_DEVICES") == "-1"
    finally:
        resident.stop()


@pytest.mark.parametrize("may_leave_job_object", [True, False])
def test_on_windows_a_worker_shares_no_console_with_the_dashboard(exam, monkeypatch, may_leave_job_object):
    no_window, new_group, breakaway = 0x08000000, 0x200, 0x01000000
    started = []

    def start(command, *, creationflags, **streams):
        if creationflags & breakaway and not may_leave_job_object:
            raise PermissionError(13, "Access is denied")
        started.append(creationflags)
        return SimpleNamespace(wait=lambda: 0)

    windows = SimpleNamespace(
        Popen=start,
        DEVNULL=-3,
        CREATE_NO_WINDOW=no_window,
        CREATE_NEW_PROCESS_GROUP=new_group,
        CREATE_BREAKAWAY_FROM_JOB=breakaway,
    )
    monkeypatch.setattr(queue, "subprocess", windows)
    monkeypatch.setattr(queue, "sys", SimpleNamespace(platform="win32", executable="python.exe"))
    queue.submit(exam.id, "Test", TASK, {"signal": ""})
    assert started == [no_window | new_group | (breakaway if may_leave_job_object else 0)]


def test_a_file_in_scratch_that_cannot_be_deleted_hides_no_failure(exam, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "The file is being used by another process")

    monkeypatch.setattr(queue, "_start_worker", lambda job_id: None)
    job_id = queue.submit(exam.id, "Test", TASK, {"signal": "", "fail": "user"})
    (paths.folder("scratch") / "model.safetensors").touch()
    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", refuse)
        worker._perform(queue.get(job_id), worker.Tracker())
    assert queue.get(job_id).error == "The cause."


def test_a_job_that_the_last_release_stored_finds_its_code(exam, monkeypatch):
    monkeypatch.setattr(queue, "_start_worker", lambda job_id: None)
    for former in queue.MOVED_TASKS:
        assert callable(pkgutil.resolve_name(queue.get(queue.submit(exam.id, "Test", former, {})).task))
