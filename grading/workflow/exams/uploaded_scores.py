"""The rule for a possible score, applied to a whole file of marks or key entries."""

import pandas as pd

from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.workflow.marking.possible_scores import ScoreLimits


def distinct(rows: pd.DataFrame) -> pd.DataFrame:
    """The item_id, response and score of the first row with each of an item's scores."""
    return rows[["item_id", "response", "score"]].dropna(subset="score").drop_duplicates(["item_id", "score"])


def check(limits: ScoreLimits, rows: pd.DataFrame, where: str) -> None:
    """`rows` have item_id, response and score. A file may imply full marks only for an item that has none yet."""
    for item_id, response, score in distinct(rows).itertuples(index=False):
        is_implied = 0 <= score < float("inf") and not limits.is_established(item_id)
        if not is_implied and (problem := limits.problem(item_id, score)):
            raise UserError(f"{where}, at the answer {quote(response)}: {problem} Nothing was stored.")


def implied_full_marks(limits: ScoreLimits, rows: pd.DataFrame) -> dict[str, float]:
    """The items whose full marks these scores would set above the usual 1."""
    highest = rows.groupby("item_id", sort=False)["score"].max()
    return {
        str(item_id): score
        for item_id, score in highest[highest > 1].items()
        if not limits.is_established(str(item_id))
    }
