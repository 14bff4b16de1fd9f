"""Reading a file of any format as a `Table`."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from grading.common.errors import UserError
from grading.common.quoting import name_rows, quote_some
from grading.files.escaping import is_escaped, unescape
from grading.files.layouts import find_header
from grading.files.reading.account import NOTES, account_for, note_warning
from grading.files.tables import limits
from grading.files.tables.cells import Sheet, Table
from grading.files.tables.closing_notes import count_closing_notes
from grading.files.tables.delimited import read_delimited
from grading.files.tables.excel import is_workbook, read_workbook
from grading.files.tables.headers import HEADER_SEARCH_ROWS
from grading.files.writing.marking_workbook import refuse_as_responses


def read_table(name: str, data: bytes, *, sheet: str | None = None, encoding: str | None = None) -> Table:
    """Read CSV, TSV or Excel. Without `sheet`, a workbook gives the first that looks like responses."""
    limits.check_file(name, len(data))
    cells = read_workbook(name, data, sheet) if is_workbook(data) else read_delimited(name, data, encoding)
    return _tabulate(name, cells)


def open_table(path: str | Path, *, sheet: str | None = None, encoding: str | None = None) -> Table:
    return read_table(str(path), read_file(path), sheet=sheet, encoding=encoding)


def read_file(path: str | Path) -> bytes:
    try:
        limits.check_file(str(path), Path(path).stat().st_size)
        return Path(path).read_bytes()
    except OSError as error:
        raise UserError(f"{path}: cannot be opened ({error.strerror}). Check its name and folder.") from error


def _tabulate(name: str, sheet: Sheet) -> Table:
    limits.check_size(name, rows=len(sheet.rows), columns=max(map(len, sheet.rows)))
    refuse_as_responses(name, sheet.rows[:HEADER_SEARCH_ROWS])
    header_row = find_header(sheet.rows) + 1
    header = sheet.rows[header_row - 1]
    titles, empty, repeats, body = [], [], [], []
    for number, row in enumerate(sheet.rows, start=1):
        if not "".join(row).strip():
            empty.append(number)
        elif number < header_row:
            titles.append(number)
        elif row == header:
            repeats.append(number)
        else:
            body.append(number)
    rows = [sheet.rows[number - 1] for number in body]
    end = len(rows) - count_closing_notes(rows, header)
    rows, body, notes = rows[:end], body[:end], body[end:]
    is_text = sheet.name is None
    warnings = [*sheet.warnings, *(_check_widths(name, header, rows, body) if is_text else ())]
    if notes:
        warnings.append(note_warning(notes, " ".join(sheet.rows[notes[0] - 1])))

    width = max(len(header), max(map(len, rows), default=0))
    header = header + [""] * (width - len(header))
    rows = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
    if max(map(len, chain.from_iterable(rows)), default=0) > limits.CELL_CHARACTERS:
        longest = max(body, key=lambda number: max(map(len, sheet.rows[number - 1])))
        raise limits.long_cell(f"{name}, row {longest}")
    kept = [at for at in range(width) if header[at].strip() or any(row[at].strip() for row in rows)]
    grid = np.array(rows, dtype=object).reshape(len(rows), width)[:, kept]
    cells = pd.DataFrame(grid, pd.Index(body, name="row", dtype="int64"), dtype="str")
    if is_text and is_escaped(header):
        header = unescape(pd.Series(header)).tolist()
        cells = cells.apply(unescape)
    names = _unique_names(header)
    if not kept:
        raise UserError(f"{name}: the file is empty. Choose a file with a header row and responses.")
    if unnamed := [names[at] for at in kept if not header[at].strip()]:
        warnings.append(
            f"There are cells under no header, in {quote_some(unnamed)}. "
            "Check that no response has spilled over into them."
        )
    return Table(
        name=name,
        cells=cells.set_axis([names[at] for at in kept], axis="columns"),
        headings={names[at]: header[at] for at in kept},
        header_row=header_row,
        sheet=sheet.name,
        sheets=sheet.all_names,
        rival_sheets=sheet.rivals,
        account=account_for({"Title rows": titles, "Header": repeats, "Empty rows": empty, NOTES: notes}),
        warnings=tuple(warnings),
        dates=_rows_by_header(sheet.dates, names, header_row),
        formulas=_rows_by_header(sheet.formulas, names, header_row),
        encoding=sheet.encoding,
    )


def _check_widths(name: str, header: list[str], rows: list[list[str]], numbers: list[int]) -> list[str]:
    """One unquoted separator shifts a row's later cells, so a row may not be wider than the header."""
    width = len(header)
    # Some systems end every row but the header with a separator.
    allowed = max(width, min(map(len, rows), default=0))
    short = []
    for number, row in zip(numbers, rows, strict=True):
        if len(row) > width and (len(row) > allowed or "".join(row[width:]).strip()):
            raise UserError(
                f"{name}, row {number}: it has {len(row)} cells but the header has {width}. If a response "
                "holds a comma or other separator, put quotation marks around it, or save the file as .xlsx."
            )
        if len(row) < width and "".join(header[len(row) :]).strip():
            short.append(number)
    if not short:
        return []
    return [f"There are fewer cells than headers in {name_rows(short)}. The last cells were taken as empty."]


def _unique_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for at, cell in enumerate(header):
        name = first = " ".join(cell.split()) or f"Column {xl_col_to_name(at)}"
        while name in names:
            copies[first] += 1
            name = f"{first} ({copies[first] + 1})"
        names[name] = None
    return list(names)


def _rows_by_header(
    positions: Iterable[tuple[int, int]], names: list[str], header_row: int
) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, column in positions:
        if row >= header_row and column < len(names):
            rows.setdefault(names[column], []).append(row + 1)
    return rows
