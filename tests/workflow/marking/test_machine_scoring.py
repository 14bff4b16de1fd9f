import pytest

from grading.common.errors import UserError
from grading.store.marks import Kind
from grading.workflow.marking import machine_scoring
from grading.workflow.results import standings
from tests.support import keys
from tests.support.exams import add_sitting, train_here, wait_for_jobs
from tests.workflow.cohort import KEY, csv_of, give, keyed, row, totals_of, undo, unscored


def test_a_new_model_changes_nothing_until_applied_and_then_just_what_was_previewed():
    exam, sitting = keyed()
    keys.set_entry(exam, "Q2", "left side", 0.5)
    keys.set_entry(exam, "Q2", "aorta", None)
    keys.set_entry(exam, "Q3", "no", 1)
    machine_scoring.start(exam, standings.current(sitting))
    wait_for_jobs()
    now = standings.current(sitting)
    # The new entries count at once. The old model still has the one that was taken out.
    assert totals_of(now) == [3, 3, 2, 1, 2.5]
    offered = machine_scoring.candidate(now)
    preview = machine_scoring.preview(now, offered)
    assert standings.differences(now, preview).scores["response"].value_counts().to_dict() == {"aorta": 2}
    machine_scoring.apply(now, offered)
    applied = standings.current(sitting)
    assert applied.rows.equals(preview.rows)
    assert totals_of(applied) == [3, 3, None, None, 2.5]
    assert machine_scoring.candidate(applied) is None


def test_a_persons_mark_outlasts_a_key_that_contradicts_it():
    exam, sitting = keyed()
    give(sitting, "left side", 0)
    keys.set_entry(exam, "Q2", "left side", 1)
    train_here(exam, None, "exact")
    now = standings.current(sitting)
    machine_scoring.apply(now, machine_scoring.candidate(now))
    assert row(sitting, "007", "Q2")[["status", "score"]].tolist() == ["marked", 0]


def test_only_what_a_model_could_learn_from_counts_as_a_change():
    exam, sitting = keyed()
    model = standings.current(sitting).policy.model
    give(sitting, "lv", None, Kind.FLAG)
    standings.change_standard(sitting, pass_mark=2)
    assert machine_scoring.changes_since(model) == 0
    give(sitting, "lv", 1)
    undo(sitting)
    keys.set_entry(exam, "Q1", "metformin", 1)
    assert machine_scoring.changes_since(model) == 3


def test_another_kind_of_model_is_not_offered_as_an_update():
    exam, sitting = keyed()
    train_here(exam, None, "incite")
    assert machine_scoring.candidate(standings.current(sitting)) is None


def test_there_is_no_preview_of_responses_that_the_model_has_not_scored():
    exam, _ = unscored()
    keys.replace_key(exam, KEY)
    train_here(exam, None, "incite")
    now = standings.current(add_sitting(exam, csv_of({"N": ["glucagon"]})))
    assert machine_scoring.preview(now, machine_scoring.candidate(now)) is None


def test_the_machine_cannot_start_from_nothing():
    exam, sitting = unscored()
    with pytest.raises(UserError, match="nothing to learn from"):
        machine_scoring.start(exam, standings.current(sitting))
