import numpy as np
import pandas as pd
import pytest
from scipy import stats

from grading.evaluation import items

FULL = pd.Series({"A": 1.0, "B": 2.0, "C": 1.0})
EQUAL = FULL * 0 + 1
SCORES = pd.DataFrame(
    {"A": [1, 1, 0, 0, 1, 0.5], "B": [2, 1, 0, 1, 2, 0], "C": [1, 0, 0, 1, 1, 0]}, index=list("pqrstu")
)


def long(scores):
    return scores.rename_axis("examinee_id").reset_index().melt("examinee_id", None, "item_id", "score")


def test_difficulty_is_the_mean_share_of_full_marks():
    assert items.analyse(long(SCORES), FULL, EQUAL)["difficulty"].tolist() == [3.5 / 6, 0.5, 0.5]


@pytest.mark.parametrize("weight", [0, 1, 3])
def test_discrimination_is_scipys_correlation_with_the_other_items(weight):
    found = items.analyse(long(SCORES), FULL, pd.Series({"A": 1, "B": 1, "C": weight})).loc["A"]
    expected = stats.pearsonr(SCORES["A"], SCORES["B"] + weight * SCORES["C"])
    assert found[["discrimination", "low", "high"]].tolist() == pytest.approx(
        [expected.statistic, *expected.confidence_interval()]
    )


def test_an_unmatched_response_is_left_out_and_is_not_a_zero():
    scores = SCORES.astype(float)
    scores.loc["p", "B"] = np.nan
    found = items.analyse(long(scores), FULL, EQUAL)
    assert found.loc["B", ["responses", "scored", "difficulty"]].tolist() == [6, 5, 0.4]
    rest = scores.drop(index="p")
    assert found.loc["A", "complete"] == 5
    assert found.loc["A", "discrimination"] == pytest.approx(
        stats.pearsonr(rest["A"], rest["B"] + rest["C"])[0]
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scores", [SCORES[:1], SCORES * 0 + 1, SCORES * np.nan, SCORES[["A"]]])
def test_discrimination_can_be_undefined(scores):
    assert items.analyse(long(scores), FULL, EQUAL)["discrimination"].isna().all()


def test_the_commonest_wrong_answers_leave_out_the_right_the_rare_and_the_unmatched():
    given = (
        [("right", 2)] * 5 + [("half", 1)] * 2 + [("wrong", 0)] * 3 + [("rare", 0)] + [("open", np.nan)] * 4
    )
    rows = pd.DataFrame(given, columns=["response", "score"])
    rows = rows.assign(item_id="B", answer_id=rows["response"], examinee_id=rows.index)
    found = items.commonest_wrong(rows, FULL, most=3, fewest=2)
    assert found.to_numpy().tolist() == [["B", "wrong", 0, 3], ["B", "half", 1, 2]]
