"""Reading a marking workbook that has come back, however it was sorted, pruned or rearranged."""

import io
import zipfile
from dataclasses import dataclass
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum

from grading.common.errors import UserError
from grading.common.quoting import quote, quote_some
from grading.files.tables import limits
from grading.files.tables.excel import cell_as_text
from grading.files.tables.headers import HEADER_SEARCH_ROWS
from grading.files.writing.marking_workbook import HEADERS, NAME_LABEL

_READ = ["item_id", "response", "score", "comment", "code"]

Cells = list[list[Any]]


@dataclass(frozen=True, eq=False)
class MarkedWorkbook:
    name: str
    marker: str
    """The name that the marker typed, if any."""
    rows: pd.DataFrame
    """Every row under a header that is not empty: sheet, row, and as text item_id, response, score, comment
    and code."""


def read(name: str, data: bytes) -> MarkedWorkbook:
    sheets = _sheets(name, data)
    found = [rows for title, cells in sheets.items() if (rows := _rows(name, title, cells)) is not None]
    if not found:
        raise UserError(
            f"{name}: no sheet has the column {quote(HEADERS['code'])}, so this is not a workbook for marking "
            "offline. Upload one that was downloaded here. Responses belong on the Responses page."
        )
    names = (
        cell_as_text(row[1])
        for cells in sheets.values()
        for row in cells[:HEADER_SEARCH_ROWS]
        if len(row) > 1 and row[0] == NAME_LABEL
    )
    return MarkedWorkbook(name, " ".join(next(names, "").split()), pd.concat(found, ignore_index=True))


def _sheets(name: str, data: bytes) -> dict[str, Cells]:
    try:
        limits.check_workbook(name, data)
        # The check understands no other kind of workbook that calamine would open.
        zipfile.ZipFile(io.BytesIO(data)).getinfo("xl/workbook.xml")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [each.name for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        sheets = map(workbook.get_sheet_by_name, titles)
        return {each.name: each.to_python(skip_empty_area=False) for each in sheets if each.start is not None}
    except (UserError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # On some damaged files calamine panics, and a panic is no Exception.
        raise UserError(
            f"{name}: this is not an .xlsx workbook, or it is damaged or has a password. Open it in Excel and "
            "save it as .xlsx, without a password."
        ) from error


def _rows(name: str, sheet: str, cells: Cells) -> pd.DataFrame | None:
    wanted = {column: HEADERS[column].casefold() for column in _READ}
    tops = [[cell_as_text(cell).strip().casefold() for cell in row] for row in cells[:HEADER_SEARCH_ROWS]]
    at = next((at for at, row in enumerate(tops) if wanted["code"] in row), None)
    if at is None:
        return None
    header, where = tops[at], f"{name}, sheet {quote(sheet)}, row {at + 1}"
    if missing := [HEADERS[c] for c in _READ if wanted[c] not in header and c != "comment"]:
        raise UserError(f"{where}: there is no column {quote_some(missing)}. Put its header back.")
    if twice := [HEADERS[c] for c in _READ if header.count(wanted[c]) > 1]:
        raise UserError(f"{where}: two columns are called {quote_some(twice)}. Rename or delete one.")
    places = [header.index(title) if title in header else None for title in wanted.values()]
    rows = [
        (sheet, number, *("" if place is None else cell_as_text(row[place]) for place in places))
        for number, row in enumerate(cells[at + 1 :], start=at + 2)
        if any(cell_as_text(cell).strip() for cell in row)
    ]
    return pd.DataFrame(rows, columns=["sheet", "row", *_READ]).astype(dict.fromkeys(_READ, "str"))
