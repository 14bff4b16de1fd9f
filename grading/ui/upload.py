"""From an uploaded file to responses that the user has seen and can correct."""

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from grading import files
from grading.files import AccountLine, Columns, Reading, Table
from grading.ui import tables, text
from grading.workflow import exams
from grading.workflow.exams import Exam

FILE_TYPES = ["csv", "tsv", "txt", "xlsx", "xls", "ods"]
PREVIEW_ROWS = 200
_SAME, _NEW = "The same question: reuse its marks and key", "A new question: mark it afresh"
_FIELDS = {
    "examinee_id": "Examinee",
    "item_id": "Item",
    "response": "Response",
    "score": "Mark (optional)",
    "question": "Question (optional)",
    "submitted_at": "Time (optional)",
}


def table_from(upload: UploadedFile) -> Table:
    table = _read(upload.file_id, None, upload)
    if len(table.sheets) < 2:
        return table
    first = table.sheets.index(str(table.sheet))
    sheet = st.selectbox("Sheet", table.sheets, first, key=f"sheet-{upload.file_id}", width=340)
    return _read(upload.file_id, sheet, upload)


def responses_from(upload: UploadedFile) -> Reading | None:
    """Shows the column chooser. None until the required columns are chosen."""
    table = table_from(upload)
    st.subheader("Which column is which?", anchor=False)
    guessed = files.guess_columns(table).chosen()
    chosen = {}
    for (field, label), place in zip(_FIELDS.items(), st.columns(len(_FIELDS)), strict=True):
        key = f"column-{field}-{upload.file_id}-{table.sheet}"
        st.session_state.setdefault(key, guessed.get(field))
        chosen[field] = place.selectbox(label, table.columns, None, key=key, placeholder="None chosen")
    missing = [_FIELDS[field] for field in list(_FIELDS)[:3] if chosen[field] is None]
    if missing:
        text.notice(
            "warning",
            f"Choose the column for: {', '.join(missing)}. The file needs one row for each response.",
        )
    with st.expander("The file's first rows", expanded=bool(missing)):
        st.dataframe(table.head(5))
    if missing:
        return None
    return _understand(upload.file_id, table.sheet, Columns(**chosen), table)


def settle_questions(exam: Exam, reading: Reading, file_id: str) -> Reading | None:
    """Asks about each item whose question has changed. None until all are answered."""
    changed, choices = exams.changed_questions(exam, reading.responses), {}
    if not changed:
        return reading
    text.notice(
        "warning",
        f"The question has changed for {text.count(len(changed), 'item')}. Earlier marks may not suit a "
        "new question, so choose for each before adding the responses.",
    )
    for item_id, wordings in changed.items():
        with st.container(border=True, gap="xsmall"):
            text.heading(f"Item {item_id}")
            *sides, choice = st.columns(3)
            for side, where, wording in zip(sides, ["In the exam", "In this file"], wordings, strict=True):
                side.caption(where)
                side.text(wording)
            key = f"question-{file_id}-{hash((item_id, wordings))}"
            choices[item_id] = choice.radio("Which is it?", [_SAME, _NEW], None, key=key)
    if None in choices.values():
        return None
    new = [item_id for item_id in changed if choices[item_id] == _NEW]
    settled = exams.with_new_items(exam, reading, new)
    names = dict(zip(reading.responses["item_id"], settled.responses["item_id"], strict=True))
    for item_id in new:
        text.quiet(f"This file's item {item_id} will be stored as {names[item_id]}.")
    return settled


def show_responses(rows: pd.DataFrame, account: tuple[AccountLine, ...]) -> None:
    preview, by_item, rows_of_file = st.tabs(["Preview", "Counts by item", "Account of every row"])
    with preview:
        shown = rows[["examinee_id", "item_id", "response", "score"]].head(PREVIEW_ROWS)
        tables.show(shown.rename(columns={"score": "mark"}), height=215)
        text.quiet(f"The first {len(shown):,} of {text.count(len(rows), 'response')}.")
    with by_item:
        tables.show(exams.counts_by_item(rows))
    with rows_of_file:
        lines = [(line.what, line.count, _first_rows(line)) for line in account]
        lines.append(("All rows in the file", sum(line.count for line in account), ""))
        tables.show(pd.DataFrame(lines, columns=["What", "Rows", "Row numbers"]))


def summary(rows: pd.DataFrame) -> str:
    blank = (rows["response"].str.strip() == "").sum()
    return (
        f"{text.count(len(rows), 'response')} from {text.count(rows['examinee_id'].nunique(), 'examinee')} "
        f"to {text.count(rows['item_id'].nunique(), 'item')}; {rows['score'].count():,} marked"
        f"{f', {blank:,} blank' if blank else ''}."
    )


def _first_rows(line: AccountLine) -> str:
    return ", ".join(map(str, line.rows)) + (", …" if line.count > len(line.rows) else "")


@st.cache_resource(max_entries=4, ttl="1h", show_spinner="Reading the file")
def _read(file_id: str, sheet: str | None, _upload: UploadedFile) -> Table:
    return files.read_table(_upload.name, _upload.getvalue(), sheet=sheet)


@st.cache_resource(max_entries=2, ttl="1h", show_spinner="Checking the responses")
def _understand(file_id: str, sheet: str | None, columns: Columns, _table: Table) -> Reading:
    return files.understand(_table, columns)
