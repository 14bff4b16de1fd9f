import pytest

from grading.common.cache import forget_everything
from grading.jobs import queue
from grading.policy.thresholds import Thresholds
from grading.store.marks import Kind
from grading.ui.common import navigation
from grading.values.settings import Settings
from grading.workflow.exams import exams, merges, next_steps
from grading.workflow.exams.checklist import checklist
from grading.workflow.exams.next_steps import NextStep, next_step
from grading.workflow.models import training
from grading.workflow.policies import thresholds
from grading.workflow.results import releases, standings
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, make_exam, marked_csv, reading_of, train_here
from tests.workflow import cohort
from tests.workflow.cohort import give


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr(queue, "_start_worker", lambda job_id: None)


def step(exam, sitting=None):
    return next_step(exam, sitting)[0]


def stages(exam):
    return ", ".join(f"{stage.value} {state.value}" for stage, state in checklist(exam).items()).lower()


def test_the_checklist_of_a_new_paper_has_four_stages_and_calls_no_skipped_one_done():
    exam, sitting = cohort.unscored({"A": ["insulin"]})
    assert stages(exam) == "responses done, scheme next, marking to do, results to do"
    give(sitting, "insulin", 1)
    assert stages(exam) == "responses done, scheme skipped, marking done, results next"
    keys.set_entry(exam, "Q1", "insulin", 1)
    standings.change_standard(sitting, pass_mark=1)
    releases.release(sitting)
    assert stages(exam) == "responses done, scheme done, marking done, results done"


def test_the_checklist_of_earlier_marks_follows_the_model():
    exam = make_exam()
    later = "audit to do, marking to do, results to do"
    assert stages(exam) == f"responses done, models next, threshold to do, {later}"
    model = train_here(exam, None, "exact")
    assert stages(exam) == f"responses done, models done, threshold next, {later}"
    thresholds.save_policy(model, Thresholds(1), [], "Staff")
    assert stages(exam) == f"responses next, models done, threshold done, {later}"


def test_every_step_leads_somewhere():
    assert set(navigation.FOR_STEP) == set(NextStep)


def test_the_way_from_earlier_marks_to_an_audit():
    exam = make_exam(text=HEADER + "A,Q1,insulin,\n")
    assert step(exam) == NextStep.ADD_SCHEME
    keys.set_entry(exam, "Q1", "glucagon", 0)
    assert step(exam) == NextStep.ADD_MARKS
    add_sitting(exam, marked_csv(), "Marked")
    assert step(exam) == NextStep.TRAIN
    job = training.start_training(exam, "exact", Settings())
    assert step(exam) == NextStep.WAIT
    queue.cancel(job)
    assert step(exam) == NextStep.TRAIN
    model = train_here(exam, None, "exact")
    assert step(exam) == NextStep.CHOOSE_THRESHOLD
    policy = thresholds.save_policy(model, Thresholds(1), [], "Staff")
    assert step(exam) == NextStep.UPLOAD_MORE
    new = add_sitting(exam)
    assert next_step(exam) == (NextStep.APPLY_POLICY, new.id)
    thresholds.apply_policy(policy, [new.id])
    assert step(exam) == NextStep.WAIT


def test_a_paper_with_only_its_systems_credit_goes_on_to_its_scheme():
    assert step(make_exam(text=HEADER + "A,Q1,insulin,1\nB,Q1,insuline,\n")) == NextStep.ADD_SCHEME


def test_the_way_from_an_audit_to_a_release_and_on():
    exam, sitting = cohort.modelled()
    assert step(exam) == NextStep.AUDIT
    give(sitting, "insulin", 1, Kind.AGREE)
    assert step(exam) == NextStep.MARK
    give(sitting, "left side", None, Kind.FLAG)
    assert step(exam) == NextStep.SET_PASS_MARK
    give(sitting, "left side", 1, Kind.ADJUDICATE)
    assert step(exam) == NextStep.SET_PASS_MARK
    standings.change_standard(sitting, pass_mark=1, margin=0)
    assert step(exam) == NextStep.CHECK
    for text in ("aspirin", "aorta", "no"):
        give(sitting, text, 0)
    assert step(exam) == NextStep.RELEASE
    releases.release(sitting)
    assert step(exam) == NextStep.SEE_RELEASE
    standings.change_standard(sitting, pass_mark=0.5)
    assert step(exam) == NextStep.RELEASE
    late = reading_of(HEADER + "Z,Q1,glucose,\n")
    merges.merge(sitting, late, merges.compare(sitting, late))
    assert step(exam) == NextStep.APPLY_POLICY


def test_a_paper_marked_by_hand_needs_no_model_and_a_withdrawn_item_no_human():
    exam, sitting = cohort.unscored({"A": ["insulin", "lv"]})
    give(sitting, "insulin", 1)
    assert step(exam) == NextStep.MARK
    standings.change_standard(sitting, treatments={"Q2": "withdrawn"})
    assert step(exam) == NextStep.SET_PASS_MARK
    newer = add_sitting(exam, HEADER + "B,Q1,other,\n")
    assert (step(exam), step(exam, sitting)) == (NextStep.ADD_MARKS, NextStep.SET_PASS_MARK)
    exams.remove_sitting(newer)
    assert next_step(exam, newer) == (NextStep.SET_PASS_MARK, sitting.id)


def test_the_next_step_is_known_after_a_restart_until_something_changes(monkeypatch):
    exam, sitting = cohort.keyed()
    before = next_steps.next_step(exam)
    forget_everything()
    with monkeypatch.context() as patch:
        patch.setattr(next_steps, "open_desk", None)
        assert next_steps.next_step(exam) == before
    cohort.give(sitting, "left side", 1)
    assert next_steps.next_step(exam) != before
