"""Frames as CSV and Excel files in which users' text stays text."""

import codecs
import csv
import datetime
import io
import itertools
import math
import numbers
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from grading.common.errors import UserError, disk_faults_explained
from grading.common.quoting import quote
from grading.files.escaping import escape

EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CELL_LENGTH = 32_767
_CELLS_IN_MEMORY = 1_000_000
"""XlsxWriter takes about 250 bytes for each. A larger workbook is put together in a temporary folder."""
_CELLS_AT_ONCE = 500_000


def to_csv(frame: pd.DataFrame, *, for_spreadsheet: bool = True) -> bytes:
    """The file is UTF-8. For a spreadsheet, text that would run as a formula gets an apostrophe before it."""
    headers = pd.DataFrame([map(str, frame.columns)], dtype="str")
    parts = [_csv_rows(part, for_spreadsheet=for_spreadsheet) for part in (headers, *_parts(frame))]
    # Before Python 3.13 the csv module does not quote a carriage return unless lines end with one.
    if not for_spreadsheet and any(b"\r" in part for part in parts):
        parts = [_csv_rows(part, for_spreadsheet=False, quote_all=True) for part in (headers, *_parts(frame))]
    # Excel needs the byte-order mark to show accents; other programs are happier without it.
    has_accents = for_spreadsheet and not all(part.isascii() for part in parts)
    return b"".join([codecs.BOM_UTF8 if has_accents else b"", *parts])


def to_excel(sheets: dict[str, pd.DataFrame]) -> bytes:
    for name, frame in sheets.items():
        _check_size(name, frame)
    if sum(frame.size for frame in sheets.values()) <= _CELLS_IN_MEMORY:
        return _workbook(sheets, in_memory=True)
    with (
        disk_faults_explained(Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        try:
            return _workbook(sheets, constant_memory=True, tmpdir=folder, use_zip64=True)
        except FileCreateError as wrapped:
            raise wrapped.args[0] from None


def write_text(sheet: Worksheet, row: int, at: int, text: str, look: Format) -> None:
    """The text is never taken for a formula, a number or a link."""
    if text.startswith("<r>") and text.endswith("</r>") and not sheet.constant_memory:
        # XlsxWriter would copy such a string into the workbook as markup.
        sheet.write_rich_string(row, at, text[0], text[1], text[2:], look)
    elif text:
        sheet.write_string(row, at, text, look)
    else:
        sheet.write_blank(row, at, None, look)


def _parts(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The frame is converted in parts, since Python's own values take many times its memory."""
    rows = _CELLS_AT_ONCE // max(len(frame.columns), 1)
    return (frame.iloc[start : start + rows] for start in range(0, len(frame), rows))


def _csv_rows(frame: pd.DataFrame, *, for_spreadsheet: bool, quote_all: bool = False) -> bytes:
    columns = [_column_as_text(column, escaped=for_spreadsheet) for _, column in frame.items()]
    output = io.StringIO(newline="")
    writer = csv.writer(
        output,
        lineterminator="\r\n" if for_spreadsheet else "\n",
        quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL,
    )
    writer.writerows(zip(*columns, strict=True))
    return output.getvalue().encode()


def _column_as_text(column: pd.Series, *, escaped: bool) -> list[str]:
    """Each different value is written out once. Mixed ones are not compared, since True equals 1."""
    which: Any = slice(None)
    if column.dtype != object:
        which, distinct = pd.factorize(column, use_na_sentinel=False)
        column = pd.Series(distinct)
    texts = pd.Series(map(_as_text, _values(column)), dtype="str")
    if escaped and not pd.api.types.is_numeric_dtype(column):
        texts = escape(texts)
    return texts.to_numpy(dtype=object)[which].tolist()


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


def _workbook(sheets: dict[str, pd.DataFrame], **storage: object) -> bytes:
    output = io.BytesIO()
    options = {"default_date_format": "yyyy-mm-dd hh:mm:ss", "remove_timezone": True}
    with xlsxwriter.Workbook(output, options | storage) as workbook:
        # With the quote prefix, text stays text even when someone edits its cell.
        bold = workbook.add_format({"bold": True, "quote_prefix": True})
        plain = workbook.add_format({"quote_prefix": True})
        for name, frame in sheets.items():
            _write_sheet(workbook.add_worksheet(name), frame, bold, plain)
    return output.getvalue()


def _write_sheet(sheet: Worksheet, frame: pd.DataFrame, bold: Format, plain: Format) -> None:
    """Cells are written row by row, the only order that XlsxWriter can put on disk as it goes."""
    headers = [str(header) for header in frame.columns]
    sheet.freeze_panes(1, 0)
    for at, (_, column) in enumerate(frame.head(200).items()):
        widest = max(len(_as_text(value)) for value in [headers[at], *_values(column)])
        sheet.set_column(at, at, min(max(widest + 2, 10), 60))
    body = (zip(*(_values(column) for _, column in part.items()), strict=True) for part in _parts(frame))
    for row, values in enumerate(itertools.chain([headers], itertools.chain.from_iterable(body))):
        for at, value in enumerate(values):
            if value is None or (type(value) is not str and _write_unless_text(sheet, row, at, value)):
                continue
            if text := _as_text(value):
                _check_length(sheet, row, text, headers[at])
                write_text(sheet, row, at, text, plain if row else bold)


def _write_unless_text(sheet: Worksheet, row: int, at: int, value: object) -> bool:
    if isinstance(value, bool | np.bool_):
        sheet.write_boolean(row, at, bool(value))
    elif isinstance(value, float | numbers.Real) and math.isfinite(value):
        sheet.write_number(row, at, value)
    elif isinstance(value, datetime.date):
        sheet.write_datetime(row, at, value)
    else:
        return False
    return True


def _check_length(sheet: Worksheet, row: int, text: str, header: str) -> None:
    # Excel counts an emoji as two characters, as UTF-16 does.
    if len(text.encode("utf-16-le")) > 2 * _EXCEL_CELL_LENGTH:
        raise UserError(
            f"Sheet {quote(sheet.name)}, row {row + 1}, column {quote(header)}: the text is longer than the "
            f"{_EXCEL_CELL_LENGTH:,} characters that an Excel cell holds. Download it as CSV instead."
        )
