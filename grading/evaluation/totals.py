"""From scores to totals and results, under a sitting's standard."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from grading.common.errors import UserError
from grading.evaluation import attempts

COUNTS, WITHDRAWN, CREDITED = "counts", "withdrawn", "credited to all"
TREATMENTS = (COUNTS, WITHDRAWN, CREDITED)
PASS, FAIL, OPEN = "pass", "fail", "open"
_PLACES = 9
"""Sums such as 0.7 + 0.1 would otherwise fall short of a pass mark of 0.8."""


@dataclass(frozen=True, kw_only=True)
class Standard:
    """How a sitting is marked and added up. The mappings hold only the items that differ from the usual."""

    pass_mark: float | None = None
    margin: float | None = None
    """How far above the pass mark is still near it. None is one standard error of measurement."""
    weights: Mapping[str, float] = field(default_factory=dict)
    full_marks: Mapping[str, float] = field(default_factory=dict)
    treatments: Mapping[str, str] = field(default_factory=dict)
    attempt: str = attempts.LAST
    """Which counts, for an examinee who made several."""
    second_share: float = 0.0
    """The share of marked answers that go to a second marker."""
    method: str = ""
    """The method of standard setting that gave the pass mark; empty if it was typed."""
    workings: str = ""
    """That method's figures, in words."""
    set_at: str = ""
    """The time of the history's line that says who set the pass mark and why, in ISO form."""

    def __post_init__(self) -> None:
        named = [("The pass mark", self.pass_mark), ("The margin", self.margin)]
        named += [(f"The weight of item {item}", value) for item, value in self.weights.items()]
        named += [(f"The full marks of item {item}", value) for item, value in self.full_marks.items()]
        for what, value in named:
            if value is not None and not (math.isfinite(value) and value >= 0):
                raise UserError(f"{what} cannot be {value:g}. Give a number from 0 up.")
        if not 0 <= self.second_share <= 1:
            raise UserError("The share for second marking must be from 0 to 100%.")
        if self.attempt not in attempts.RULES:
            raise UserError(f"The attempt that counts must be one of: {', '.join(attempts.RULES)}.")
        if set(self.treatments.values()) - set(TREATMENTS):
            raise UserError(f"An item must be one of: {', '.join(TREATMENTS)}.")

    def full_marks_of(self, item_id: str, levels: Mapping[str, Sequence[float]]) -> float:
        return max([self.full_marks.get(item_id, 1.0), *levels.get(item_id, ())])

    def items(self, item_ids: Sequence[str], levels: Mapping[str, Sequence[float]]) -> pd.DataFrame:
        """item_id, full_marks, weight and treatment. Full marks are never below a score in `levels`."""
        rows = [
            (
                item,
                self.full_marks_of(item, levels),
                self.weights.get(item, 1.0),
                self.treatments.get(item, COUNTS),
            )
            for item in item_ids
        ]
        table = pd.DataFrame(rows, columns=["item_id", "full_marks", "weight", "treatment"])
        return table.astype({"full_marks": float, "weight": float})


def possible(items: pd.DataFrame) -> float:
    kept = items[items["treatment"] != WITHDRAWN]
    return round(float(kept["full_marks"] @ kept["weight"]), _PLACES)


def on_offer(rows: pd.DataFrame, groups: Sequence[pd.DataFrame]) -> list[pd.Series]:
    """For each group of items, what is `possible` on those of them that each examinee was given."""
    examinees = pd.Index(rows["examinee_id"].unique(), name="examinee_id")
    if not attempts.has_own_papers(rows):
        return [pd.Series(possible(items), examinees) for items in groups]
    given = attempts.chosen(rows)
    examinee, of_item = examinees.get_indexer(given["examinee_id"]), given.groupby("item_id").indices

    def by_examinee(items: pd.DataFrame) -> pd.Series:
        kept = items[items["treatment"] != WITHDRAWN]
        at, item = positions_of(of_item, kept["item_id"])
        worth = (kept["full_marks"] * kept["weight"]).to_numpy()[item]
        return pd.Series(np.bincount(examinee[at], worth, len(examinees)), examinees, float).round(_PLACES)

    return list(map(by_examinee, groups))


def positions_of(of_item: Mapping[Any, np.ndarray], item_ids: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The positions of these items' rows, from those of each item; and for each, its item's place in `item_ids`."""
    none = np.empty(0, int)
    found = [of_item.get(item_id, none) for item_id in item_ids.tolist()]
    return np.concatenate([none, *found]), np.arange(len(found)).repeat(list(map(len, found)))


def share_given(rows: pd.DataFrame, items: pd.DataFrame) -> pd.Series:
    """For each of `items`, the share of examinees who were given it."""
    if not attempts.has_own_papers(rows):
        return pd.Series(1.0, items.index)
    given = attempts.chosen(rows)
    return items["item_id"].map(given["item_id"].value_counts()).fillna(0) / given["examinee_id"].nunique()


def with_counts(rows: pd.DataFrame, items: pd.DataFrame, attempt: str) -> pd.DataFrame:
    """Adds whether each response `is_chosen` under the rule for attempts, and whether it `counts` in a total."""
    is_counting = rows["item_id"].isin(items.loc[items["treatment"] == COUNTS, "item_id"])
    weight, full_marks = _of_items(rows, items, "weight", "full_marks")
    worth = (
        pd.Series(np.where(rows["score"].isna(), full_marks, rows["score"]) * weight, rows.index)
        * is_counting
    )
    is_chosen = attempts.are_chosen(rows, attempt, worth)
    return rows.assign(is_chosen=is_chosen, counts=is_chosen & is_counting)


def totals(rows: pd.DataFrame, items: pd.DataFrame, pass_mark: float | None) -> pd.DataFrame:
    """One row an examinee, from responses with examinee_id, item_id, score and `counts`.

    total            NaN while any response that counts has no score, so that nobody takes one for a zero
    lowest, highest  if those were all to get nothing, or full marks
    result           pass or fail once no mark could change it, else open; empty without a pass mark
    out_of           the full marks of the items that they were given
    """
    examinee, names = pd.factorize(rows["examinee_id"])
    weight, full_marks = _of_items(rows, items, "weight", "full_marks")
    score, counts = rows["score"].to_numpy(float), rows["counts"].to_numpy(bool)
    waiting = counts & np.isnan(score)
    parts = np.where(counts & ~waiting, score * weight, 0), np.where(waiting, full_marks * weight, 0), waiting
    earned, at_stake, unmatched = (np.bincount(examinee, part, len(names)) for part in parts)
    available, credited = on_offer(rows, [items, items[items["treatment"] == CREDITED]])
    lowest = (earned + credited).round(_PLACES)
    highest = (lowest + at_stake).round(_PLACES)
    result = "" if pass_mark is None else results(lowest, highest, pass_mark)
    columns = {"total": lowest.where(unmatched == 0), "result": result, "lowest": lowest}
    columns |= {"highest": highest, "unmatched": unmatched.astype("int64"), "out_of": available}
    return pd.DataFrame(columns).reset_index()


def results(lowest: pd.Series, highest: pd.Series, pass_mark: float) -> np.ndarray:
    return np.select([lowest >= pass_mark, highest < pass_mark], [PASS, FAIL], OPEN)


def reliability(rows: pd.DataFrame, items: pd.DataFrame) -> tuple[float, float]:
    """`alpha_and_sem` of the complete totals; NaN where undefined.

    An item with no weight adds nothing to the total, so it is not one of the k.
    """
    (weight,) = _of_items(rows, items, "weight")
    examinee, item = (pd.factorize(rows[name])[0] for name in ("examinee_id", "item_id"))
    score, counted = rows["score"].to_numpy(float), rows["counts"].to_numpy(bool) & (weight > 0)
    counted &= ~np.isin(examinee, examinee[counted & np.isnan(score)])
    (examinee, examinees), (item, item_ids) = map(pd.factorize, (examinee[counted], item[counted]))
    return alpha_and_sem((score * weight)[counted], examinee, item, (len(examinees), len(item_ids)))


def alpha_and_sem(
    points: np.ndarray, examinee: np.ndarray, item: np.ndarray, shape: tuple[int, int]
) -> tuple[float, float]:
    """Cronbach's alpha and the standard error of measurement, from a table of n examinees by k items.

    Each of `points` is in the row `examinee` and the column `item`. The table's other cells are 0.
    alpha = k / (k - 1) * (1 - sum of the items' variances / variance of the total); SEM = SD * sqrt(1 - alpha).
    A negative alpha counts as 0 in the SEM, since the error cannot exceed the whole spread.
    """
    n, k = shape
    spread = np.bincount(examinee, points, n).round(_PLACES).var(ddof=1) if n > 1 else 0
    if k < 2 or spread < 10**-_PLACES:
        return math.nan, math.nan
    means, zeros = np.bincount(item, points, k) / n, n - np.bincount(item, minlength=k)
    variances = (np.square(points - means[item]).sum() + zeros @ means**2) / (n - 1)
    alpha = k / (k - 1) * (1 - variances / spread)
    return float(alpha), math.sqrt(spread * (1 - min(max(alpha, 0), 1)))


def _of_items(rows: pd.DataFrame, items: pd.DataFrame, *columns: str) -> list[np.ndarray]:
    """For each of these columns of `items`, its value for every row. Each name is looked up only once."""
    item, item_ids = pd.factorize(rows["item_id"])
    at = pd.Index(items["item_id"]).get_indexer(item_ids)[item]
    return [np.append(items[column].to_numpy(float), math.nan)[at] for column in columns]
