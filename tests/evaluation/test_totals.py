import itertools
import math

import numpy as np
import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.evaluation import totals
from grading.evaluation.totals import CREDITED, WITHDRAWN, Standard

NAN = math.nan


def laid_out(table, **standard):
    rows = pd.DataFrame(
        [(f"E{e}", f"Q{i}", float(x)) for e, line in enumerate(table) for i, x in enumerate(line, 1)],
        columns=["examinee_id", "item_id", "score"],
    )
    items = Standard(**standard).items(rows["item_id"].unique(), {})
    return totals.with_counts(rows, items, "last"), items


def test_an_open_response_gives_a_range_and_never_a_zero():
    table = [[1, 2, 1], [1, NAN, 0], [0, NAN, 0], [0, 0, NAN], [1, 1.5, NAN]]
    rows, items = laid_out(table, weights={"Q1": 3}, full_marks={"Q2": 2})
    found = totals.totals(rows, items, 4.5)
    assert totals.possible(items) == 6
    assert found["lowest"].tolist() == [6, 3, 0, 0, 4.5]
    assert found["highest"].tolist() == [6, 5, 2, 1, 5.5]
    assert found["result"].tolist() == ["pass", "open", "fail", "fail", "pass"]
    assert found["total"].notna().tolist() == [True, False, False, False, False]


def test_the_range_is_that_of_every_way_to_mark_what_is_open():
    standard = {"weights": {"Q1": 0.5, "Q3": 2}, "full_marks": {"Q3": 2}}
    ways = [[a, 1, b] for a, b in itertools.product([0, 0.5, 1], [0, 1, 2])]
    every = totals.totals(*laid_out(ways, **standard), None)["total"]
    found = totals.totals(*laid_out([[NAN, 1, NAN]], **standard), None).iloc[0]
    assert (found["lowest"], found["highest"], found["result"]) == (every.min(), every.max(), "")


@pytest.mark.parametrize(
    ("treatment", "expected", "possible"), [(WITHDRAWN, [1, 0], 1), (CREDITED, [3, 2], 3)]
)
def test_an_item_set_aside_holds_up_no_total(treatment, expected, possible):
    rows, items = laid_out([[1, NAN], [0, 1]], weights={"Q2": 2}, treatments={"Q2": treatment})
    assert totals.totals(rows, items, None)["total"].tolist() == expected
    assert totals.possible(items) == possible


def test_a_response_to_an_unlisted_item_leaves_no_result_open():
    rows, items = laid_out([[1, NAN], [0, 1]])
    listed = items.head(1)
    found = totals.totals(totals.with_counts(rows, listed, "last"), listed, 1)
    assert (found["highest"].tolist(), found["result"].tolist()) == ([1, 0], ["pass", "fail"])


def test_a_total_exactly_at_the_pass_mark_passes():
    assert totals.totals(*laid_out([[0.7, 0.1]]), 0.8)["result"].tolist() == ["pass"]


def test_alpha_and_sem_match_a_worked_example():
    """Item variances are 1/4, 1/3 and 1/4, and the totals' is 5/3. The incomplete examinee is left out."""
    table = [[1, 1, 1], [1, 1, 0], [1, 0, 0], [0, 0, 0], [0, NAN, 1]]
    assert totals.reliability(*laid_out(table)) == pytest.approx((0.75, math.sqrt(5 / 3 * 0.25)))


def test_the_sem_recovers_the_error_of_a_simulated_test():
    random = np.random.default_rng(0)
    table = 10 + random.normal(0, 1, (3000, 1)) + random.normal(0, 2, (3000, 9))
    assert totals.reliability(*laid_out(table)) == pytest.approx((81 / (81 + 36), 6), rel=0.03)


def test_an_item_without_weight_is_no_part_of_alpha():
    table = [[1, 1, 1, 0], [1, 1, 0, 1], [1, 0, 0, NAN], [0, 0, 0, 1]]
    assert totals.reliability(*laid_out(table, weights={"Q4": 0}))[0] == pytest.approx(0.75)


@pytest.mark.parametrize("table", [[[1], [0]], [[1, 0]], [[1, 0], [0, 1]], [[NAN, 1], [0, NAN]]])
def test_reliability_is_undefined_without_two_items_and_a_spread(table):
    assert np.isnan(totals.reliability(*laid_out(table))).all()


def test_the_sem_never_exceeds_the_spread():
    alpha, sem = totals.reliability(*laid_out([[1, 0], [0, 1], [1, 1]]))
    assert (alpha, sem) == pytest.approx((-2, math.sqrt(1 / 3)))


@pytest.mark.parametrize(
    "fields",
    [
        {"pass_mark": -1},
        {"margin": NAN},
        {"weights": {"Q": math.inf}},
        {"second_share": 2},
        {"treatments": {"Q": "x"}},
    ],
)
def test_an_impossible_standard_is_refused(fields):
    with pytest.raises(UserError):
        Standard(**fields)
