"""A released model gets the newest guards as a new model, and nothing that rests on the old one moves."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest

from grading.common import paths
from grading.common.errors import UserError
from grading.common.progress import silent
from grading.evaluation.guarantee import Promise
from grading.jobs import queue
from grading.language.registry import NEWEST_VERSION
from grading.model.fitted import Model
from grading.model.newer_guards import renewed
from grading.ui.common import navigation
from grading.values.settings import Settings
from grading.workflow.exams import exams
from grading.workflow.marking import machine_scoring
from grading.workflow.models import newer_guards, training
from grading.workflow.policies import guarantees, thresholds
from grading.workflow.results import releases, standings
from tests.released.adapter import STORED
from tests.support.exams import store_result, train_here, wait_for_jobs
from tests.ui.test_results import opened, press, words


@pytest.fixture
def released(home):
    """An exam, its sitting, and the policy that scores it, which has version 1 of the guards and a guarantee."""
    shutil.copytree(STORED / "clinic/data", home, dirs_exist_ok=True)
    exam = next(exam for exam in exams.all_exams() if exam.id == 2)
    sitting = exams.sittings(exam)[-1]
    policy = standings.current(sitting).policy
    guarantees.try_promise(policy.model, Promise(0.3))
    return exam, sitting, policy


def marks_in(model):
    return [sorted(s for reference in item.references for s in reference.every_score) for item in model.items]


def renew_here(model):
    finish = newer_guards.renew(paths.folder("scratch"), silent, model_id=model.id)
    store_result(finish)
    return newer_guards.successor(model)


def test_the_new_model_has_the_same_marks_and_test_and_no_guarantee(released):
    _, _, policy = released
    old = policy.model
    assert newer_guards.successor(old) is None
    new = renew_here(old)
    assert (old.settings.guards_version, new.settings.guards_version) == (1, NEWEST_VERSION)
    for fact in ("name", "marks", "examinees", "key_entries", "sitting_ids", "held_out_digest"):
        assert getattr(new, fact) == getattr(old, fact)
    assert thresholds.trial(new).rows["mark"].equals(thresholds.trial(old).rows["mark"])
    assert guarantees.fresh_marks(new).equals(guarantees.fresh_marks(old))
    assert guarantees.guarantee(old, policy.thresholds)
    assert guarantees.guarantee(new, policy.thresholds) is None


def test_scores_change_only_when_applied_and_as_previewed_and_releases_never(released):
    exam, sitting, policy = released

    def as_released():
        return [
            standings.released(sitting, each).rows["score"].tolist()
            for each in releases.all_releases(sitting)
        ]

    before, frozen = standings.current(sitting).rows, as_released()
    new = renew_here(policy.model)
    now = standings.current(sitting)
    assert now.rows.equals(before)
    offered = machine_scoring.candidate(now)
    preview = machine_scoring.preview(now, offered)
    assert offered.model == new
    machine_scoring.apply(now, offered)
    assert standings.current(sitting).rows.equals(preview.rows)
    assert policy in thresholds.saved_policies(exam)
    assert frozen
    assert as_released() == frozen


def test_a_model_that_has_had_an_erasure_and_whose_encoder_folder_is_gone(released):
    exam = next(exam for exam in exams.all_exams() if exam.id == 3)
    old = training.trained_models(exam)[0]
    before, after = (Model.load(model.path) for model in (old, renew_here(old)))
    assert after.examinees == before.examinees
    assert marks_in(after) == marks_in(before)


def test_a_right_answer_in_new_words_loses_its_zero(tmp_path):
    key = pd.DataFrame(
        {"item_id": "Q", "response": ["aspirin", "dipyridamole", ""], "score": [1.0, 0.0, 0.5]}
    )
    old = Model.fit(
        key.assign(examinee_id="E1").head(0), "majority", settings=Settings(guards_version=1), key=key
    )
    old.save(tmp_path)
    new = renewed(tmp_path)
    asked = pd.DataFrame({"item_id": "Q", "response": ["Disprin"]})
    outcomes = [model.predict(asked).loc[0, ["suggested_score", "guard"]].tolist() for model in (old, new)]
    assert outcomes == [[0, ""], [0, "unfamiliar"]]
    assert new.items == old.items


def test_a_tuned_model_from_another_computer_keeps_its_marks_examinees_and_settings():
    folder = STORED / "clinic/models/acta-plus"
    old, new = Model.load(folder), renewed(folder)
    assert (marks_in(new), new.examinees, new.questions) == (marks_in(old), old.examinees, old.questions)
    assert new.settings == replace(old.settings, guards_version=NEWEST_VERSION)


def test_a_classifier_from_elsewhere_is_not_replaced_by_one_trained_here(released):
    with pytest.raises(UserError, match="load it again"):
        newer_guards.start(replace(released[2].model, name="bert"))


def test_whatever_is_trained_anew_gets_the_newest_guards(released, monkeypatch):
    exam, sitting, policy = released
    versions = []
    monkeypatch.setattr(queue, "submit", lambda *job: versions.append(job[-1]["settings"]["guards_version"]))
    training.start_refit(policy.model)
    training.start_retraining(exam, policy.model)
    machine_scoring.start(exam, standings.current(sitting))
    assert versions == [NEWEST_VERSION] * 3


def test_a_refit_says_that_its_figures_were_measured_with_older_guards(released):
    exam, _, policy = released
    refit = train_here(exam, None, "incite", refit_of_id=policy.model.id)
    assert "has newer guards" in thresholds.trial(refit).source
    assert "has newer guards" not in thresholds.trial(policy.model).source


def test_the_pages_offer_them_and_show_a_preview_wherever_they_can_be_applied(released, monkeypatch):
    exam, sitting, _ = released

    def visit(page, tab="", **query):
        monkeypatch.setattr(navigation, "HOME", page)
        return opened(tab, exam=str(exam.id), sitting=str(sitting.id), **query)

    app = visit(navigation.MODELS, "Train")
    assert "Version 1 of the guards checks only credit" in words(app)
    assert "Version 1 of the guards checks only credit" in words(visit(navigation.MARKING, task="Machine"))
    press(app, "Train the new model")
    wait_for_jobs()
    assert "Model 2 is this model with the newer guards" in words(visit(navigation.MODELS, "Train"))
    new = training.trained_models(exam)[0]
    thresholds.save_policy(new, thresholds.draft(new), [], "Staff")
    for page, query in [
        (navigation.MARKING, {"task": "Machine"}),
        (navigation.THRESHOLD, {}),
        (navigation.RESULTS, {"release": "0"}),
    ]:
        shown = words(visit(page, **query))
        assert "from version 1 to version 2. The guarantee does not carry over" in shown
