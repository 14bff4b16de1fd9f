"""A worker imports this file for its task, so it is kept apart from the tests that load torch."""

from grading.jobs import queue
from grading.store import preferences
from grading.store.database.transactions import reading
from grading.training.encoders import embedding_store
from tests.support.exams import make_exam, wait_for_jobs

TASK = "tests.training.encoders.test_embedding_store_in_jobs:task"


def task(scratch, progress):
    return lambda db: preferences.put(db, "store in use", embedding_store.is_in_use())


def test_a_job_uses_the_store(home, monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    queue.submit(make_exam().id, "Test", TASK, {})
    wait_for_jobs()
    with reading() as db:
        assert preferences.get(db, "store in use", False)
