"""Deleting a model, and work that outlives the row that it rested on."""

import os
import time
from dataclasses import asdict

import pytest
from sqlalchemy import update

from grading.common import paths
from grading.common.errors import UserError
from grading.common.progress import silent
from grading.jobs import queue
from grading.policy.thresholds import Thresholds
from grading.store import guarantees as stored_guarantees
from grading.store import preferences
from grading.store.database import schema
from grading.store.database.transactions import reading, writing
from grading.training.adaptation.record import ABANDONED_DAYS
from grading.ui.common import navigation
from grading.values.settings import LexiconEntry, Settings
from grading.values.speed import Speed
from grading.workflow.exams import corrections, exams, versions
from grading.workflow.models import deletion, materials, tasks, training, transfer
from grading.workflow.office import backups, erasures, restoration
from grading.workflow.policies import guarantees, thresholds, weak_spots
from grading.workflow.results import standings
from tests.support.exams import (
    HEADER,
    add_sitting,
    make_exam,
    marked_csv,
    reading_of,
    store_result,
    train_here,
)
from tests.ui.deck_stand_in import click
from tests.workflow.office.rich import _run, rows_of
from tests.workflow.office.test_pages_after import run, words_of


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr(queue, "_start_worker", lambda job_id: None)


@pytest.fixture
def unreleased(exam):
    """The rich exam without releases or jobs. Its model has a policy, a tested promise and a blind check."""
    with writing() as db:
        db.execute(schema.releases.delete())
        db.execute(schema.jobs.delete())
    return exam


def open_page(title, monkeypatch, **query):
    with writing() as db:
        preferences.put(db, "speed", vars(Speed("CPU, float32", False, "", 1, [1e-5, 4e-5], [1e-5, 4e-5])))
    return run(title, monkeypatch, **query)


def press(app, label):
    click(app, label).run()
    assert not app.exception


@pytest.mark.parametrize("place", ["learnt from", "held out"])
def test_a_model_is_not_stored_if_a_sitting_of_its_marks_went_during_training(place):
    exam = make_exam()
    add_sitting(exam, HEADER + "X1,Q1,kumquat,0\n")
    asked = {"exam_id": exam.id, "name": "exact", "settings": asdict(Settings())}
    finish = tasks.train(paths.folder("scratch"), silent, **asked)
    exams.remove_sitting(exams.sittings(exam)[place == "held out"])
    with pytest.raises(UserError, match="was removed meanwhile"):
        store_result(finish)
    assert (training.trained_models(exam), train_here(exam, None, "exact").number) == ([], 1)


def test_a_model_is_not_stored_if_its_responses_were_corrected_during_training():
    exam = make_exam()
    asked = {"exam_id": exam.id, "name": "exact", "settings": asdict(Settings())}
    finish = tasks.train(paths.folder("scratch"), silent, **asked)
    corrections.correct(
        exams.sittings(exam)[0], reading_of(marked_csv().replace("E00,Q1,insulin", "E00,Q1,pear"))
    )
    with pytest.raises(UserError, match="were corrected meanwhile"):
        store_result(finish)


def test_models_opens_with_a_model_whose_sitting_is_gone(monkeypatch):
    train_here(make_exam(), None, "exact")
    with writing() as db:
        db.execute(update(schema.models).values(sitting_ids=[99]))
    assert "from a removed sitting" in words_of(open_page("Models", monkeypatch))


def test_the_suspect_marks_of_a_removed_sitting_are_not_listed():
    exam = make_exam()
    model, mistake = train_here(exam, None, "exact"), add_sitting(exam, HEADER + "X1,Q1,insulin,0\n")
    _run(weak_spots.find_suspect_marks, model_id=model.id)
    assert mistake.id in weak_spots.suspect_marks(model)["sitting_id"].tolist()
    exams.remove_sitting(mistake)
    assert mistake.id not in weak_spots.suspect_marks(model)["sitting_id"].tolist()


def test_asking_for_work_in_a_deleted_exam_gets_a_plain_message():
    exam = make_exam()
    erasures.delete_exam(exam)
    with pytest.raises(UserError, match="has just been removed"):
        training.start_training(exam, "exact", Settings())


def test_a_model_stays_while_a_release_or_a_refit_rests_on_it(exam):
    with pytest.raises(UserError, match='results of "This year" rest on model 1'):
        deletion.delete_model(training.trained_models(exam)[0])
    second = train_here(exam, None, "exact")
    refit = train_here(exam, None, "exact", refit_of_id=second.id)
    with pytest.raises(UserError, match="Delete model 3 first"):
        deletion.delete_model(second)
    deletion.delete_model(refit)
    deletion.delete_model(second)
    assert [model.number for model in training.trained_models(exam)] == [1]


def test_deleting_keeps_marks_and_numbers_and_makes_no_used_mark_fresh(unreleased, home):
    exam, before = unreleased, rows_of()
    (model,), sitting = training.trained_models(exam), exams.sittings(exam)[-1]
    fresh, marks = guarantees.fresh_marks(model), standings.current(sitting).rows["mark"]
    shown = deletion.preview(model)
    assert (shown.policies, shown.sittings, shown.has_blind_check) == ([1], ["This year"], True)
    deletion.delete_model(model, shown=shown)

    assert (training.trained_models(exam), thresholds.saved_policies(exam), list(home.glob("models/*"))) == (
        [],
        [],
        [],
    )
    now = standings.current(sitting)
    assert (now.policy, rows_of()["decisions"], rows_of()["predictions"]) == (None, before["decisions"], [])
    assert now.rows["mark"].equals(marks)
    by_key = now.rows["response"].str.lower().eq("insulin") | now.rows["response"].eq("left ventricle")
    assert now.rows["score"].equals(marks.fillna(by_key[by_key].astype(float)))
    new = train_here(exam, None, "incite", seal=True)
    assert (new.number, thresholds.save_policy(new, Thresholds(0.9), [], "Office").number) == (2, 2)
    assert guarantees.fresh_marks(new).equals(fresh)
    with reading() as db:
        assert len(stored_guarantees.tests(db, exam.id)) == 1
    restoration.restore(restoration.plan(backups.back_up_everything().file, beside=True))
    assert [[m.number for m in training.trained_models(each)] for each in exams.all_exams()] == [[2], [2]]


def test_jobs_and_open_pages_of_a_deleted_model_end_cleanly(unreleased):
    (model,), (policy,) = training.trained_models(unreleased), thresholds.saved_policies(unreleased)
    sitting_ids, job_id = [exams.sittings(unreleased)[-1].id], training.start_refit(model)
    deletion.delete_model(model)
    assert queue.get(job_id).state == queue.State.CANCELLED
    for deed in [
        lambda: thresholds.save_policy(model, Thresholds(0.7), sitting_ids, "Office"),
        lambda: thresholds.apply_policy(policy, sitting_ids),
        lambda: tasks.score(paths.folder("scratch"), silent, model_id=model.id),
        lambda: train_here(unreleased, None, "exact", refit_of_id=model.id),
        lambda: transfer.export(model),
        lambda: deletion.delete_model(model),
    ]:
        with pytest.raises(UserError, match="model has been deleted"):
            deed()
    assert exams.sittings(unreleased)[-1].policy_id is None


@pytest.mark.parametrize(("applied", "message"), [(True, "applied a policy"), (False, "a new policy")])
def test_a_model_that_a_colleague_has_just_put_to_use_is_not_deleted_unseen(applied, message):
    exam = make_exam()
    model = train_here(exam, None, "exact")
    seen, shown = versions.latest(), deletion.preview(model)
    thresholds.save_policy(model, Thresholds(1), [exams.sittings(exam)[0].id] * applied, "Dana")
    with pytest.raises(UserError, match=message):
        deletion.delete_model(model, seen=seen, shown=shown)


def test_every_page_opens_after_its_model_is_deleted(unreleased, monkeypatch):
    (model,) = training.trained_models(unreleased)
    deletion.delete_model(model)
    for place in navigation.ALL:
        shown = words_of(open_page(place.title, monkeypatch, model=str(model.id)))
        assert shown
        assert 'role="alert"' not in shown, place.title


def test_opening_models_clears_abandoned_checkpoints_with_no_new_adaptation(home, monkeypatch):
    make_exam()
    for name, days in [("old", ABANDONED_DAYS + 1), ("recent", 1)]:
        (work := home / "adapting" / name).mkdir(parents=True)
        (work / "checkpoint.safetensors").touch()
        os.utime(work, (time.time() - days * 24 * 3600,) * 2)
    open_page("Models", monkeypatch)
    assert [path.parent.name for path in home.glob("adapting/*/*")] == ["recent"]


def test_a_colleagues_lexicon_is_not_overwritten_unseen(monkeypatch):
    exam, theirs = make_exam(), (LexiconEntry("left ventricle", "lv"),)
    app = open_page("Scheme", monkeypatch, tab="Lexicon")
    materials.save_lexicon(exam, theirs)
    press(app, "Back to the starting list")
    assert "someone else changed the lexicon" in words_of(app)
    assert materials.lexicon(exam.id) == theirs
    press(app, "Back to the starting list")
    assert materials.lexicon(exam.id) != theirs
    press(app, "Undo the last change")
    assert materials.lexicon(exam.id) == theirs
