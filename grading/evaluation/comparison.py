"""Models side by side. Each function takes held-out frames, as `tradeoff` does, of the same responses."""

import pandas as pd

from grading.policy.thresholds import Thresholds, is_held


def lowest_threshold(held_out: pd.DataFrame, error_rate: float, *, guards: bool) -> float | None:
    """The threshold that scores most while at most this share of its scores is wrong, if there is one.

    It is chosen on the marks that it is judged on, so it flatters every model alike and promises nothing.
    """
    rows = held_out[~is_held(held_out, Thresholds(0, guards=guards))]
    wrong = rows["suggested_score"] != rows["mark"]
    running = wrong.groupby(rows["confidence"]).agg(["sum", "size"]).sort_index(ascending=False).cumsum()
    within = running.index[running["sum"] <= error_rate * running["size"] + 1e-9]
    return float(within.min()) if len(within) else None


def at_equal_error(held_out: pd.DataFrame, error_rate: float, *, guards: bool) -> pd.DataFrame:
    """For each response: item_id, and whether it is `scored`, scored `wrong`, and its suggestion is `right`."""
    threshold = lowest_threshold(held_out, error_rate, guards=guards)
    reaches = threshold is not None and held_out["confidence"] >= threshold
    scored = ~is_held(held_out, Thresholds(0, guards=guards)) & reaches
    right = held_out["suggested_score"] == held_out["mark"]
    return held_out[["item_id"]].assign(scored=scored, wrong=scored & ~right, right=right)


def fixed_and_broken(before: pd.DataFrame, after: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The responses that only `after` suggests rightly, and those that only `before` does, at any confidence.

    Both have the rows of `before`, with the two suggestions as `before` and `after`.
    """
    suggested = after.set_index("response_id")["suggested_score"]
    rows = before.assign(before=before["suggested_score"], after=before["response_id"].map(suggested))
    was_right, is_right = rows["before"] == rows["mark"], rows["after"] == rows["mark"]
    return rows[is_right & ~was_right], rows[was_right & ~is_right]
