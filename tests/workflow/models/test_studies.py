from dataclasses import replace

import pytest

from grading.common import paths
from grading.common.errors import UserError
from grading.common.progress import silent
from grading.evaluation.guarantee import Promise
from grading.jobs import queue
from grading.studies.design import Marks
from grading.studies.estimate import seconds_for
from grading.studies.plan import Split, StudyPlan
from grading.values.settings import Settings
from grading.values.speed import Speed
from grading.workflow.models import studies, training
from grading.workflow.policies import guarantees
from tests.support.exams import make_exam, marked_csv, train_here, wait_for_jobs

PLAN = StudyPlan(models=("majority", "exact"), sizes=(4, 8))


def study_here(exam, monkeypatch, *, seal):
    monkeypatch.setattr(queue, "submit", lambda *_: 0)
    study_id = studies.start(exam, "Quick", PLAN, studies.material(exam, seal=seal), with_key=False)
    studies.perform(paths.folder("scratch"), silent, exam_id=exam.id, study_id=study_id)
    return studies.findings(studies.all_studies(exam)[0])


def test_a_double_click_starts_one_study_and_a_cancelled_one_goes_on():
    exam = make_exam()
    source = studies.material(exam, seal=False)
    ids = {studies.start(exam, "Quick", PLAN, source, with_key=False) for _ in range(2)}
    (study,) = studies.all_studies(exam)
    assert ids == studies.under_way() == {study.id}
    queue.cancel(queue.active_jobs()[0].id)
    studies.resume(exam, study.id)
    wait_for_jobs()
    findings = studies.findings(study)
    assert (findings.is_complete, findings.plan, findings.record.source) == (True, PLAN, "Finals")


def test_sealed_examinees_stay_fit_for_a_guarantee(monkeypatch, tiny_encoder):
    exam = make_exam(text=marked_csv(40))
    sealed = training.training_data(exam, seal=True).sealed
    record = study_here(exam, monkeypatch, seal=True).record
    assert record.pool_examinees + record.test_examinees == 40 - sealed["examinee_id"].nunique() == 32
    assert training.training_data(exam, seal=True).sealed.equals(sealed)
    assert guarantees.try_promise(train_here(exam, tiny_encoder, seal=True), Promise())


def test_marks_that_a_study_used_cannot_test_a_guarantee(monkeypatch, tiny_encoder):
    exam = make_exam(text=marked_csv(40))
    model = train_here(exam, tiny_encoder, seal=True)
    study_here(exam, monkeypatch, seal=False)
    assert training.training_data(exam, seal=True).sealed.empty
    with pytest.raises(UserError, match="no fresh marks"):
        guarantees.try_promise(model, Promise())


def test_an_estimate_grows_with_the_work_and_counts_adapting_once():
    marks = Marks.of(studies.material(make_exam(), seal=False).marked, Split.EXAMINEE)
    speed = Speed("CPU", False, "", 1, [1e-5, 4e-5], [1e-5, 4e-5])
    one = StudyPlan(models=("dapt",), sizes=(8,), settings=Settings(corpus=("notes.txt",)))
    ten = replace(one, seeds=tuple(range(10)))
    assert seconds_for(ten, marks, speed, 0) > 2 * seconds_for(one, marks, speed, 0)
    adapting = [
        seconds_for(plan, marks, speed, 10**6) - seconds_for(plan, marks, speed, 0) for plan in (one, ten)
    ]
    assert adapting[0] == pytest.approx(adapting[1])
    assert adapting[0] > 100
