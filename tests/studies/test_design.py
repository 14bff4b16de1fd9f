from dataclasses import replace
from itertools import pairwise

import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.studies import design
from grading.studies.design import Marks
from grading.studies.plan import PRESETS, Split, StudyPlan, Unit
from tests.support.exams import HEADER, reading_of


def lopsided():
    """Q1 has 30 right and 20 wrong answers; Q2 has 45 and 5."""
    rows = [f"E{n},Q1,a{n},{int(n % 5 < 3)}\nE{n},Q2,b{n},{int(n % 10 > 0)}\n" for n in range(50)]
    return reading_of(HEADER + "".join(rows)).responses


def counts(rows):
    return rows.groupby(["item_id", "score"]).size().tolist()


def test_sizes_take_the_earliest_examinees_and_the_test_the_latest():
    text = "examinee_id,item_id,response,score,submitted_at\n" + "".join(
        f"E{day},Q1,day {day},1,2026-01-{day:02}T09:00\n" for day in [7, 10, 1, 3, 9, 2, 8, 4, 6, 5]
    )
    marks = Marks.of(reading_of(text).responses, Split.EXAMINEE)

    def written(size, unit):
        return set(marks.rows.loc[design.subset(marks.pool, size, unit, 0), "response"])

    assert set(marks.test["response"]) == {"day 9", "day 10"}
    assert written(2, Unit.EXAMINEES) == written(25, Unit.PERCENT) == {"day 1", "day 2"}
    assert written(1, Unit.PERCENT) == {"day 1"}


def test_a_split_by_response_takes_a_fifth_of_each_class_of_each_item():
    marks = Marks.of(lopsided(), Split.RESPONSE)
    assert counts(marks.test) == [4, 6, 1, 9]
    assert marks.shared_examinees > 0
    assert marks.test.equals(Marks.of(lopsided(), Split.RESPONSE).test)


def test_balanced_subsets_are_nested_and_capped_at_the_smaller_class():
    pool = Marks.of(lopsided(), Split.RESPONSE).pool
    subsets = [design.subset(pool, size, Unit.PER_CLASS, 3) for size in (2, 10, 99)]
    assert [counts(pool.loc[each]) for each in subsets] == [[2, 2, 2, 2], [10, 10, 4, 4], [16, 16, 4, 4]]
    assert all(set(smaller) < set(larger) for smaller, larger in pairwise(subsets))
    assert set(subsets[0]) != set(design.subset(pool, 2, Unit.PER_CLASS, 4))


def test_sizes_that_repeat_are_dropped_and_seeds_are_paired():
    plan = StudyPlan(models=("exact", "incite"), sizes=(10, 20, 30, 40), unit=Unit.PER_CLASS, seeds=(0, 1))
    runs = design.runs_of(plan, Marks.of(lopsided(), Split.RESPONSE))
    assert [(run.seed, run.size) for run in runs[::2]] == [(0, 10), (0, 20), (1, 10), (1, 20)]
    assert all(list(one.learn) == list(other.learn) for one, other in zip(runs[::2], runs[1::2], strict=True))


def test_folds_test_everyone_once(marks):
    folds = design.folds(marks.rows, 5)
    assert sorted(position for _, tested in folds for position in tested) == list(marks.rows.index)
    assert all(len(learn) + len(tested) == len(marks.rows) for learn, tested in folds)


def test_a_test_file_that_shares_examinees_is_known_to():
    rows = lopsided()
    assert Marks.of(rows[:60], Split.EXAMINEE, test=rows[60:]).shared_examinees == 0
    assert Marks.of(rows[:61], Split.EXAMINEE, test=rows[61:]).shared_examinees == 1


def test_the_presets_are_the_papers():
    dapt = PRESETS["dapt"].plan
    assert (len(dapt.sizes), dapt.sizes[0], dapt.sizes[-1]) == (26, 10, 470)
    assert len(dapt.sizes) * len(dapt.seeds) * len(dapt.models) == 520
    assert PRESETS["acta"].fitted(70).sizes == (20, 40, 60, 70)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": ("gpt",)}, "Choose one or more of these models"),
        ({"sizes": (0,)}, "whole numbers from 1"),
        ({"sizes": (33,)}, "there are 32 examinees"),
        ({"sizes": (101,), "unit": Unit.PERCENT}, "up to 100"),
        ({"thresholds": (95,)}, "0 to 1"),
        ({"folds": 1}, "two or more folds"),
        ({"folds": 41}, "there are 40"),
        ({"error_rate": float("nan")}, "error rate"),
        ({"models": ("dapt",)}, "needs teaching material"),
        ({"models": ("control",)}, "another subject"),
    ],
)
def test_a_plan_that_cannot_run_says_why(marks, change, message):
    with pytest.raises(UserError, match=message):
        design.runs_of(replace(StudyPlan(models=("exact",), sizes=(5,)), **change), marks)


def test_no_marks_is_no_study(responses):
    for split in Split:
        with pytest.raises(UserError, match="Add more marks"):
            Marks.of(responses.assign(score=pd.Series(dtype=float)), split)
