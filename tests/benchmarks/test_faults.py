"""Short runs of `python -m benchmarks faults`."""

import random

import pytest
from sqlalchemy import delete

from benchmarks.faults import cohorts, kills, team
from grading.store.database import schema
from grading.store.database.transactions import writing
from grading.store.marks import Kind
from grading.workflow.exams import exams
from grading.workflow.marking import decisions
from grading.workflow.results import releases


def test_kills_lose_nothing_that_was_acknowledged():
    figures = kills.run(4, seed=0)
    assert figures["acknowledged"] >= 3
    assert [figures[name] for name in ("lost", "unsound", "damaged_models", "failed_retries")] == [0] * 4


def test_markers_at_once_beside_a_training_job_lose_nothing_and_see_no_error():
    figures = team.run(markers=20, sittings=1, examinees=20, model="exact", seed=0)
    assert figures["decisions"] == 100
    assert [figures[name] for name in ("lost", "errors", "dealt_twice", "failed_trainings")] == [0] * 4


@pytest.mark.parametrize("table", [schema.responses, schema.released_scores, schema.history])
def test_the_check_notices_what_is_half_written(table):
    (sitting,) = exams.sittings(cohorts.marked_exam("Finals", kills.EXAMINEES, random.Random(0)))
    decisions.decide(sitting, [1], Kind.OVERRULE, 1, who="One", why="token")
    releases.release(sitting)
    with writing() as db:
        assert kills.is_sound(db)
        assert "token" in kills.stored_tokens(db)
        db.execute(delete(table))
        assert not kills.is_sound(db)
