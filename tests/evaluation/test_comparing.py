import numpy as np
import pandas as pd
import pytest

from grading.evaluation import comparison
from grading.evaluation.calibration import calibration
from grading.evaluation.overall import overall
from grading.values.predictions import Evidence


def classified(chance_of_1, marks):
    chance = np.array(chance_of_1)
    return pd.DataFrame(
        {
            "response_id": range(len(marks)),
            "item_id": "Q",
            "mark": np.array(marks, dtype=float),
            "suggested_score": (chance > 0.5).astype(float),
            "confidence": np.maximum(chance, 1 - chance),
            "basis": "classifier",
            "hold": "",
            "guard": "",
            "evidence": [Evidence(probabilities=((0.0, 1 - p), (1.0, p))).to_json() for p in chance_of_1],
        }
    )


def test_brier_score_and_calibration_error_on_a_worked_example():
    found = calibration(classified([0.95, 0.05, 0.75, 0.25], [1, 0, 0, 0]))
    assert found.brier == pytest.approx((0.05**2 + 0.05**2 + 0.75**2 + 0.25**2) / 4)
    assert found.bins["responses"].tolist() == [2, 2]
    assert found.ece == pytest.approx(0.5 * abs(0.5 - 0.75) + 0.5 * abs(1 - 0.95))


def test_only_a_classifier_has_a_calibration():
    assert calibration(classified([0.9], [1]).assign(basis="nearest")) is None


def test_a_missing_suggestion_counts_as_wrong_overall():
    rows = classified([0.9, 0.9, 0.1, 0.1], [1, 1, 0, 0]).assign(suggested_score=[1, 1, 0, np.nan])
    assert overall(rows).accuracy == 0.75
    assert overall(rows).weighted_f1 == pytest.approx((1 + 2 / 3) / 2)


@pytest.mark.parametrize("rate", [0, 0.05, 0.2])
def test_the_lowest_threshold_is_the_one_that_trying_them_all_finds(rate):
    rng = np.random.default_rng(1)
    chance = rng.integers(1, 100, 300) / 100
    rows = classified(chance.tolist(), rng.random(300) < (chance > 0.5) * 0.2 + chance * 0.8)
    wrong = rows["suggested_score"] != rows["mark"]
    allowed = [t for t in rows["confidence"] if wrong[rows["confidence"] >= t].mean() <= rate]
    assert comparison.lowest_threshold(rows, rate, guards=True) == min(allowed)
    outcome = comparison.at_equal_error(rows, rate, guards=True)
    assert outcome["scored"].sum() == (rows["confidence"] >= min(allowed)).sum()


def test_nothing_is_scored_when_no_threshold_is_good_enough():
    assert not comparison.at_equal_error(classified([0.99, 0.6], [0, 1]), 0.1, guards=True)["scored"].any()


def test_fixed_and_broken():
    before, after = classified([0.9, 0.1, 0.9, 0.1], [1] * 4), classified([0.9, 0.9, 0.1, 0.1], [1] * 4)
    fixed, broken = comparison.fixed_and_broken(before, after[::-1])
    assert (fixed["response_id"].tolist(), broken["response_id"].tolist()) == ([1], [2])
