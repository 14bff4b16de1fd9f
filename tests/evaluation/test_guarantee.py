import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from grading.common.errors import UserError
from grading.evaluation.drift import differences
from grading.evaluation.guarantee import Promise, fewest_marks, find_guarantee
from grading.policy.thresholds import Thresholds

RULES = Thresholds(0.9)


def marked(confidence, wrong, each=1):
    """Every mark is 1, so every error is a refusal."""
    return pd.DataFrame(
        {
            "examinee_id": np.arange(len(confidence)) // each,
            "item_id": "Q",
            "confidence": confidence,
            "mark": 1.0,
            "suggested_score": np.where(wrong, 0.0, 1.0),
            "hold": "",
            "guard": "",
        }
    )


def test_it_takes_299_checks_without_an_error_to_claim_one_in_100():
    assert fewest_marks(0.01, 0.05) == 299
    enough, short = (find_guarantee(marked(np.ones(n), False), RULES, Promise(0.01)) for n in (299, 290))
    assert enough.threshold == 0
    # The second try has half the risk, and 0.99 ** 368 is the first power under 0.025.
    assert (short.threshold, short.more_marks) == (None, 368 - 290)
    assert find_guarantee(marked(np.ones(368), False), RULES, Promise(0.01), attempt=2).threshold == 0


def test_the_threshold_is_the_last_before_a_binomial_test_fails():
    confidence = np.linspace(1, 0.5, 2001).round(6)
    wrong = (np.arange(2001) % 10 == 0) & (confidence < 0.8)
    found = find_guarantee(marked(confidence, wrong), RULES, Promise(0.02))

    def p_value(threshold):
        return binom.cdf(wrong[confidence >= threshold].sum(), (confidence >= threshold).sum(), 0.02)

    assert p_value(found.threshold) <= 0.05 < p_value(round(found.threshold - 0.001, 3))
    assert found.wrong == wrong[confidence >= found.threshold].sum()


def test_the_promise_is_broken_no_more_often_than_it_allows_when_errors_bunch_in_examinees():
    """The true error at threshold t is 0.1 * (1 - t), which passes 2% below 0.8."""
    rng, found = np.random.default_rng(0), []
    for _ in range(200):
        confidence = rng.uniform(0.5, 1, 4000)
        proneness = np.repeat(rng.choice([0.5, 3.0], 200, p=[0.8, 0.2]), 20)
        wrong = rng.random(4000) < 0.2 * (1 - confidence) * proneness
        found.append(find_guarantee(marked(confidence, wrong, each=20), RULES, Promise(0.02)).threshold)
    given = np.array([threshold for threshold in found if threshold is not None])
    assert len(given) > len(found) / 2
    assert (given < 0.8).sum() <= 0.05 * len(found)


def test_errors_in_one_examinee_count_for_less_than_independent_ones():
    wrong = np.arange(1000) < 10
    assert find_guarantee(marked(np.ones(1000), wrong), RULES, Promise()).threshold is not None
    bunched = find_guarantee(marked(np.ones(1000), wrong, each=10), RULES, Promise())
    assert bunched.threshold is None
    assert bunched.effective < 150
    assert bunched.more_marks > 0


def test_wrongly_credited_answers_have_a_limit_of_their_own():
    refusing = marked(np.ones(1000), np.arange(1000) % 100 == 0)
    crediting = refusing.assign(mark=refusing["suggested_score"], suggested_score=1.0)
    promise = Promise(0.05, max_credited=0.005)
    assert find_guarantee(refusing, RULES, promise).threshold is not None
    assert find_guarantee(crediting, RULES, promise).threshold is None


def test_wrongly_refused_answers_have_a_limit_of_their_own():
    refusing = marked(np.ones(1000), np.arange(1000) % 100 == 0)
    crediting = refusing.assign(mark=refusing["suggested_score"], suggested_score=1.0)
    promise = Promise(0.05, max_refused=0.005)
    failed = find_guarantee(refusing, RULES, promise)
    assert (failed.threshold, failed.wrongly_refused, failed.wrongly_credited) == (None, 10, 0)
    assert find_guarantee(crediting, RULES, promise).threshold is not None


def test_more_marks_do_not_help_a_model_that_is_too_often_wrong():
    found = find_guarantee(marked(np.ones(1000), np.arange(1000) % 10 == 0), RULES, Promise())
    assert (found.threshold, found.more_marks) == (None, None)


def test_with_few_marks_the_advice_rests_on_the_threshold_that_could_pass():
    """60 sure answers, all right, and 40 doubtful ones with 8 errors: 183 sure ones would do at the second try."""
    found = find_guarantee(marked(np.repeat([1, 0.6], [60, 40]), np.arange(100) >= 92), RULES, Promise())
    assert (found.threshold, found.matched, found.wrong, found.more_marks) == (None, 60, 0, 205)


def test_nothing_is_promised_when_nothing_is_matched():
    assert (
        find_guarantee(marked(np.ones(500), False).assign(hold="Held."), RULES, Promise()).threshold is None
    )


def test_a_second_try_is_stricter():
    rows = marked(np.ones(160), False)
    assert find_guarantee(rows, RULES, Promise()).threshold is not None
    assert find_guarantee(rows, RULES, Promise(), attempt=2).threshold is None


def test_a_promise_out_of_range_is_refused():
    with pytest.raises(UserError):
        Promise(2)


def cohort(seed, unmatched=0.1, length=10, item_b=None):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"examinee_id": np.arange(1000) // 10, "item_id": list("ABCDEFGHIJ") * 100})
    chance = np.where(rows["item_id"] == "B", item_b or unmatched, unmatched)
    return rows.assign(
        status=np.where(rng.random(1000) < chance, "unmatched", "matched"),
        suggested_score=rng.integers(2, size=1000),
        response=["x" * n for n in rng.poisson(length, 1000)],
    )


def test_a_like_cohort_raises_no_warning_and_an_unlike_one_says_how_it_differs():
    assert [differences(cohort(0), cohort(seed)) for seed in range(1, 6)] == [[]] * 5
    assert "need a human" in differences(cohort(0), cohort(1, unmatched=0.25))[0]
    assert "characters" in differences(cohort(0), cohort(1, length=20))[0]
    assert "In item B" in differences(cohort(0), cohort(1, item_b=0.5))[-1]
