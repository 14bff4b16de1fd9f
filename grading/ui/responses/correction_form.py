"""Offering to correct a stored sitting from a file that repeats it."""

import streamlit as st

from grading.files import Reading
from grading.ui.common import controls, layout, tables, text
from grading.ui.responses.merge_form import SHOWN_ROWS, offer_merge
from grading.workflow.exams import corrections, merges
from grading.workflow.exams.exams import Sitting

_CORRECT, _KEEP = "Correct the sitting", "Correct the sitting, and keep the marks"
_MARK_AGAIN, _ADD = "Correct the sitting, and mark these again", "Leave these as stored, and add what is new"
_COLUMNS = {"column": "Column", "before": "Stored", "after": "In this file"}


def offer_correction_or_merge(sitting: Sitting, upload: Reading, key: str, *, ready: bool) -> str | None:
    """Corrections come first, and then any new responses or marks. Returns what to tell the user at the end."""
    found = corrections.find(sitting, upload)
    if found.changes.empty:
        return offer_merge(sitting, upload, key, ready=ready)
    more = f" The first {SHOWN_ROWS:,} differences are shown." if len(found.shown) > SHOWN_ROWS else ""
    text.notice(
        "warning",
        f'This looks like a correction of "{sitting.name}". It differs in {found.summary}. If it is another '
        f"cohort or a resit, choose a new sitting above.{more}",
    )
    tables.show(found.shown.head(SHOWN_ROWS), _COLUMNS, height=215 if len(found.shown) > 5 else "auto")
    ways, usual = ([_KEEP, _MARK_AGAIN, _ADD], None) if found.changes_answers else ([_CORRECT, _ADD], 0)
    way = st.radio("What should be done?", ways, usual, key=f"correction-{sitting.id}-{len(ways)}-{key}")
    if way == _ADD:
        if len(found.of("examinee_id", "item_id")):
            text.notice("warning", "The responses with another examinee or item would then be there twice.")
        return offer_merge(sitting, upload, key, ready=ready)
    with text.errors_shown():
        if st.button("Correct this sitting", type="primary", disabled=not (ready and way)):
            seen = controls.version_seen()
            done = corrections.correct(sitting, upload, keep_marks=way != _MARK_AGAIN, seen=seen)
            if merges.compare(sitting, upload).unchanged == len(upload.responses):
                return done
            layout.remember(f"{done} The file also has other responses or marks: see below.")
            st.rerun()
    return None
