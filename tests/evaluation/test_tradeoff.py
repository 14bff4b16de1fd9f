from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, f1_score

from grading.common.errors import UserError
from grading.evaluation import tradeoff
from grading.evaluation.intervals import share_of
from grading.evaluation.splits import held_out_examinees
from grading.policy.thresholds import Thresholds, decide


def held_out(levels, size=400, seed=0):
    rng = np.random.default_rng(seed)
    mark = rng.choice(levels, size)
    return pd.DataFrame(
        {
            "examinee_id": rng.integers(40, size=size).astype(str),
            "item_id": rng.choice(["A", "B", "C"], size),
            "mark": mark,
            "suggested_score": np.where(rng.random(size) < 0.8, mark, rng.choice(levels, size)),
            "confidence": rng.integers(400, 1001, size) / 1000,
            "hold": np.where(rng.random(size) < 0.1, "Held.", ""),
            "reason": "Because.",
            "guard": np.where(rng.random(size) < 0.1, "side", ""),
            "guard_reason": "Guarded.",
        }
    )


@pytest.mark.parametrize("levels", [[0.0, 1.0], [0.0, 2.0], [0.0, 0.5, 1.0], [0.0, 1.0, 2.0]])
@pytest.mark.parametrize(
    "rules", [Thresholds(0, guards=False), Thresholds(0, {"A": 0.9, "C": 0.0}, unguarded=frozenset("A"))]
)
def test_the_curve_is_the_policy_and_scikit_learn_at_each_stop(levels, rules):
    rows = held_out(levels)
    curve = tradeoff.curve(rows, np.arange(500, 1001) / 1000, rules)
    for point in curve.iloc[:460:45].itertuples():
        matched = decide(rows, replace(rules, overall=point.threshold)).query("status == 'matched'")
        truth, given = matched["mark"].astype(str), matched["score"].astype(str)
        how = {"average": "macro"} if len(levels) > 2 else {"pos_label": str(levels[-1])}
        assert point.f1 == pytest.approx(f1_score(truth, given, **how))
        assert point.f1_low < point.f1 < point.f1_high
        assert point.kappa == pytest.approx(cohen_kappa_score(truth, given))
        assert point.unmatched == len(rows) - len(matched)
        assert point.wrongly_credited == (matched["score"] > matched["mark"]).sum()
        assert point.wrongly_refused == (matched["score"] < matched["mark"]).sum()


def test_the_item_table_and_the_error_list_add_up_to_the_figures():
    rows, limits = held_out([0.0, 1.0]), Thresholds(0.7, {"B": 0.95})
    figures, table = tradeoff.figures(rows, limits), tradeoff.by_item(rows, limits)
    assert table["unmatched"].sum() == figures.unmatched
    assert table["wrongly_credited"].sum() == figures.wrongly_credited > 0
    assert len(tradeoff.errors(rows, limits)) == figures.wrongly_credited + figures.wrongly_refused


def test_guards_cost_and_catch_exactly_what_switching_them_off_adds():
    rows, limits = held_out([0.0, 1.0]), Thresholds(0.7, unguarded=frozenset("B"))
    on, off = tradeoff.figures(rows, limits), tradeoff.figures(rows, replace(limits, guards=False))
    stopped = tradeoff.stopped_by_guards(rows, limits)
    assert len(stopped) == on.unmatched - off.unmatched > 0
    assert stopped["catches"].sum() == len(tradeoff.errors(rows, replace(limits, guards=False))) - len(
        tradeoff.errors(rows, limits)
    )
    assert stopped["wrongly_credited"].sum() == off.wrongly_credited - on.wrongly_credited
    assert stopped["wrongly_refused"].sum() == off.wrongly_refused - on.wrongly_refused
    assert set(stopped["item_id"]) == {"A", "C"}
    assert set(decide(rows, limits).loc[stopped.index, "reason"]) == {"Guarded."}


def test_a_stopped_score_is_too_high_too_low_or_right():
    rows = held_out([0.0, 1.0], size=4).assign(
        suggested_score=[1, 0, 0.5, 0], mark=[0, 1, 1, 0], confidence=1.0, hold="", guard="unfamiliar"
    )
    stopped = tradeoff.stopped_by_guards(rows, Thresholds(0.5))
    assert stopped[["wrongly_credited", "wrongly_refused", "costs"]].sum().tolist() == [1, 2, 1]


def test_f1_is_undefined_when_nothing_matches():
    figures = tradeoff.figures(held_out([0.0, 1.0]).assign(hold="Held."), Thresholds(0.5))
    assert figures.matched == 0
    assert np.isnan([figures.f1, figures.f1_low, figures.kappa, figures.agreement]).all()


def test_an_unmatched_response_has_no_score_and_says_why():
    rows = held_out([1.0], size=3).assign(
        confidence=[0.95, 0.9499, 1.0], hold=["", "", "Too long."], guard=""
    )
    decided = decide(rows, Thresholds(0.95), "similarity")
    assert decided["status"].tolist() == ["matched", "unmatched", "unmatched"]
    assert decided["score"].isna().tolist() == [False, True, True]
    assert decided["reason"].tolist() == [
        "Because.",
        "Its similarity is below the threshold of 0.95.",
        "Too long.",
    ]


@pytest.mark.parametrize("value", [-0.1, 95, float("nan")])
def test_a_threshold_out_of_range_is_refused(value):
    with pytest.raises(UserError, match="from 0 to 1"):
        Thresholds(value)


def test_no_errors_give_the_exact_binomial_bound():
    estimate = share_of(np.zeros(30), np.full(30, 10))
    assert (estimate.low, estimate.high) == pytest.approx(tuple(binomtest(0, 300).proportion_ci()))


def test_errors_that_share_an_examinee_widen_the_interval():
    trials = np.full(30, 10)
    spread, bunched = share_of(np.arange(30) < 10, trials), share_of(10 * (np.arange(30) < 1), trials)
    assert spread.value == pytest.approx(bunched.value)
    assert spread.high == pytest.approx(binomtest(10, 300).proportion_ci().high)
    assert bunched.high == pytest.approx(binomtest(1, 30).proportion_ci().high, abs=0.005)


def test_the_last_fifth_is_by_time_and_else_by_file_order():
    times = pd.date_range("2026-01-01", periods=10)[::-1]
    rows = pd.DataFrame({"examinee_id": list("jihgfedcba"), "submitted_at": times})
    assert held_out_examinees(rows) == ["i", "j"]
    rows.loc[3, "submitted_at"] = pd.NaT
    assert held_out_examinees(rows) == ["b", "a"]
    assert held_out_examinees(rows.head(2)) == ["j"]
    assert held_out_examinees(rows.head(1)) == []
