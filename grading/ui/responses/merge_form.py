"""Adding an upload to a stored sitting, with its conflicts in view."""

import pandas as pd
import streamlit as st
from streamlit.column_config import NumberColumn, TextColumn

from grading.common.quoting import quote_some
from grading.files import Reading
from grading.ui.common import controls, tables, text
from grading.workflow.exams import merges
from grading.workflow.exams.exams import Sitting
from grading.workflow.results import releases

SHOWN_ROWS = 1000
_COLUMNS = {
    "mark": NumberColumn("Stored mark"),
    "score": NumberColumn("In this file"),
    "stored": TextColumn("Stored response"),
}


def choose_sitting(
    sittings: list[Sitting], key: str, *, likeliest: Sitting | None, or_new: bool
) -> Sitting | None:
    """Returns None when the user asks for a new sitting."""
    by_id = {sitting.id: sitting for sitting in sittings[::-1]}
    options = [*([0] if or_new else []), *by_id]
    chosen = st.selectbox(
        "Add to",
        options,
        options.index(likeliest.id) if likeliest else 0,
        lambda number: f"The sitting {by_id[number].name}" if number else "A new sitting",
        key=f"destination-{key}",
        help="Choose a stored sitting for late examinees, later marks or a corrected file.",
        width=340,
    )
    return by_id.get(chosen)


def offer_merge(sitting: Sitting, upload: Reading, key: str, *, ready: bool) -> str | None:
    """Once the upload is merged, returns what to tell the user."""
    found, key = merges.compare(sitting, upload), f"{sitting.id}-{key}"
    text.notice(
        "info",
        f'New to "{sitting.name}": {text.count(len(found.new), "response")} and '
        f"{text.count(len(found.new_marks), 'mark')} for stored responses. Already there: {found.unchanged:,}.",
    )
    if found.unchanged == len(upload.responses):
        text.notice("success", f'Everything in this file is already in "{sitting.name}".')
        return None
    if found.erased and found.newcomers:
        text.notice(
            "warning",
            f"This sitting has {text.count(found.erased, 'erased examinee')}. If the file still holds their rows, "
            f"delete those first, or they come back and count twice. New here: {quote_some(found.newcomers)}.",
        )
        ready = st.checkbox("None of these was erased", key=f"not-erased-{key}") and ready
    replace_marks = add_attempts = False
    if len(found.other_marks):
        _show_conflicts(
            "The file differs from the stored mark for {}.", found.other_marks, ["response", "mark", "score"]
        )
        replace_marks = st.checkbox("Replace these marks with the file's", key=f"replace-{key}")
    if len(found.overruled):
        _show_conflicts(
            "The file differs from a mark given here for {}. That mark stays; change it on the Audit page if need be.",
            found.overruled,
            ["response", "mark", "score"],
        )
    if len(found.other_responses):
        _show_conflicts(
            "The file has {} where the same examinee already has another. What is stored stays.",
            found.other_responses,
            ["stored", "response"],
        )
        add_attempts = st.checkbox("Add these too, as further attempts", key=f"attempts-too-{key}")
    changes = bool(len(found.new) or len(found.new_marks) or replace_marks or add_attempts)
    if changes and releases.all_releases(sitting):
        text.quiet("Results that are already released stay as they are, until you release again.")
    with text.errors_shown():
        if st.button("Merge into this sitting", type="primary", disabled=not (ready and changes)):
            return merges.merge(
                sitting,
                upload,
                found,
                replace_marks=replace_marks,
                add_attempts=add_attempts,
                seen=controls.version_seen(),
            )
    return None


def _show_conflicts(sentence: str, rows: pd.DataFrame, columns: list[str]) -> None:
    more = f" The first {SHOWN_ROWS:,} are shown." if len(rows) > SHOWN_ROWS else ""
    text.notice("warning", sentence.format(text.count(len(rows), "response")) + more)
    tables.show(rows[["examinee_id", "item_id", *columns]].head(SHOWN_ROWS), _COLUMNS)
