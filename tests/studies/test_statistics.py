"""Against examples worked by hand."""

from math import inf, isnan, nan, sqrt

import numpy as np
import pandas as pd
import pytest

from grading.evaluation.comparison import at_equal_error
from grading.evaluation.overall import overall
from grading.studies import statistics
from grading.studies.statistics import Gap


def test_wilcoxon():
    # The ranks are 1, 2, 3, 4, 5 and only rank 2 is negative. 3 of the 32 patterns of signs sum to 2 or less.
    test = statistics.wilcoxon(pd.Series([0.1, -0.2, 0.3, 0.0, 0.4, 0.5]))
    assert (test.statistic, test.p, test.count) == (2, pytest.approx(2 * 3 / 32), 5)
    assert isnan(statistics.wilcoxon(pd.Series([0.0, 0.0])).p)


def test_spearman():
    # The ranks differ by 3, 1, 2, 2: rho = 1 - 6 * 18 / (4 * 15). 4 of the 24 orders are as low.
    test = statistics.spearman(pd.Series([10, 20, 40, 80]), pd.Series([0.3, 0.2, -0.1, 0.0]))
    assert (test.statistic, test.p) == pytest.approx((-0.8, 2 * 4 / 24))
    assert statistics.spearman(pd.Series([1, 2, 3]), pd.Series([1, 5, 6])).p == pytest.approx(1 / 3)
    assert isnan(statistics.spearman(pd.Series([1, 2, 3]), pd.Series([1, 1, 1])).statistic)


def test_figures_that_know_no_threshold():
    # 6 true positives, 2 false negatives, 1 false positive and 3 true negatives.
    rows = pd.DataFrame(
        {"mark": [1] * 8 + [0] * 4, "suggested_score": [1] * 6 + [0, 0, 1, 0, 0, 0], "basis": ""}
    )
    found = overall(rows)
    assert found.accuracy == 9 / 12
    assert found.macro_f1 == pytest.approx((12 / 15 + 6 / 9) / 2)
    assert found.weighted_f1 == pytest.approx((8 * 12 / 15 + 4 * 6 / 9) / 12)
    assert found.balanced_accuracy == pytest.approx((6 / 8 + 3 / 4) / 2)
    assert found.overall_kappa == pytest.approx((108 - 76) / (144 - 76))


def test_no_suggestion_is_wrong_and_no_class_of_its_own():
    rows = pd.DataFrame({"mark": [1, 1, 0], "suggested_score": [1, nan, 0], "basis": ""})
    assert overall(rows).macro_f1 == pytest.approx((2 / 3 + 1) / 2)


def runs(accuracies, drawn):
    seeds = range(len(accuracies))
    return pd.DataFrame(
        {"size": 5, "seed": seeds, "accuracy": accuracies, "accuracy_draws": [drawn] * len(seeds)}
    )


def test_a_gap_adds_the_noise_of_the_test_to_that_of_the_seeds():
    found = statistics.gap(
        runs([0.5] * 3, [0.5] * 3), runs([0.6, 0.7, 0.8], [0.68, 0.7, 0.72]), "accuracy", 10
    )
    of_test, of_seeds = 2.262 * 0.02 * sqrt(10 / 9), 4.303 * 0.1 / sqrt(3)
    assert (found.value, found.margin) == pytest.approx((0.2, sqrt(of_test**2 + of_seeds**2)), rel=1e-3)
    assert found.is_noise
    assert not Gap(-0.2, 0.1).is_noise
    assert Gap(nan, inf).is_noise


def test_examinees_who_all_fare_alike_do_not_make_a_gap_certain():
    before, after = runs([0.5], [0.5] * 3), runs([1.0], [1.0] * 3)
    assert statistics.gap(before, after, "accuracy", 1) == Gap(0.5, inf)
    assert statistics.gap(before, after, "accuracy", 300).margin == pytest.approx(3 / 300, rel=0.01)


def test_draws_are_of_whole_examinees():
    rows = pd.DataFrame(
        {"examinee_id": np.repeat(["A", "B"], 50), "mark": 1, "suggested_score": np.repeat([1, 0], 50)}
    ).assign(confidence=np.repeat([0.9, 0.8], 50), hold="")
    drawn = statistics.draws(rows, 0.01)
    assert set(drawn["accuracy"]) == {0, 0.5, 1}
    assert drawn["coverage"] == drawn["accuracy"]


def test_with_one_examinee_every_draw_is_the_test_itself():
    rng = np.random.default_rng(1)
    confidence = rng.integers(0, 40, 300) / 40
    rows = pd.DataFrame(
        {"confidence": confidence, "suggested_score": 1.0 * (rng.random(300) < confidence**0.2)}
    )
    rows = rows.assign(examinee_id="A", item_id="Q", mark=1, guard="", hold=rng.choice(["", "", "held"], 300))
    expected = at_equal_error(rows, 0.1, guards=False)["scored"].mean()
    assert 0.2 < expected < 0.66
    assert statistics.draws(rows, 0.1)["coverage"] == pytest.approx([expected] * statistics.DRAWS, abs=1e-5)


def test_a_run_that_seeds_share_counts_once():
    rows = [
        (model, 5, seed, model, accuracy)
        for model, accuracy in [("a", 0.5), ("b", 0.75)]
        for seed in range(9)
    ]
    table = pd.DataFrame(rows, columns=["model", "size", "seed", "run", "accuracy"])
    assert statistics.gains(table, "a", "b")["gain"].tolist() == [0.25]
