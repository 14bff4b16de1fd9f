"""The Threshold page acts on the numbers that were typed and the draft that was shown."""

import pytest

from grading.policy.thresholds import Thresholds
from grading.ui.common import navigation
from grading.workflow.exams import exams
from grading.workflow.policies import guarantees, thresholds
from grading.workflow.results import scores
from tests.support.exams import make_exam, marked_csv, train_here
from tests.ui.test_results import opened, press, rerun, widget, words


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(navigation, "HOME", navigation.THRESHOLD)
    return train_here(make_exam(text=marked_csv(100)), None, "exact", seal=True)


def test_a_limit_that_is_out_of_range_or_missing_tests_nothing(model):
    app = opened("", show="Guarantee")
    assert "cannot be 60. Type a number from 0.1 to 50" in press(app, "Find the", {"At most": 60.0})
    assert "is empty" in press(app, "Find the", {"At most": None})
    assert guarantees.last_test(model) is None
    press(app, "Find the", {"At most": 20.0})
    assert guarantees.last_test(model).promise.max_error == 0.2


@pytest.mark.parametrize("button", ["Find the threshold", "Save and apply"])
def test_a_draft_that_a_colleague_moved_is_neither_tested_nor_saved_unseen(model, button):
    exam = exams.all_exams()[0]
    thresholds.save_draft(model, Thresholds(0.9))
    app = opened("", show="Guarantee")
    thresholds.save_draft(model, Thresholds(0.8, {"Q1": 0.7}))
    assert "the threshold from 0.9 to 0.8, the threshold of Q1 from the usual to 0.7" in press(app, button)
    assert not (guarantees.last_test(model) or thresholds.saved_policies(exam))
    press(app, button)
    assert (guarantees.last_test(model) or thresholds.saved_policies(exam)[0]).thresholds.by_item == {
        "Q1": 0.7
    }


def test_a_refused_policy_keeps_the_reason_that_was_typed(model):
    app = opened("")
    thresholds.save_draft(model, Thresholds(0.8))
    assert "Nothing was saved" in press(app, "Save and apply", {"Why this threshold": "Few errors"})
    assert widget(app, "Why this threshold").value == "Few errors"


def test_one_bad_threshold_is_named_and_the_other_cells_are_kept(model):
    thresholds.save_draft(model, Thresholds(0.9, {"Q1": 0.7}))
    refused = thresholds.set_by_item(model, {"Q1": 95, "Q2": 0.8}, frozenset(["Q2"]))
    assert refused.startswith("Not saved: 95 for Q1.")
    assert thresholds.draft(model) == Thresholds(0.9, {"Q1": 0.7, "Q2": 0.8}, True, frozenset(["Q2"]))
    assert thresholds.set_by_item(model, {}, frozenset()) == ""


def test_a_preview_ends_when_its_draft_is_saved_or_the_auditor_leaves_it(model, monkeypatch):
    (sitting,) = exams.sittings(exams.all_exams()[0])
    policy = thresholds.save_policy(model, thresholds.draft(model), [sitting.id], "Staff")
    assert scores.for_audit(sitting, model.id).policy == policy
    thresholds.save_draft(model, Thresholds(0.6))
    monkeypatch.setattr(navigation, "HOME", navigation.AUDIT)
    app = opened("", preview=str(model.id))
    assert "This is a preview of model 1" in words(app)
    page = press(app, "Show the policy's scores")
    assert "preview" not in page
    assert policy.label in page


def test_a_study_is_not_started_with_the_seeds_from_before_a_bad_number(model, monkeypatch):
    monkeypatch.setattr(navigation, "HOME", navigation.STUDIES)
    app = opened("")
    widget(app, "Seeds").set_value(5000)
    assert "“Seeds” cannot be 5000" in words(rerun(app))
    assert "Start the study" not in [button.label for button in app.button]
