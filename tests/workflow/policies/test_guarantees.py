from dataclasses import replace

import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.evaluation.guarantee import Promise, find_guarantee
from grading.policy.thresholds import Thresholds
from grading.workflow.exams import exams
from grading.workflow.policies import guarantees, thresholds, weak_spots
from grading.workflow.results import scores, standings
from tests.support.exams import HEADER, add_sitting, make_exam, marked_csv, train_here, wait_for_jobs
from tests.workflow import cohort


@pytest.fixture
def large(home):
    return make_exam(text=marked_csv(500))


def test_sealed_examinees_are_neither_learnt_from_nor_shown(large):
    model = train_here(large, None, "exact", seal=True)
    fresh = set(guarantees.fresh_marks(model)["examinee_id"])
    assert (model.examinees, len(fresh)) == (300, 100)
    assert fresh.isdisjoint(thresholds.trial(model).rows["examinee_id"])
    assert guarantees.fresh_marks(train_here(large, None, "exact")).empty


def test_marks_that_any_figure_has_shown_are_not_fresh(large):
    model = train_here(large, None, "exact")
    add_sitting(large, HEADER + "X1,Q1,insulin,1\n")
    assert guarantees.fresh_marks(model)["examinee_id"].tolist() == ["X1"]
    train_here(large, None, "majority")
    with pytest.raises(UserError, match="no fresh marks"):
        guarantees.try_promise(model, Promise())


def test_a_guarantee_belongs_to_exactly_what_was_tested(large):
    model = train_here(large, None, "exact", seal=True)
    test = guarantees.try_promise(model, Promise())
    rules = thresholds.draft(model)
    assert (rules.overall, test.outcome.matched, test.outcome.wrong) == (test.outcome.threshold, 200, 0)
    assert guarantees.guarantee(model, rules) == test
    for change in [
        {"overall": 0.4},
        {"by_item": {"Q1": 0.9}},
        {"guards": False},
        {"unguarded": frozenset(["Q1"])},
    ]:
        assert guarantees.guarantee(model, replace(rules, **change)) is None
    assert guarantees.guarantee(train_here(large, None, "exact", refit_of_id=model.id), rules) is None

    assert guarantees.try_promise(model, Promise(0.05)).attempt == 1
    thresholds.save_draft(model, replace(rules, by_item={"Q1": 0.9}))
    again = guarantees.try_promise(model, Promise())
    assert again.attempt == 2
    assert guarantees.guarantee(model, thresholds.draft(model)) == again


def test_a_new_mark_does_not_reset_the_count_of_tries(large):
    model = train_here(large, None, "exact", seal=True)
    guarantees.try_promise(model, Promise())
    thresholds.save_draft(model, Thresholds(1, guards=False))
    assert guarantees.try_promise(model, Promise()).attempt == 2
    add_sitting(large, HEADER + "X1,Q1,insulin,1\n")
    assert guarantees.try_promise(model, Promise()).attempt == 3


def test_a_withdrawn_item_is_no_sign_of_drift(large):
    sitting = add_sitting(large, HEADER + "".join(f"X{n},Q1,new {n},\nX{n},Q2,aorta,\n" for n in range(40)))
    thresholds.save_policy(train_here(large, None, "exact"), Thresholds(1), [sitting.id], "Staff")
    assert "need a human" in " ".join(guarantees.drift_in(scores.current(sitting)))
    standings.change_standard(sitting, treatments={"Q1": "withdrawn"})
    assert "need a human" not in " ".join(guarantees.drift_in(scores.current(sitting)))


def test_a_stricter_threshold_is_covered_only_if_the_search_passed_it():
    marked = pd.DataFrame({"examinee_id": range(1000), "confidence": [0.6, 0.7, 0.8, 0.9] * 250})
    marked = marked.assign(item_id="Q1", mark=1.0, suggested_score=1.0, hold="", guard="")
    marked.loc[marked["confidence"] == 0.6, "mark"] = 0.0
    found = find_guarantee(marked, Thresholds(1), Promise())
    assert [t for t in (0.6, 0.601, 0.75, 0.8, 0.801, 0.9) if found.covers(t)] == [0.601, 0.75, 0.8]
    stored_without_a_range = replace(found, strictest=None)
    assert (stored_without_a_range.covers(0.601), stored_without_a_range.covers(0.75)) == (True, False)


def test_trying_a_looser_promise_leaves_the_tighter_one(large):
    model = train_here(large, None, "exact", seal=True)
    tight = guarantees.try_promise(model, Promise(0.03))
    guarantees.try_promise(model, Promise(0.1))
    guarantees.try_promise(model, Promise(0.01, confidence=0.5))
    assert guarantees.guarantee(model, tight.thresholds) == tight


@pytest.mark.parametrize(("marks", "limit"), [(149, 0.02), (148, 0.05), (58, 0.1)])
def test_the_usual_limit_is_offered_unless_it_cannot_be_shown(marks, limit):
    assert guarantees.promise_within_reach(marks).max_error == limit


def test_new_marks_that_fail_the_promise_end_the_guarantee(large):
    model = train_here(large, None, "exact", seal=True)
    guarantees.try_promise(model, Promise())
    add_sitting(large, HEADER + "".join(f"X{n},Q1,insulin,0\n" for n in range(30)))
    assert guarantees.try_promise(model, Promise()).outcome.threshold is None
    assert guarantees.guarantee(model, thresholds.draft(model)) is None


def test_changing_a_sealed_mark_after_seeing_the_score_does_not_help(large):
    model = train_here(large, None, "exact", seal=True)
    sitting = add_sitting(large, HEADER + "".join(f"X{n},Q1,insulin,0\n" for n in range(30)))
    cohort.audit_mark(scores.for_audit(sitting), "", 1, who="Staff")
    assert guarantees.try_promise(model, Promise()).outcome.wrong == 30


def test_an_unlike_sitting_is_noticed(large):
    sitting = add_sitting(large, HEADER + "".join(f"X{n},Q1,something new {n},\n" for n in range(40)))
    model = train_here(large, None, "exact")
    thresholds.save_policy(model, thresholds.draft(model), [sitting.id], "Staff")
    assert (
        "100% of responses need a human" in guarantees.drift_in(scores.current(exams.sittings(large)[-1]))[0]
    )


def test_trying_an_answer_obeys_the_policy(exam, tiny_encoder):
    model = train_here(exam, tiny_encoder)
    rules = replace(thresholds.draft(model), overall=0.5)
    tried = weak_spots.try_answer(model, rules, "Q2", "not the left ventricle")
    assert (tried["status"], tried["guard"]) == ("unmatched", "negation")
    assert (
        weak_spots.try_answer(
            model, replace(rules, unguarded=frozenset(["Q2"])), "Q2", "not the left ventricle"
        )["score"]
        == 1
    )


def test_the_gaming_report_follows_the_policy(exam):
    model = train_here(exam, None, "majority")
    rules = thresholds.draft(model)
    assert weak_spots.gaming_report(model, rules) is None
    weak_spots.start_gaming(model)
    wait_for_jobs()
    assert not weak_spots.gaming_report(model, rules)["credited"].any()
    assert weak_spots.gaming_report(model, replace(rules, guards=False))["credited"].all()


def test_suspect_marks_are_ranked():
    wrong = "".join(f"W{n},Q1,aspirin {n} times,0\nR{n},Q1,insulin {n} units,1\n" for n in range(30))
    slips = "A,Q1,Insulin,0\nB,Q2,the left ventricel,0\nC,Q1,insulin 99 units,0\n"
    exam = make_exam(text=HEADER + slips + wrong + marked_csv().removeprefix(HEADER))
    model = train_here(exam, None, "exact")
    weak_spots.start_suspect_search(model)
    wait_for_jobs()
    found = weak_spots.suspect_marks(model)
    ranked = found["response"].tolist()
    assert ranked[0] == "Insulin"
    assert ranked.index("the left ventricel") < ranked.index("insulin 99 units")
    assert set(found["mark"]) == {0}
