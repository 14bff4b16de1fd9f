import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from grading.evaluation import fairness
from grading.evaluation.fairness import FEWEST_EXAMINEES, NOT_GIVEN, Difference


def cohort(rng, sizes, items=8, lenience=0.0):
    """The machine's slips cluster in examinees, and it credits a further `lenience` of group a's wrong answers."""
    groups = np.repeat(np.repeat(list(sizes), list(sizes.values())), items)
    examinee = np.arange(len(groups)) // items
    mark = (rng.random(len(groups)) < 0.6).astype(float)
    slips = rng.random(len(groups)) < rng.beta(0.3, 4, examinee.max() + 1)[examinee]
    lenient = (groups == "a") & (rng.random(len(groups)) < lenience)
    machine = np.maximum(np.where(slips, 0, mark), lenient)
    return pd.DataFrame(
        {"examinee_id": examinee, "group": pd.Categorical(groups), "machine": machine, "mark": mark}
    )


def dsm(rows, group="a"):
    return fairness.difference_of_standardised_means(rows, rows["group"] == group)


def by_z_scores(rows, group="a"):
    gaps = stats.zscore(rows["machine"], ddof=1) - stats.zscore(rows["mark"], ddof=1)
    return gaps[rows["group"] == group].mean()


def test_a_worked_example():
    rows = pd.DataFrame(
        {"examinee_id": [1, 2, 3, 4], "group": list("aabb"), "machine": [1, 1, 0, 1], "mark": [0, 1, 0, 1]}
    )
    # The means are 3/4 and 1/2, and the standard deviations 1/2 and √(1/3).
    assert fairness.standardised_mean_difference(rows).value == pytest.approx(0.25 * 3**0.5)
    a, b = fairness.accuracy(rows)
    assert (a.difference.value, b.difference.value) == pytest.approx((0.5, -0.5))
    assert (a.wrongly_credited.count, a.wrongly_credited.total, a.wrongly_refused.count) == (1, 2, 0)


def test_half_marks_give_what_scipys_z_scores_do():
    rng = np.random.default_rng(0)
    rows = cohort(rng, {"a": 12, "b": 30})
    rows[["machine", "mark"]] += rng.integers(0, 3, (len(rows), 2)) / 2
    assert dsm(rows).value == pytest.approx(by_z_scores(rows))


def test_the_interval_is_a_jackknife_over_examinees():
    rows = cohort(np.random.default_rng(1), {"a": 12, "b": 15}, lenience=0.3)
    without = [by_z_scores(rows[rows["examinee_id"] != one]) for one in range(27)]
    variance = 26 * np.var(without) + 2 * (1 / rows["mark"].std() / 96) ** 2
    found = dsm(rows)
    assert found.high - found.value == pytest.approx(stats.t.ppf(0.975, 11) * variance**0.5)


def test_a_fair_machine_is_seldom_found_unfair():
    rng = np.random.default_rng(2)
    found = [dsm(cohort(rng, {"a": 30, "b": 60})) for _ in range(300)]
    assert 0.92 <= np.mean([each.could_be_chance for each in found]) < 1


def test_lenience_to_one_group_is_flagged():
    found = dsm(cohort(np.random.default_rng(3), {"a": 60, "b": 120}, lenience=0.5))
    assert found.value > 0 and found.flagged and not found.could_be_chance


def test_seeing_no_error_is_not_certainty():
    rows = cohort(np.random.default_rng(4), {"a": 10, "b": 10}, items=2)
    found = dsm(rows.assign(machine=rows["mark"]))
    assert found.value == 0 and found.low < -0.1 and found.high > 0.1


@pytest.mark.filterwarnings("error")
def test_marks_with_no_spread_give_no_difference_and_no_flag():
    found = dsm(cohort(np.random.default_rng(5), {"a": 10, "b": 10}).assign(mark=0.1))
    assert np.isnan(found.value) and not found.flagged


@pytest.mark.parametrize(
    ("value", "flagged"), [(0.1, False), (0.4 - 0.3, False), (0.101, True), (-0.2, True)]
)
def test_a_flag_needs_more_than_a_tenth_either_way(value, flagged):
    assert Difference(value, -1, 1).flagged == flagged


def test_a_share_is_scipys_until_responses_cluster():
    hits = pd.Series([True] * 10 + [False] * 90)
    alone, clustered = (fairness.share(hits, pd.Series(range(100)) // size) for size in (1, 10))
    assert (alone.low, alone.high) == pytest.approx(tuple(stats.binomtest(10, 100).proportion_ci()), abs=1e-3)
    assert clustered.low < alone.low and clustered.high > alone.high


def people(sizes):
    groups = fairness.groups_of(pd.Series(np.repeat(list(sizes), list(sizes.values()))))
    return pd.DataFrame({"group": groups, "examinee_id": groups.index, "unmatched": False})


@pytest.mark.parametrize(
    ("sizes", "shown", "withheld"),
    [
        ({"a": 10, "b": 20}, {"a": 10, "b": 20}, 0),
        ({"a": 30, "b": 20, "c": 2}, {"a": 30, "b (with 1 small group)": 22}, 1),
        ({"a": 30, "b": 9, "c": 2}, {"a": 30, "2 small groups together": 11}, 2),
        ({"a": 30, "b": 3, "c": 2}, {"a (with 2 small groups)": 35}, 2),
        ({"a": 5, "b": 4}, {}, 2),
    ],
)
def test_small_groups_are_pooled(sizes, shown, withheld):
    rows, small = fairness.withhold(people(sizes))
    assert ({row.group: row.examinees for row in fairness.workload(rows)}, small) == (shown, withheld)


@settings(deadline=None, max_examples=50)
@given(st.dictionaries(st.sampled_from("abcdef"), st.integers(1, 25), min_size=1))
def test_subtracting_the_groups_shown_from_everyone_leaves_nobody(sizes):
    shown = [row.examinees for row in fairness.workload(fairness.withhold(people(sizes))[0])]
    assert all(size >= FEWEST_EXAMINEES for size in shown)
    assert sum(shown) == (sum(sizes.values()) if sum(sizes.values()) >= FEWEST_EXAMINEES else 0)


def test_a_group_is_small_by_its_examinees_and_not_their_responses():
    assert fairness.withhold(pd.concat([people({"a": 20, "b": 20, "c": 3})] * 10, ignore_index=True))[1] == 1


@pytest.mark.parametrize(
    ("values", "groups"),
    [
        (["10", "9", "9.0", "-99", ""], {"9": 2, "10": 1, NOT_GIVEN: 2}),
        (["Male", "female", " Female", None, NOT_GIVEN], {"female": 2, "Male": 1, NOT_GIVEN: 2}),
        (["1", "2", "other"], {"1": 1, "2": 1, "other": 1}),
        (
            [*map(str, range(20, 40)), "unknown"],
            {"Under 25": 5, "25 to under 30": 5, "30 to under 35": 5, "35 and over": 5, NOT_GIVEN: 1},
        ),
        (["0"] * 100 + [str(n) for n in range(1, 13)], {"Under 1": 100, "1 and over": 12}),
    ],
)
def test_values_become_groups_in_order(values, groups):
    found = fairness.groups_of(pd.Series(values)).value_counts(sort=False)
    assert list(found[found > 0].items()) == list(groups.items())


@pytest.mark.parametrize(
    ("value_of", "usable"),
    [
        (lambda n: "ab"[n % 2], True),
        (lambda n: str(18 + n % 38), True),
        (lambda n: "yes" if n % 2 else "", True),
        (lambda n: "the same", False),
        (lambda n: "", False),
        (lambda n: str(1000 + n), False),
        (lambda n: f"name {n % 39}", False),
    ],
)
def test_which_columns_form_groups(value_of, usable):
    examinees = pd.Series([*range(40)] * 3)
    assert fairness.forms_groups(examinees.map(value_of), examinees) == usable
