"""Whether a new sitting looks unlike the examinees that a policy was set on. It needs no marks."""

import pandas as pd

from grading.policy.thresholds import UNMATCHED

SIGNIFICANCE = 0.005
MORE_UNMATCHED = 0.05
MORE_UNMATCHED_IN_AN_ITEM = 0.2
SCORE_DEVIATIONS = 0.5
LENGTH_FACTOR = 1.3


def differences(held_out: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    """A sentence for each difference that is both sizeable and beyond chance.

    Both frames are decided predictions, with examinee_id, item_id and response. Examinees are the unit tested.
    """
    from scipy.stats import fisher_exact, mannwhitneyu  # Slow to import, and most pages never need it.

    frames = [_measures(rows) for rows in (held_out, new)]
    then, now = (rows.groupby("examinee_id")[["unmatched", "score", "length"]].mean() for rows in frames)
    if min(len(then), len(now)) < 2:
        return []
    was, has = then.mean(), now.mean()
    sizeable = {
        "unmatched": has["unmatched"] - was["unmatched"] >= MORE_UNMATCHED,
        "score": abs(has["score"] - was["score"]) >= SCORE_DEVIATIONS * then["score"].std(),
        "length": max(has["length"], was["length"]) >= LENGTH_FACTOR * min(has["length"], was["length"]),
    }
    sentences = {
        "unmatched": f"{has['unmatched']:.0%} of responses need a human, against {was['unmatched']:.0%}.",
        "score": f"The mean suggested score is {has['score']:.2f}, against {was['score']:.2f}.",
        "length": f"Responses average {has['length']:.0f} characters, against {was['length']:.0f}.",
    }
    found = [
        sentence
        for name, sentence in sentences.items()
        if sizeable[name] and mannwhitneyu(then[name], now[name], nan_policy="omit").pvalue < SIGNIFICANCE
    ]

    counts = [rows.groupby("item_id")["unmatched"].agg(["sum", "size"]) for rows in frames]
    items = counts[0].join(counts[1].add_suffix("_new"), how="inner")
    for item_id, a, m, b, n in items.itertuples():
        is_sizeable = b / n - a / m >= MORE_UNMATCHED_IN_AN_ITEM
        if is_sizeable and fisher_exact([[a, m - a], [b, n - b]]).pvalue < SIGNIFICANCE / len(items):
            found.append(f"In item {item_id}, {b:,} of {n:,} need a human, against {a:,} of {m:,}.")
    return found


def _measures(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[["examinee_id", "item_id"]].assign(
        unmatched=rows["status"] == UNMATCHED,
        score=rows["suggested_score"],
        length=rows["response"].str.len(),
    )
