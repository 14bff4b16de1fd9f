"""Tables under the users' words for their columns."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.column_config import NumberColumn, TextColumn

from grading.policy.thresholds import MATCHED, UNMATCHED
from grading.ui.common import text
from grading.workflow.results.scores import MARKED
from grading.workflow.results.standings import NOT_NEEDED, status_of

STATUS_WORDS = {MATCHED: "Machine scored", UNMATCHED: "Needs a human", MARKED: "Marked by a person"}

WRAPPING_HEIGHT = 66
"""Streamlit wraps a cell's text only in rows of more than 64 pixels."""
F1_HELP = (
    "How well the machine's scores agree with people's marks, on the responses that it scored: 1 is perfect. "
    "Wrongly credited and wrongly refused answers both lower it. Statisticians call it F1, or macro F1 where there "
    "are part marks and it is averaged over the possible scores. Kappa allows for lucky guesses: 0 is no better "
    "than guessing, and 1 is perfect."
)
_LONGEST_ITEM = 14

CREDITED_HELP = "The machine gave a higher score than the person who marked it."
REFUSED_HELP = "The machine gave a lower score than the person who marked it."

COLUMNS: dict[str, Any] = {
    "examinee_id": "Examinee",
    "item_id": "Item",
    "question": "Question",
    "response": "Response",
    "score": NumberColumn("Score"),
    "mark": NumberColumn("Person's mark"),
    "submitted_at": st.column_config.DatetimeColumn("Submitted"),
    "status": "Status",
    "reason": "Reason",
    "nearest_response": "Closest marked answer",
    "responses": NumberColumn("Responses", format="localized"),
    "examinees": NumberColumn("Examinees", help="How many gave this answer, apart from case and spacing."),
    "marked": NumberColumn("Marked", format="localized"),
    "mean_score": NumberColumn("Mean mark", format="%.2f"),
    "blank": NumberColumn("Blank"),
    "out_of": NumberColumn("Out of"),
    "matched": NumberColumn("Machine scored"),
    "unmatched": NumberColumn("Need a human", help="These have no score yet, and are not zeros."),
    "wrongly_credited": NumberColumn("Wrongly credited", help=CREDITED_HELP),
    "wrongly_refused": NumberColumn("Wrongly refused", help=REFUSED_HELP),
    "total": NumberColumn("Total", help="Empty until every response has a score."),
    "result": TextColumn(
        "Result", help="Pass or fail once no mark still to come could change it; open until then."
    ),
    "lowest": NumberColumn(
        "Lowest possible", help="If every response that needs a human were to get nothing."
    ),
    "highest": NumberColumn(
        "Highest possible", help="If every response that needs a human were to get full marks."
    ),
    "items": NumberColumn("Items"),
    "scored_by_machine": NumberColumn("Machine scored"),
    "marked_by_people": NumberColumn("Marked by people"),
    "term": "Term",
    "variant": "Also written",
    "note": "Note",
}


def measure_column(measure: str) -> dict[str, Any]:
    """The `confidence` column, under the model's own word for it."""
    return {"confidence": NumberColumn(measure.capitalize(), format="%.3f")}


def show(rows: pd.DataFrame, columns: dict[str, Any] | None = None, **options: Any) -> Any:
    # An item that is named after its question would crowd out the other columns.
    is_wordy = "item_id" in rows and any(len(item) > _LONGEST_ITEM for item in rows["item_id"].head(50))
    narrow = {"item_id": TextColumn("Item", width=110)} if is_wordy else {}
    return st.dataframe(
        rows, column_config=COLUMNS | narrow | (columns or {}), hide_index=True, placeholder="", **options
    )


def show_clickable(
    rows: pd.DataFrame,
    columns: dict[str, Any],
    key: str,
    on_click: Callable[[int], object],
    *,
    selected: list[int] | None = None,
    **options: Any,
) -> None:
    """A click anywhere in a row calls `on_click` with the row's position."""

    def clicked() -> None:
        selection = st.session_state[key].selection
        for position in [*selection.rows, *(position for position, _ in selection.cells)]:
            on_click(position)

    if selected is not None:
        st.session_state[key] = {"selection": {"rows": selected}}
    show(rows, columns, key=key, on_select=clicked, selection_mode=["single-row", "single-cell"], **options)


def with_status_words(rows: pd.DataFrame) -> pd.DataFrame:
    status = status_of(rows) if "counts" in rows else rows["status"]
    return rows.assign(status=status.map(STATUS_WORDS | {NOT_NEEDED: "Needs no score"}))


def note_scores_not_needed(statuses: dict[str, int]) -> None:
    """Accounts for the responses that have none of the STATUS_WORDS."""
    if left := statuses.get(NOT_NEEDED):
        text.quiet(
            f"No score is needed for {text.count(left, 'other response')} that no total uses, as on a withdrawn item."
        )
