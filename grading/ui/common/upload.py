"""From an uploaded file to a table, and how its responses are shown."""

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from grading import files
from grading.files import AccountLine, Reading, Table
from grading.ui.common import tables, text
from grading.workflow.exams import exams
from grading.workflow.exams.contents import Contents
from grading.workflow.exams.exams import Exam

FILE_TYPES = ["csv", "tsv", "txt", "xlsx", "xls", "ods"]
_SAME, _NEW = "The same question: reuse its marks and key", "A new question: mark it afresh"


def table_from(upload: UploadedFile) -> Table:
    table = _read(upload.file_id, None, upload)
    if len(table.sheets) < 2:
        return table
    first = table.sheets.index(str(table.sheet))
    sheet = st.selectbox("Sheet", table.sheets, first, key=f"sheet-{upload.file_id}", width=340)
    return _read(upload.file_id, sheet, upload)


def table_once_chosen(upload: UploadedFile) -> Table | None:
    """Like `table_from`, but where several sheets could be meant, None until the user has said which."""
    table = _read(upload.file_id, None, upload)
    if not table.rival_sheets:
        return table_from(upload)
    text.quiet(f"{upload.name} has more than one sheet that may hold responses. Add one at a time.")
    sheet = st.selectbox("Which sheet?", table.sheets, None, key=f"sheet-{upload.file_id}", width=340)
    return None if sheet is None else _read(upload.file_id, sheet, upload)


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


def show_contents(held: Contents, account: tuple[AccountLine, ...], *, key: str) -> None:
    names = ["Preview", "Counts by item", "Account of every row"]
    preview, by_item, rows_of_file = st.tabs(names, key=f"contents-{key}", on_change="rerun")
    if preview.open:
        with preview:
            tables.show(held.first_rows, height=215)
            text.quiet(f"The first {len(held.first_rows):,} of {text.count(held.responses, 'response')}.")
    if by_item.open:
        with by_item:
            tables.show(held.by_item)
    if rows_of_file.open:
        with rows_of_file:
            _show_account(account)


def _show_account(account: tuple[AccountLine, ...]) -> None:
    for file in dict.fromkeys(line.file for line in account):
        own = [line for line in account if line.file == file]
        lines = [(line.what, line.count, _first_rows(line)) for line in own]
        lines.append(("All rows in the file", sum(line.count for line in own), ""))
        if file:
            text.quiet(file)
        tables.show(pd.DataFrame(lines, columns=["What", "Rows", "Row numbers"]))


def _first_rows(line: AccountLine) -> str:
    return ", ".join(map(str, line.rows)) + (", …" if line.count > len(line.rows) else "")


@st.cache_resource(max_entries=4, ttl="1h", show_spinner="Reading the file")
def _read(file_id: str, sheet: str | None, _upload: UploadedFile) -> Table:
    return files.read_table(_upload.name, _upload.getvalue(), sheet=sheet)
