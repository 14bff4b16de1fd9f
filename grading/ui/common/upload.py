"""From an uploaded file to a table, and how its responses are shown."""

from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.typing import UploadedFile

from grading import files
from grading.common.quoting import quote_some
from grading.files import AccountLine, Table
from grading.files.tables.delimited import ENCODING_ADVICE, OLDER_ENCODINGS
from grading.ui.common import controls, tables, text
from grading.workflow.exams.contents import Contents

FILE_TYPES = ["csv", "tsv", "txt", "xlsx", "xls", "ods"]
_ROWS_SAMPLED = 1000


def table_from(upload: UploadedFile) -> Table:
    table = _read(upload.file_id, None, upload)
    if table.encoding:
        with controls.row("bottom"):
            table = _read(upload.file_id, None, upload, _ask_for_encoding(upload, table.encoding))
            cells = [*table.columns, *table.head(_ROWS_SAMPLED).to_numpy().flat]
            if examples := list(dict.fromkeys(cell for cell in cells if not cell.isascii()))[:3]:
                text.quiet(f"If these look garbled, choose the file's language here: {quote_some(examples)}")
        return replace(table, warnings=tuple(each for each in table.warnings if ENCODING_ADVICE not in each))
    if len(table.sheets) < 2:
        return table
    first = table.sheets.index(str(table.sheet))
    sheet = st.selectbox(
        "Sheet", table.sheets, first, key=f"sheet-{upload.file_id}", width=340, persist_state="session"
    )
    return _read(upload.file_id, sheet, upload)


def _ask_for_encoding(upload: UploadedFile, detected: str) -> str | None:
    """Returns None while the one that was detected stands."""
    chosen = st.selectbox(
        "Letters are read as",
        OLDER_ENCODINGS,
        list(OLDER_ENCODINGS).index(detected),
        OLDER_ENCODINGS.__getitem__,
        f"encoding-{upload.file_id}",
        width=340,
    )
    return None if chosen == detected else chosen


def table_once_chosen(upload: UploadedFile) -> Table | None:
    """Like `table_from`, but where several sheets could be meant, it returns None until the user has said which."""
    table = _read(upload.file_id, None, upload)
    if not table.rival_sheets:
        return table_from(upload)
    text.quiet(f"{upload.name} has more than one sheet that may hold responses. Add one at a time.")
    sheet = st.selectbox("Which sheet?", table.sheets, None, key=f"sheet-{upload.file_id}", width=340)
    return None if sheet is None else _read(upload.file_id, sheet, upload)


def forget_tables() -> None:
    _read.clear()


def show_contents(held: Contents, account: tuple[AccountLine, ...]) -> None:
    responses, counts = st.columns([3, 2], gap="medium")
    with responses, st.container(gap="xsmall"):
        tables.show(held.first_rows, height=min(35 * len(held.first_rows) + 38, 318))
        text.quiet(f"The first {len(held.first_rows):,} of {text.count(held.responses, 'response')}.")
    with counts, st.container(gap="xsmall"):
        _show_account(account)
        tables.show(held.by_item, height=min(35 * len(held.by_item) + 38, 213))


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
def _read(file_id: str, sheet: str | None, _upload: UploadedFile, encoding: str | None = None) -> Table:
    return files.read_table(_upload.name, _upload.getvalue(), sheet=sheet, encoding=encoding)
