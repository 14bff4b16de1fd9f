"""Which scores and totals a change moves."""

from streamlit.column_config import NumberColumn, TextColumn

from grading.ui.common import tables, text
from grading.workflow.results.standings import Differences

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
    text.heading(changes.summary)
    flips_first = changes.totals.loc[changes.flips.sort_values(ascending=False, kind="stable").index]
    for rows in (changes.scores, flips_first):
        if len(rows):
            tables.show(rows.head(_SHOWN_ROWS), _COLUMNS, height=220 if len(rows) > 5 else "auto")
    if max(len(changes.scores), len(changes.totals)) > _SHOWN_ROWS:
        text.quiet(f"These tables stop at {_SHOWN_ROWS:,} rows.")
