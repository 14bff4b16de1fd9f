"""Frames as CSV and Excel files in which users' text stays text."""

import csv
import datetime
import io
import math
import numbers
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from grading.errors import UserError
from grading.files.escaping import escape
from grading.files.wording import quote

EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CELL_LENGTH = 32_767


def to_csv(frame: pd.DataFrame, *, for_spreadsheet: bool = True) -> bytes:
    """UTF-8. For a spreadsheet, text that would run as a formula gets an apostrophe before it."""
    columns = [_column_as_text(column, escaped=for_spreadsheet) for _, column in frame.items()]
    headers = _column_as_text(pd.Series(map(str, frame.columns), dtype="str"), escaped=for_spreadsheet)
    # Before Python 3.13 the csv module does not quote a carriage return unless lines end with one.
    has_return = not for_spreadsheet and any(texts.str.contains("\r").any() for texts in [headers, *columns])
    output = io.StringIO(newline="")
    writer = csv.writer(
        output,
        lineterminator="\r\n" if for_spreadsheet else "\n",
        quoting=csv.QUOTE_ALL if has_return else csv.QUOTE_MINIMAL,
    )
    writer.writerow(headers)
    writer.writerows(zip(*(column.tolist() for column in columns), strict=True))
    text = output.getvalue()
    # Excel needs the byte-order mark to show accents; other programs are happier without it.
    return text.encode("utf-8-sig" if for_spreadsheet and not text.isascii() else "utf-8")


def to_excel(sheets: dict[str, pd.DataFrame]) -> bytes:
    """An .xlsx workbook with a sheet for each frame."""
    for name, frame in sheets.items():
        _check_size(name, frame)
    output = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss", "remove_timezone": True}
    with xlsxwriter.Workbook(output, options) as workbook:
        # With the quote prefix, text stays text even when someone edits its cell.
        bold = workbook.add_format({"bold": True, "quote_prefix": True})
        plain = workbook.add_format({"quote_prefix": True})
        for name, frame in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for at, (header, column) in enumerate(frame.items()):
                _write_column(sheet, at, str(header), column, bold, plain)
    return output.getvalue()


def write_text(sheet: Worksheet, row: int, at: int, text: str, look: Format) -> None:
    """Never as a formula, a number or a link."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the workbook as markup.
        sheet.write_rich_string(row, at, text[0], text[1], text[2:], look)
    elif text:
        sheet.write_string(row, at, text, look)
    else:
        sheet.write_blank(row, at, None, look)


def _column_as_text(column: pd.Series, *, escaped: bool) -> pd.Series:
    is_text = isinstance(column.dtype, pd.StringDtype)
    texts = column if is_text else pd.Series(map(_as_text, _values(column)), dtype="str")
    texts = texts.astype("str").fillna("")
    return escape(texts) if escaped and not pd.api.types.is_numeric_dtype(column) else texts


def _values(column: pd.Series) -> list[Any]:
    """Python's own values, with None for missing ones."""
    if column.dtype == np.float32:
        column = column.astype("str").astype("float64")  # Or 0.95 would be written as 0.949999988079071.
    return column.astype(object).where(column.notna(), None).tolist()


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


def _check_size(name: str, frame: pd.DataFrame) -> None:
    rows, columns = frame.shape
    if rows >= EXCEL_ROWS or columns > _EXCEL_COLUMNS:
        raise UserError(
            f"Sheet {quote(name)}: its {rows:,} rows and {columns:,} columns do not fit. Excel holds "
            f"{EXCEL_ROWS - 1:,} rows and {_EXCEL_COLUMNS:,} columns. Download it as CSV instead."
        )


def _write_column(
    sheet: Worksheet, at: int, header: str, column: pd.Series, bold: Format, plain: Format
) -> None:
    values = [header, *_values(column)]
    widest = max(len(_as_text(value)) for value in values[:200])
    sheet.set_column(at, at, min(max(widest + 2, 10), 60))
    for row, value in enumerate(values):
        if isinstance(value, bool | np.bool_):
            sheet.write_boolean(row, at, bool(value))
        elif isinstance(value, numbers.Real) and math.isfinite(value):
            sheet.write_number(row, at, value)
        elif isinstance(value, datetime.date):
            sheet.write_datetime(row, at, value)
        elif text := _as_text(value):
            _check_length(sheet, row, text, header)
            write_text(sheet, row, at, text, plain if row else bold)


def _check_length(sheet: Worksheet, row: int, text: str, header: str) -> None:
    # Excel counts an emoji as two characters, as UTF-16 does.
    if len(text.encode("utf-16-le")) > 2 * _EXCEL_CELL_LENGTH:
        raise UserError(
            f"Sheet {quote(sheet.name)}, row {row + 1}, column {quote(header)}: the text is longer than the "
            f"{_EXCEL_CELL_LENGTH:,} characters that an Excel cell holds. Download it as CSV instead."
        )
