"""Which of the scheme's flags on dangerous answers people have confirmed or dismissed.

A ruling's stored reason is the scheme's wording that raised the flag, so another wording raises a new one.
"""

import pandas as pd

from grading.model.fitted import ERASED
from grading.store.marks import Kind
from grading.workflow.access.rights import open_to_all

RULINGS = [Kind.CONFIRM_DANGER, Kind.DISMISS_DANGER]


def with_rulings(rows: pd.DataFrame, made: pd.DataFrame) -> pd.DataFrame:
    """`Scores.rows` with `critical` emptied where it was dismissed, and whether each flag `is_confirmed`.

    The latest ruling counts, and a mark is no ruling: a confirmed answer stays confirmed whatever it is given.
    A dismissal holds only beside a mark, or the scheme's 0 would stand for it.
    """
    if not made["kind"].isin(RULINGS).any():
        return rows.assign(is_confirmed=False)
    flagged = rows.loc[rows["critical"] != "", ["response_id", "answer_id", "critical", "mark"]]
    rulings = made[made["kind"].isin(RULINGS)].rename(columns={"response_id": "only_for"})
    both = flagged.merge(rulings, on="answer_id").sort_values("decision_id")
    is_same_flag = (both["why"] == both["critical"]) | both["why"].str.contains(ERASED, regex=False)
    is_for_it = both["only_for"].isna() | (both["only_for"] == both["response_id"])
    latest = both[is_same_flag & is_for_it].drop_duplicates("response_id", keep="last")
    confirmed = latest.loc[latest["kind"] == Kind.CONFIRM_DANGER, "response_id"]
    dismissed = latest.loc[(latest["kind"] == Kind.DISMISS_DANGER) & latest["mark"].notna(), "response_id"]
    return rows.assign(
        critical=rows["critical"].mask(rows["response_id"].isin(dismissed), ""),
        is_confirmed=rows["response_id"].isin(confirmed),
    )


@open_to_all
def unconfirmed(rows: pd.DataFrame) -> pd.DataFrame:
    """The `Standings.rows` whose flag waits for a person, also on an item that counts in no total."""
    return rows[(rows["critical"] != "") & ~rows["is_confirmed"]]


@open_to_all
def confirmed(rows: pd.DataFrame) -> pd.DataFrame:
    """The confirmed dangerous answers among `Standings.rows`, by item and examinee."""
    listed = rows.loc[rows["is_confirmed"], ["item_id", "examinee_id", "response", "critical", "score"]]
    place = {item_id: number for number, item_id in enumerate(rows["item_id"].unique())}
    return listed.sort_values("examinee_id").sort_values(
        "item_id", key=lambda ids: ids.map(place), kind="stable"
    )
