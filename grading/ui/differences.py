"""Which scores and totals a change moves."""

import pandas as pd
from streamlit.column_config import NumberColumn, TextColumn

from grading.ui import tables, text
from grading.workflow.standings import Differences

_SHOWN_ROWS = 500
_NO_SCORE = "Empty while a response needs a human, which is not a zero."
_COLUMNS = {
    "before": NumberColumn("Score before", help=_NO_SCORE),
    "after": NumberColumn("Score after", help=_NO_SCORE),
    "total_before": NumberColumn("Total before", help=_NO_SCORE),
    "total_after": NumberColumn("Total after", help=_NO_SCORE),
    "result_before": TextColumn("Result before"),
    "result_after": TextColumn("Result after"),
}


def show_differences(changes: Differences) -> None:
    text.heading(summary(changes))
    flips_first = changes.totals.loc[_flips(changes).sort_values(ascending=False, kind="stable").index]
    for rows in (changes.scores, flips_first):
        if len(rows):
            tables.show(rows.head(_SHOWN_ROWS), _COLUMNS, height=220 if len(rows) > 5 else "auto")
    if max(len(changes.scores), len(changes.totals)) > _SHOWN_ROWS:
        text.quiet(f"These tables stop at {_SHOWN_ROWS:,} rows.")


def summary(changes: Differences) -> str:
    totals = changes.totals
    if changes.scores.empty and totals.empty:
        return "No score, total or result changes."
    moved = int((totals["total_before"].fillna(-1) != totals["total_after"].fillna(-1)).sum())
    flips = totals.loc[_flips(changes), ["result_before", "result_after"]].fillna("").replace("", "no result")
    moves = (flips["result_before"] + " to " + flips["result_after"]).value_counts()
    ways = ", ".join(f"{number:,} from {move}" for move, number in moves.items())
    return (
        f"Differences: {text.count(len(changes.scores), 'score')}, {text.count(moved, 'total')} and "
        f"{text.count(len(flips), 'result')}{f' ({ways})' if ways else ''}."
    )


def _flips(changes: Differences) -> pd.Series:
    return changes.totals["result_before"].fillna("") != changes.totals["result_after"].fillna("")
