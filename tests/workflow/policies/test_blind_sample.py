"""Testing a model on an exam that was marked at the desk."""

import pytest

from grading.common.errors import UserError
from grading.evaluation.guarantee import Promise
from grading.scheme.rows import Wording
from grading.store import marks, schemes
from grading.store.database.transactions import writing
from grading.store.marks import Kind
from grading.studies.plan import Split
from grading.workflow.exams import exams
from grading.workflow.exams.next_steps import NextStep, next_step
from grading.workflow.marking import dealing, suggestions
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.models import studies, training
from grading.workflow.policies import blind_sample, guarantees, thresholds
from tests.support import keys
from tests.support.exams import train_here
from tests.workflow import cohort

# Everyone gives one common answer, one that a single other examinee gives too, and one of their own.
WROTE = {f"E{n:02}": ["insulin", f"ward {n // 2}", f"bed {n}"] for n in range(20)}


@pytest.fixture
def desk_exam(home, monkeypatch):
    """Draws take the even examinees, last first, so that each shares an answer with one who is not drawn."""
    monkeypatch.setattr(blind_sample.random, "sample", lambda pool, k: pool[::-1][1::2][:k])
    return cohort.unscored(WROTE)


def mark(sitting, task, leave=()):
    waiting = open_desk(sitting, "First").waiting(task)
    with writing() as db:
        ids = waiting.index[~waiting["response"].isin(leave)].tolist()
        marks.add_decisions(db, sitting, ids, task.kind, 1.0, who="First", why="")


def names(rows):
    return sorted(set(rows["examinee_id"]))


def test_what_people_chose_to_mark_tests_nothing(desk_exam):
    exam, sitting = desk_exam
    mark(sitting, Task.MARK, leave=["bed 3"])
    assert training.training_data(exam).held_out.empty
    assert studies.material(exam, seal=False).marked.empty


def test_a_sitting_marked_in_full_is_used_like_an_uploaded_one(desk_exam):
    exam, sitting = desk_exam
    mark(sitting, Task.MARK)
    assert len(studies.material(exam, seal=False).marks(Split.EXAMINEE, with_key=False).test) == 12
    model = train_here(exam, None, "exact", seal=True)
    assert names(thresholds.trial(model).rows) == ["E16", "E17", "E18", "E19"]
    assert names(guarantees.fresh_marks(model)) == ["E12", "E13", "E14", "E15"]


def test_the_desk_asks_blind_for_what_the_drawn_examinees_lack(desk_exam):
    exam, sitting = desk_exam
    cohort.give(sitting, "insulin", 1)
    blind_sample.draw(sitting, 2)
    desk = open_desk(sitting, "First")
    waiting = desk.waiting(Task.BLIND_CHECK)
    assert waiting["response"].tolist() == ["ward 9", "ward 8", "bed 18", "bed 16"]
    assert set(waiting.index).isdisjoint(desk.waiting(Task.MARK).index)
    assert dealing.take_card(desk, waiting, suggestions.NONE).suggestion is None
    assert next_step(exam)[0] is NextStep.MARK_SAMPLE
    mark(sitting, Task.BLIND_CHECK)
    assert (blind_sample.progress(exam).waiting, next_step(exam)[0]) == (0, NextStep.MARK)


def test_passing_over_a_hard_answer_holds_back_everyone_drawn_after_it(desk_exam):
    exam, sitting = desk_exam
    blind_sample.draw(sitting, 3)
    mark(sitting, Task.BLIND_CHECK, leave=["bed 16"])
    data = training.training_data(exam)
    assert names(data.held_out) == ["E18"]
    assert not {"E14", "E16"} & set(names(data.learn))


def test_a_model_does_not_learn_a_rare_answer_through_the_sample(desk_exam):
    exam, sitting = desk_exam
    cohort.give(sitting, "ward 9", 1)
    blind_sample.draw(sitting, 2)
    mark(sitting, Task.BLIND_CHECK)
    assert cohort.row(sitting, "E17", "Q2")["mark"] == 1
    assert set(training.training_data(exam).learn["response"]) == {"insulin", "ward 9"}
    trial = thresholds.trial(train_here(exam, None, "exact"))
    assert trial.source.startswith("6 marked responses from 2 held-out examinees")
    assert "all given on the Marking page" in trial.source

    mark(sitting, Task.MARK)
    assert "ward 8" in set(training.training_data(exam).learn["response"])


def test_a_model_does_not_learn_a_wording_that_markers_took_from_the_sample_alone(desk_exam):
    exam, sitting = desk_exam
    cohort.give(sitting, "insulin", 1)
    added = [Wording(text, 1.0, "bed") for text in ("bed 1", "bed 18")]
    with writing() as db:
        schemes.add_rows(db, exam.id, "Q3", added, marks.latest_id(db))
    blind_sample.draw(sitting, 2)
    assert training.training_data(exam).key["response"].tolist() == ["bed 1"]
    assert train_here(exam, None, "exact").key_entries == 1


def test_scheme_scores_are_asked_about_but_the_examiners_own_wordings_are_not(home):
    exam, sitting = cohort.unscored({f"E{n}": ["insulin", "the LV", ""] for n in range(4)})
    keys.replace_key(exam, cohort.KEY)
    blind_sample.draw(sitting, 2)
    assert open_desk(sitting, "First").waiting(Task.BLIND_CHECK)["response"].tolist() == ["the LV"]
    assert training.training_data(exam).held_out.empty
    mark(sitting, Task.BLIND_CHECK)
    assert training.training_data(exam).held_out["response"].tolist() == ["the LV"] * 2


def test_the_guarantee_is_tested_on_the_sealed_half_as_first_marked(desk_exam):
    exam, sitting = desk_exam
    cohort.give(sitting, "insulin", 1)
    blind_sample.draw(sitting, 4)
    mark(sitting, Task.BLIND_CHECK)
    model = train_here(exam, None, "exact", seal=True)
    cohort.give(sitting, "insulin", 0, Kind.OVERRULE)
    fresh = guarantees.fresh_marks(model)
    assert (names(thresholds.trial(model).rows), names(fresh)) == (["E16", "E18"], ["E12", "E14"])
    assert set(fresh["mark"]) == {1}
    assert guarantees.try_promise(model, Promise()).outcome.responses == 6
    assert names(studies.material(exam, seal=True).marked) == ["E16", "E18"]


def test_examinees_drawn_after_training_do_not_test_that_model(desk_exam):
    exam, sitting = desk_exam
    cohort.give(sitting, "bed 1", 1)
    model = train_here(exam, None, "exact")
    blind_sample.draw(sitting, 2)
    mark(sitting, Task.BLIND_CHECK)
    assert guarantees.fresh_marks(model).empty


def test_a_sample_only_grows_and_leaves_half_to_learn_from(home):
    exam, sitting = cohort.unscored(WROTE)
    blind_sample.draw(sitting, 6)
    blind_sample.draw(sitting, 3)
    assert blind_sample.progress(exam).drawn == 9
    with pytest.raises(UserError, match="Draw from 1 to 1"):
        blind_sample.draw(exams.sittings(exam)[0], 2)
