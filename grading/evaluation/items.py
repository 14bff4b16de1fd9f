"""Classical item analysis. These functions take one row a response, whose `score` is NaN until it has one."""

import numpy as np
import pandas as pd
import scipy  # It loads `special` on first use, and so not at the start.

from grading.evaluation import attempts
from grading.evaluation.intervals import TAIL

FEWEST_FOR_CORRELATION = 4


def analyse(rows: pd.DataFrame, full_marks: pd.Series, weights: pd.Series) -> pd.DataFrame:
    """One row for each item in `full_marks`. `weights` are what a point counts for in the total, if anything.

    responses, scored            how many examinees answered, and how many of those have a score
    difficulty                   the mean score as a share of full marks, so higher is easier
    discrimination, low, high    the correlation with the total of the other items, and its 95% interval
    complete                     the examinees behind that: those with no response waiting for a score
    """
    counted = attempts.chosen(rows)[["examinee_id", "item_id", "score"]]
    weight = counted["item_id"].map(weights.reindex(full_marks.index)).fillna(0)
    points = (counted["score"] * weight).where(weight > 0, 0)
    total = points.groupby(counted["examinee_id"]).transform("sum", skipna=False)
    complete = counted.assign(rest=(total - points).round(9)).dropna()
    scores = counted.groupby("item_id")["score"]
    counts = {
        "responses": scores.size(),
        "scored": scores.count(),
        "complete": complete["item_id"].value_counts(),
    }
    table = pd.DataFrame(
        {name: each.reindex(full_marks.index, fill_value=0) for name, each in counts.items()}
    )
    table.insert(2, "difficulty", scores.mean() / full_marks.where(full_marks > 0))
    return table.join(_correlations(complete))


def commonest_wrong(rows: pd.DataFrame, full_marks: pd.Series, *, most: int, fewest: int) -> pd.DataFrame:
    """item_id, response, score and examinees, for each item's `most` answers short of full marks.

    An answer needs `fewest` examinees. The rows also have `answer_id`, which alike responses share.
    """
    counted = attempts.chosen(rows)
    wrong = counted[counted["score"] < counted["item_id"].map(full_marks)]
    answers = wrong.groupby(["item_id", "answer_id", "score"], sort=False, as_index=False).agg(
        response=("response", "first"), examinees=("examinee_id", "size")
    )
    common = answers[answers["examinees"] >= fewest].sort_values("examinees", ascending=False, kind="stable")
    return common.groupby("item_id").head(most)[["item_id", "response", "score", "examinees"]]


def _correlations(complete: pd.DataFrame) -> pd.DataFrame:
    """For each item, Pearson's r of `score` and `rest`, with Fisher's interval: tanh(artanh r ± z / √(n - 3))."""
    by_item = complete.groupby("item_id")[["score", "rest"]]
    centred, n = complete[["score", "rest"]] - by_item.transform("mean"), by_item.size()
    x, y = centred["score"], centred["rest"]
    sums = pd.DataFrame({"xy": x * y, "xx": x * x, "yy": y * y}).groupby(complete["item_id"]).sum()
    is_defined = (n >= FEWEST_FOR_CORRELATION) & (by_item.min() < by_item.max()).all(axis="columns")
    r = (sums["xy"] / np.sqrt(sums["xx"] * sums["yy"]))[is_defined].clip(-1, 1)
    reach = np.tanh(scipy.special.ndtri(1 - TAIL) / np.sqrt(n[is_defined] - 3))
    low, high = (r - reach) / (1 - r * reach), (r + reach) / (1 + r * reach)
    return pd.DataFrame({"discrimination": r, "low": low, "high": high})
