"""Frames as Excel files in which users' text stays text.

A library makes a call for each cell, which is over ten times as slow as CSV. So this writes the few parts of
ECMA-376 that a plain table needs, and spells each different value once.
"""

import datetime
import io
import math
import numbers
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.files.writing import filled_cells
from grading.files.writing.filled_cells import Part, as_text

EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CELL_LENGTH = 32_767
_MOST_BYTES_A_CELL = 80
_ROWS_FOR_WIDTHS = 200
_DAY_ZERO = datetime.datetime(1899, 12, 30)
# Excel spells as _xHHHH_ a character that XML cannot hold, and an underscore that would start such a code.
_CODED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}[_\x00-\x08\x0b-\x1f\ufffe\uffff])")

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_HEADER, _TEXT, _TIME = 1, 2, 3
"""Positions in `cellXfs` below. With the quote prefix, text stays text even when someone edits its cell."""
_STYLES = f"""<styleSheet {_MAIN}>
<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>
<fonts count="2">
<font><sz val="11"/><name val="Calibri"/><family val="2"/></font>
<font><b/><sz val="11"/><name val="Calibri"/><family val="2"/></font>
</fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="4">
<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" quotePrefix="1" applyFont="1"/>
<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" quotePrefix="1"/>
<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>"""
_FROZEN_HEADER = """<sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/><selection pane="bottomLeft"/>
</sheetView></sheetViews>"""

SharedTexts = dict[str, int]
"""Every text in the workbook, with the number by which cells refer to it."""


def to_excel(sheets: dict[str, pd.DataFrame]) -> bytes:
    """The sheets' names are not checked, so never use a user's text: Excel refuses long ones and some signs."""
    for name, frame in sheets.items():
        _check_size(name, frame)
    output, shared = io.BytesIO(), SharedTexts()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in _package(list(sheets)).items():
            archive.writestr(path, _XML + content)
        for number, (name, frame) in enumerate(sheets.items(), 1):
            is_huge = filled_cells.most_in(frame) * _MOST_BYTES_A_CELL > zipfile.ZIP64_LIMIT
            with archive.open(f"xl/worksheets/sheet{number}.xml", "w", force_zip64=is_huge) as stream:
                stream.writelines(_sheet(frame, shared))
            _check_lengths(name, frame, shared)
        texts = "".join(f'<si><t xml:space="preserve">{_in_xml(text)}</t></si>' for text in shared)
        archive.writestr("xl/sharedStrings.xml", f"{_XML}<sst {_MAIN}>{texts}</sst>")
    return output.getvalue()


def _check_size(name: str, frame: pd.DataFrame) -> None:
    rows, columns = frame.shape
    if rows >= EXCEL_ROWS or columns > _EXCEL_COLUMNS:
        raise UserError(
            f"Sheet {quote(name)}: its {rows:,} rows and {columns:,} columns do not fit. Excel holds "
            f"{EXCEL_ROWS - 1:,} rows and {_EXCEL_COLUMNS:,} columns. Download it as CSV instead."
        )


def _check_lengths(name: str, frame: pd.DataFrame, shared: SharedTexts) -> None:
    # Excel counts an emoji as two characters, as UTF-16 does.
    if too_long := {text for text in shared if len(text.encode("utf-16-le")) > 2 * _EXCEL_CELL_LENGTH}:
        row, at = np.argwhere(np.vstack([frame.columns.isin(too_long), frame.isin(too_long)]))[0]
        raise UserError(
            f"Sheet {quote(name)}, row {row + 1}, column {quote(str(frame.columns[at]))}: the text is longer than "
            f"the {_EXCEL_CELL_LENGTH:,} characters that an Excel cell holds. Download it as CSV instead."
        )


def _package(names: Sequence[str]) -> dict[str, str]:
    """By path, the parts that say what the workbook is made of."""
    kinds = {f"worksheets/sheet{number}.xml": "worksheet" for number in range(1, len(names) + 1)}
    kinds |= {"styles.xml": "styles", "sharedStrings.xml": "sharedStrings"}
    types = "".join(
        f'<Override PartName="/xl/{path}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for path, kind in {"workbook.xml": "sheet.main", **kinds}.items()
    )
    listed = "".join(
        f'<sheet name={quoteattr(name)} sheetId="{number}" r:id="rId{number}"/>'
        for number, name in enumerate(names, 1)
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": _relationships({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": _relationships(kinds),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}">'
        f"<bookViews><workbookView/></bookViews><sheets>{listed}</sheets></workbook>",
        "xl/styles.xml": _STYLES,
    }


def _relationships(kinds: dict[str, str]) -> str:
    each = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{path}"/>'
        for number, (path, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{each}</Relationships>'


def _sheet(frame: pd.DataFrame, shared: SharedTexts) -> Iterator[bytes]:
    headers = list(map(str, frame.columns))
    openings = np.array([f'<c r="{xl_col_to_name(at)}' for at in range(len(headers))], object)
    top = "".join(
        f"{opening}1{_text_cell(header, _HEADER, shared)}"
        for opening, header in zip(openings, headers, strict=True)
        if header
    )
    extent = f'<dimension ref="A1:{xl_col_to_name(max(len(headers) - 1, 0))}{len(frame) + 1}"/>'
    yield f'{_XML}<worksheet {_MAIN}>{extent}{_FROZEN_HEADER}{_widths(frame)}<sheetData><row r="1">{top}'.encode()
    for part in filled_cells.in_parts(frame, lambda values: list(map(partial(_cell, shared), values))):
        yield _rows(part, openings)
    yield b"</row></sheetData></worksheet>"


def _widths(frame: pd.DataFrame) -> str:
    widest = np.array([len(str(header)) for header in frame.columns], int)
    for part in filled_cells.in_parts(frame, lambda values: list(map(as_text, values)), _ROWS_FOR_WIDTHS):
        np.maximum.at(widest, part.columns, np.fromiter(map(len, part.texts), int))
    # A width is in digits of 7 pixels, and includes 5 pixels of margin.
    columns = "".join(
        f'<col min="{at}" max="{at}" width="{width + 0.7109375}" customWidth="1"/>'
        for at, width in enumerate((widest + 2).clip(10, 60), 1)
    )
    return columns and f"<cols>{columns}</cols>"


def _rows(part: Part, openings: np.ndarray) -> bytes:
    """The first cell of each row closes the row before. The last row is left open."""
    numbers = np.array([str(part.start + row + 2) for row in range(part.height)], object)[part.rows]
    leads, is_first = openings[part.columns], np.diff(part.rows, prepend=-1) > 0
    leads[is_first] = '</row><row r="' + numbers[is_first] + '">' + leads[is_first]
    return filled_cells.joined(leads, numbers, part.texts)


def _cell(shared: SharedTexts, value: Any) -> str:
    """What follows the cell's address in its element; empty for an empty text."""
    if type(value) is not str:
        if isinstance(value, bool | np.bool_):
            return f'" t="b"><v>{int(value)}</v></c>'
        if isinstance(value, float | numbers.Real) and math.isfinite(value):
            return f'"><v>{value:.16G}</v></c>'
        if isinstance(value, datetime.date):
            days = (pd.Timestamp(value).tz_localize(None) - _DAY_ZERO) / datetime.timedelta(days=1)
            return f'" s="{_TIME}"><v>{days:.16G}</v></c>'
    return (text := as_text(value)) and _text_cell(text, _TEXT, shared)


def _text_cell(text: str, style: int, shared: SharedTexts) -> str:
    return f'" s="{style}" t="s"><v>{shared.setdefault(text, len(shared))}</v></c>'


def _in_xml(text: str) -> str:
    return escape(_CODED.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
