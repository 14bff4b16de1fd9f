"""Comparing runs. `runs` and `items` are those of `Findings`, without cross-validation."""

from dataclasses import dataclass
from math import inf, nan, sqrt

import numpy as np
import pandas as pd
import scipy  # It loads `stats` on first use, and so not at the start.

MEASURES = ("accuracy", "coverage")
DRAWS = 200
_ROUNDING = 1e-5
LEVEL = 0.95
FEWEST_TESTED = 6
"""With five examinees, even a model that is better for every one of them could be so by chance (2 in 32)."""


@dataclass(frozen=True)
class Gap:
    """A difference between two means, and half the width of its 95% interval."""

    value: float
    margin: float

    @property
    def is_noise(self) -> bool:
        return not abs(self.value) > self.margin


@dataclass(frozen=True)
class TestResult:
    """The statistic and p are NaN where the test is undefined."""

    statistic: float
    p: float
    count: int


def draws(held_out: pd.DataFrame, error_rate: float) -> dict[str, list[float]]:
    """Each measure with the examinees drawn again, with replacement: a cluster bootstrap.

    The draws depend only on the examinees, so those of two runs on one test are paired.
    """
    examinee, names = pd.factorize(held_out["examinee_id"], sort=True)
    times = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), DRAWS)
    right = (held_out["suggested_score"] == held_out["mark"]).to_numpy()
    usable = (held_out["hold"].eq("") & held_out["suggested_score"].notna()).to_numpy()
    stop = np.unique(-held_out["confidence"].to_numpy()[usable], return_inverse=True)[1]

    found: dict[str, list[float]] = {measure: [] for measure in MEASURES}
    for weights in (drawn[examinee] for drawn in times):
        scored = np.bincount(stop, weights[usable]).cumsum()
        wrong = np.bincount(stop, (weights * ~right)[usable]).cumsum()
        most = scored[wrong <= error_rate * scored + 1e-9].max(initial=0)
        found["accuracy"].append(round(float(np.average(right, weights=weights)), 5))
        found["coverage"].append(round(float(most / weights.sum()), 5))
    return found


def gap(before: pd.DataFrame, after: pd.DataFrame, measure: str, examinees: int) -> Gap:
    """`after` less `before`, paired by size and seed, or by seed alone when each is of one size.

    Two sources of noise add up: who was tested (from the bootstrap) and the seed (Student's t over seeds).
    `examinees` is how many were tested. With too few, the margin is infinite.
    """
    one_size = before["size"].nunique() == after["size"].nunique() == 1
    pairs = before.merge(after, on=["seed"] if one_size else ["size", "seed"])
    if pairs.empty:
        return Gap(nan, inf)
    by_seed = (pairs[f"{measure}_y"] - pairs[f"{measure}_x"]).groupby(pairs["seed"]).mean()
    drawn = np.array(pairs[f"{measure}_draws_y"].tolist()) - np.array(pairs[f"{measure}_draws_x"].tolist())
    quantile = (1 + LEVEL) / 2
    of_test = _margin_of_test(drawn.mean(axis=0).std(ddof=1), examinees)
    of_seed = scipy.stats.t.ppf(quantile, len(by_seed) - 1) * by_seed.sem() if len(by_seed) > 1 else 0
    return Gap(float(by_seed.mean()), float(np.hypot(of_test, of_seed)))


def _margin_of_test(spread: float, examinees: int) -> float:
    """The bootstrap's `spread` understates the noise of a small test, and is zero if all examinees fared alike."""
    if examinees < FEWEST_TESTED:
        return inf
    if spread < _ROUNDING:
        # This share of examinees could fare otherwise, and still have been missed by the test.
        return float(1 - (1 - LEVEL) ** (1 / examinees))
    return float(
        scipy.stats.t.ppf((1 + LEVEL) / 2, examinees - 1) * spread * sqrt(examinees / (examinees - 1))
    )


def gains(runs: pd.DataFrame, baseline: str, model: str) -> pd.DataFrame:
    """size, seed and the `gain` in accuracy. A pair of runs that several seeds share is there once."""
    pairs = _paired(runs, baseline, model).drop_duplicates(["run_x", "run_y"])
    # Rounded, so that gains of the same number of responses tie.
    return pairs[["size", "seed"]].assign(gain=(pairs["accuracy_y"] - pairs["accuracy_x"]).round(12))


def gains_by_item(items: pd.DataFrame, baseline: str, model: str) -> pd.DataFrame:
    """For each item, over the runs that both models have: the `baseline` accuracy and the `gain`."""
    pairs = _paired(items, baseline, model, "item_id")
    sums = pairs.groupby("item_id", sort=False)[["responses_x", "right_x", "right_y"]].sum()
    right = pd.DataFrame({"baseline": sums["right_x"], "gain": sums["right_y"] - sums["right_x"]})
    return right.div(sums["responses_x"], axis="index")


def _paired(rows: pd.DataFrame, baseline: str, model: str, *also: str) -> pd.DataFrame:
    return rows[rows["model"] == baseline].merge(rows[rows["model"] == model], on=["size", "seed", *also])


def wilcoxon(differences: pd.Series) -> TestResult:
    """The signed-rank test is two-sided, and leaves out pairs that do not differ."""
    differing = differences[differences != 0]
    if differing.empty:
        return TestResult(nan, nan, 0)
    result = scipy.stats.wilcoxon(differing)
    return TestResult(float(result.statistic), float(result.pvalue), len(differing))


def spearman(one: pd.Series, other: pd.Series) -> TestResult:
    if len(one) < 3 or one.nunique() < 2 or other.nunique() < 2:
        return TestResult(nan, nan, len(one))
    # The usual approximation of p gives 0 for three points in a line, which happens by chance one time in three.
    method = scipy.stats.PermutationMethod(rng=0)
    result = scipy.stats.pearsonr(one.rank(), other.rank(), method=method)
    return TestResult(float(result.statistic), float(result.pvalue), len(one))
