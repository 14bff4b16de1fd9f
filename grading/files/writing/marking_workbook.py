"""The workbook of answers that a person marks offline."""

import io
from collections.abc import Iterable

import pandas as pd
import xlsxwriter
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from grading.common.errors import UserError
from grading.files.writing.excel_file import EXCEL_ROWS

TITLE = "Second Marker: answers to mark"
NAME_LABEL = "Your name"
BLANK = "(blank)"
HEADERS = {
    "item_id": "Item",
    "question": "Question",
    "key": "Answer key",
    "response": "Answer",
    "score": "Score",
    "full_marks": "Out of",
    "comment": "Comment",
    "examinees": "Given by",
    "code": "Second Marker code",
}
_WIDTHS = dict(zip(HEADERS, (9, 42, 30, 42, 9, 9, 24, 11, 24), strict=True))
_LONGEST = 16_000
"""The limit is half of what a cell holds, since Excel counts an emoji as two characters."""
_STEP_HEIGHT = 36
_TO_FILL = {"bg_color": "#FFF8DC", "border": 1, "border_color": "#BFBFBF"}
_STEPS = (
    "Type your name in the shaded cell above. It is recorded with your marks.",
    'Open the sheet "Answers", at the bottom of this window. Each row is one answer, and its score goes to '
    "everyone who gave it, whatever their letter case or spacing.",
    'Type a score in the shaded column, from 0 up to the number under "Out of". Decimals give partial credit.',
    "If you are unsure, leave the score empty: that is not a zero. A comment is kept with or without a score.",
    "You may filter, sort and delete whole rows. Leave the items, answers, codes and headers as they are.",
    "Save it as an Excel workbook (.xlsx) and send it back, or upload it yourself in Second Marker, on the "
    "Marking page under Offline. It need not be finished.",
)


def write(answers: pd.DataFrame, *, exam: str, sitting: str) -> bytes:
    """`answers` has the columns that are the keys of `HEADERS`, except score and comment."""
    if len(answers) >= EXCEL_ROWS:
        raise UserError(f"{len(answers):,} answers do not fit in a workbook. Choose fewer items.")
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as workbook:
        _write_instructions(workbook, {"Exam": exam, "Sitting": sitting, "Answers": f"{len(answers):,}"})
        _write_answers(
            workbook, answers.assign(score="", comment="", response=answers["response"].map(shown))
        )
    return output.getvalue()


def shown(response: str) -> str:
    """An answer as its cell has it."""
    return _cut(response) if response.strip() else BLANK


def refuse_as_responses(name: str, first_rows: Iterable[Iterable[object]]) -> None:
    """The top of either sheet gives a marking workbook away, even when it was saved as CSV."""
    if any(cell in (TITLE, HEADERS["code"]) for row in first_rows for cell in row):
        raise UserError(
            f"{name}: this is a workbook for marking offline, and names no examinees. To store its marks, "
            "open the dashboard's Marking page and upload it under Offline."
        )


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]} [cut short: read the rest in Second Marker]"


def _write_instructions(workbook: xlsxwriter.Workbook, facts: dict[str, str]) -> None:
    sheet = workbook.add_worksheet("Instructions")
    label = workbook.add_format({"bold": True, "valign": "top", "align": "left"})
    prose = workbook.add_format({"text_wrap": True, "valign": "top", "quote_prefix": True})
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, 12)
    sheet.set_column(1, 1, 100)
    sheet.write_string(0, 0, TITLE, workbook.add_format({"bold": True, "font_size": 16}))
    for row, (what, fact) in enumerate(facts.items(), start=2):
        sheet.write_string(row, 0, what, label)
        _write_text(sheet, row, 1, _cut(fact), prose)
    name_row = len(facts) + 3
    sheet.write_string(name_row, 0, NAME_LABEL, label)
    sheet.write_blank(name_row, 1, None, workbook.add_format(_TO_FILL | {"num_format": "@"}))
    sheet.set_selection(name_row, 1, name_row, 1)
    for number, step in enumerate(_STEPS, start=1):
        sheet.set_row(name_row + 1 + number, _STEP_HEIGHT)
        sheet.write_string(name_row + 1 + number, 0, f"Step {number}", label)
        sheet.write_string(name_row + 1 + number, 1, step, prose)
    sheet.fit_to_pages(1, 0)


def _write_answers(workbook: xlsxwriter.Workbook, answers: pd.DataFrame) -> None:
    sheet = workbook.add_worksheet("Answers")
    cell = {"valign": "top", "bottom": 1, "bottom_color": "#D9D9D9"}
    words, figure = cell | {"text_wrap": True, "quote_prefix": True}, cell | {"align": "center"}
    looks = {
        "response": words | {"bold": True},
        "score": figure | _TO_FILL,
        "full_marks": figure,
        "comment": cell | _TO_FILL | {"text_wrap": True, "num_format": "@"},
        "examinees": figure,
        "code": cell | {"font_color": "#6B6B6B", "font_size": 9},
    }
    heading = workbook.add_format({"bold": True, "bg_color": "#E7EEF2", "bottom": 1})
    for at, (column, header) in enumerate(HEADERS.items()):
        look = workbook.add_format(looks.get(column, words))
        sheet.set_column(at, at, _WIDTHS[column])
        sheet.write_string(0, at, header, heading)
        for row, value in enumerate(answers[column].tolist(), start=1):
            if isinstance(value, str):
                _write_text(sheet, row, at, value if column == "response" else _cut(value), look)
            else:
                sheet.write_number(row, at, value, look)
    score_at = list(HEADERS).index("score")
    _validate_scores(sheet, score_at, len(answers))
    sheet.set_selection(1, score_at, 1, score_at)
    sheet.autofilter(0, 0, len(answers), len(HEADERS) - 1)
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)


def _validate_scores(sheet: Worksheet, at: int, rows: int) -> None:
    # The limit is the cell beside it, so that it still holds once the rows are sorted.
    rule = {"validate": "decimal", "criteria": "between", "minimum": 0}
    rule["maximum"] = "=" + xl_rowcol_to_cell(1, list(HEADERS).index("full_marks"), col_abs=True)
    rule["error_title"] = "Not a score"
    rule["error_message"] = 'Type a number from 0 up to the one under "Out of", or leave the cell empty.'
    sheet.data_validation(1, at, max(rows, 1), at, rule)


def _write_text(sheet: Worksheet, row: int, at: int, text: str, look: Format) -> None:
    """The text is never taken for a formula, a number or a link."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the workbook as markup.
        sheet.write_rich_string(row, at, text[0], text[1], text[2:], look)
    elif text:
        sheet.write_string(row, at, text, look)
    else:
        sheet.write_blank(row, at, None, look)
