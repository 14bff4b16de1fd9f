"""Whether the machine treats groups of examinees alike.

These functions take one row a response, with `examinee_id` and `group`. The standardised differences are those of
ETS's RSMTool, as its documentation defines them from version 7.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import nan

import numpy as np
import pandas as pd
import scipy  # It loads `special` on first use, and so not at the start.

from grading.evaluation.intervals import TAIL, ratio, share_of

FEWEST_EXAMINEES = 10
FLAG_ABOVE = 0.10
NOT_GIVEN = "Not given"

_MISSING = ["", "-99", "-999"]
_MOST_VALUES = 10
_BANDS = 4
_NEARLY_ALL = 0.9

_Statistic = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A statistic takes the `_sums` of a group and of everyone."""


@dataclass(frozen=True)
class Share:
    """A count out of a total, with its 95% interval, which is NaN when the total is zero."""

    count: int
    total: int
    low: float
    high: float

    @property
    def value(self) -> float:
        return self.count / self.total if self.total else nan


@dataclass(frozen=True)
class Difference:
    """A difference in standard deviations, with its 95% interval. Above zero, the machine is kinder."""

    value: float
    low: float
    high: float

    @property
    def flagged(self) -> bool:
        return round(abs(self.value), 9) > FLAG_ABOVE

    @property
    def could_be_chance(self) -> bool:
        return not (self.low > 0 or self.high < 0)


@dataclass(frozen=True)
class Workload:
    group: str
    examinees: int
    unmatched: Share


@dataclass(frozen=True)
class Accuracy:
    """A group's errors, counted on its matched responses."""

    group: str
    examinees: int
    wrongly_credited: Share
    wrongly_refused: Share
    difference: Difference


def share(hits: pd.Series, examinee_ids: pd.Series) -> Share:
    counts = hits.groupby(examinee_ids).agg(["sum", "size"])
    estimate = share_of(counts["sum"].to_numpy(float), counts["size"].to_numpy(float))
    return Share(int(hits.sum()), len(hits), float(estimate.low), float(estimate.high))


def forms_groups(values: pd.Series, examinee_ids: pd.Series) -> bool:
    """False for a column that is the same for all, or that tells examinees apart, such as a name."""
    text = _tidy(values)
    given = pd.DataFrame({"value": text, "examinee": examinee_ids}).dropna().drop_duplicates()
    if text.nunique(dropna=False) < 2 or not given["value"].duplicated().any():
        return False
    return _numbers(text) is not None or text.nunique() < _NEARLY_ALL * given["examinee"].nunique()


def groups_of(values: pd.Series) -> pd.Series:
    """Each value's group, as ordered categories. Numbers with many values are banded at their quartiles."""
    text = _tidy(values)
    numbers = _numbers(text)
    if numbers is None:
        # "female" and "Female" would otherwise be two groups, each with half the evidence.
        groups = text.groupby(text.str.casefold()).transform("first")
        order = sorted(groups.dropna().unique(), key=str.casefold)
    else:
        groups = _banded(numbers) if numbers.nunique() > _MOST_VALUES else _named(numbers)
        order = list(groups[numbers.sort_values().index].dropna().unique())
    order = [name for name in order if name != NOT_GIVEN] + [NOT_GIVEN]
    return groups.fillna(NOT_GIVEN).astype(pd.CategoricalDtype(order, ordered=True))


def withhold(rows: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """The rows with small groups pooled under one name, and how many groups were small.

    Leaving them out would not do: their figures would be everyone's minus the rest. So a pool that is itself
    small takes in the next smallest group. No rows come back when there are too few examinees in all.
    """
    sizes = rows.groupby("group", observed=True)["examinee_id"].nunique().sort_values(kind="stable")
    small = list(sizes.index[sizes < FEWEST_EXAMINEES])
    if not small:
        return rows, 0
    if rows["examinee_id"].nunique() < FEWEST_EXAMINEES:
        return rows.iloc[:0], len(small)
    pooled, name = rows["group"].isin(small), f"{len(small):,} small groups together"
    if rows.loc[pooled, "examinee_id"].nunique() < FEWEST_EXAMINEES:
        host = sizes.index[len(small)]
        pooled |= rows["group"] == host
        name = f"{host} (with {len(small):,} small group{'s' * (len(small) > 1)})"
    order = pd.CategoricalDtype(list(dict.fromkeys([*rows["group"].cat.categories, name])), ordered=True)
    return rows.assign(group=rows["group"].astype(order).mask(pooled, name)), len(small)


def workload(rows: pd.DataFrame) -> list[Workload]:
    """The rows also have `unmatched`, true or false."""
    return [
        Workload(str(name), group["examinee_id"].nunique(), share(group["unmatched"], group["examinee_id"]))
        for name, group in rows.groupby("group", observed=True)
    ]


def accuracy(rows: pd.DataFrame) -> list[Accuracy]:
    """The rows are matched responses, and also have the `machine`'s score and a person's `mark`."""
    return [
        Accuracy(
            str(name),
            group["examinee_id"].nunique(),
            share(group["machine"] > group["mark"], group["examinee_id"]),
            share(group["machine"] < group["mark"], group["examinee_id"]),
            difference_of_standardised_means(rows, rows["group"] == name),
        )
        for name, group in rows.groupby("group", observed=True)
    ]


def standardised_mean_difference(rows: pd.DataFrame) -> Difference:
    """SMD = (mean M - mean H) / sd H, for machine scores M and human marks H. RSMTool's figure for everyone."""

    def smd(_: np.ndarray, everyone: np.ndarray) -> np.ndarray:
        (machine, human), (_, human_sd) = _means(everyone), _deviations(everyone)
        return ratio(machine - human, human_sd)

    return _with_interval(smd, rows, pd.Series(True, rows.index))


def difference_of_standardised_means(rows: pd.DataFrame, in_group: pd.Series) -> Difference:
    """DSM = the group's mean of z(M) - z(H), each standardised over everyone. RSMTool's figure for a group."""

    def dsm(group: np.ndarray, everyone: np.ndarray) -> np.ndarray:
        machine, human = ratio(_means(group) - _means(everyone), _deviations(everyone))
        return machine - human

    return _with_interval(dsm, rows, in_group)


def _with_interval(statistic: _Statistic, rows: pd.DataFrame, in_group: pd.Series) -> Difference:
    """A jackknife that leaves out one examinee at a time, with Student's t for the group's examinees."""
    group, everyone = _sums(rows, in_group.to_numpy(float)), _sums(rows, np.ones(len(rows)))
    group_total, total = group.sum(axis=1, keepdims=True), everyone.sum(axis=1, keepdims=True)
    value, examinees = statistic(group_total, total).item(), int((group[0] > 0).sum())
    if np.isnan(value) or examinees < 2:
        return Difference(value, nan, nan)
    without_one = statistic(group_total - group, total - everyone)
    variance = (len(without_one) - 1) * without_one.var()
    # One imagined error each way, so that seeing none in a small group does not read as certainty.
    step = np.diff(np.unique(rows["mark"])).mean() / _deviations(total)[1].item()
    variance += 2 * (step / in_group.sum()) ** 2
    reach = float(scipy.special.stdtrit(examinees - 1, 1 - TAIL) * np.sqrt(variance))
    return Difference(value, value - reach, value + reach)


def _sums(rows: pd.DataFrame, weight: np.ndarray) -> np.ndarray:
    """One column an examinee; the rows are the sums of 1, M, H, M² and H²."""
    examinee, _ = pd.factorize(rows["examinee_id"])
    machine, human = rows["machine"].to_numpy(float), rows["mark"].to_numpy(float)
    return np.array([np.bincount(examinee, weight * x) for x in (1, machine, human, machine**2, human**2)])


def _means(sums: np.ndarray) -> np.ndarray:
    return ratio(sums[1:3], sums[0])


def _deviations(sums: np.ndarray) -> np.ndarray:
    variances = ratio(sums[3:5] - sums[0] * _means(sums) ** 2, sums[0] - 1)
    # Equal scores such as 0.1 leave a binary remainder, which must count as no spread.
    return np.sqrt(np.where(variances < 1e-10, 0, variances))


def _tidy(values: pd.Series) -> pd.Series:
    text = values.astype("str").str.strip()
    return text.mask(text.isin(_MISSING))


def _numbers(text: pd.Series) -> pd.Series | None:
    """The values as numbers, if nearly all are. The rest, such as "unknown" among ages, are not given."""
    parsed = {
        value: pd.to_numeric(value.replace(",", "."), errors="coerce") for value in text.dropna().unique()
    }
    numbers = text.map(parsed).astype(float)
    numbers = numbers.where(np.isfinite(numbers))
    enough = _NEARLY_ALL if numbers.nunique() > _MOST_VALUES else 1
    return numbers if numbers.count() >= max(1, enough * text.count()) else None


def _named(numbers: pd.Series) -> pd.Series:
    return numbers.map("{:.15g}".format, na_action="ignore")


def _banded(numbers: pd.Series) -> pd.Series:
    """The outer bands are open, since the least and greatest values are each somebody's own."""
    cuts = np.unique(numbers.quantile(np.arange(1, _BANDS) / _BANDS, interpolation="higher"))
    cuts = cuts[cuts > numbers.min()] if cuts[-1] > numbers.min() else np.unique(numbers.dropna())[1:2]
    edges = list(_named(pd.Series(cuts)))
    names = [f"Under {edges[0]}", *(f"{a} to under {b}" for a, b in pairwise(edges)), f"{edges[-1]} and over"]
    return pd.cut(numbers, [-np.inf, *cuts, np.inf], right=False, labels=names).astype("str")
