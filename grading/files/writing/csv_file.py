"""Frames as CSV files in which users' text stays text."""

import codecs
import numbers
import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from grading.files.escaping import escape
from grading.files.writing import filled_cells
from grading.files.writing.filled_cells import Part, as_text

_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def to_csv(frame: pd.DataFrame, *, for_spreadsheet: bool = True) -> bytes:
    """The file is UTF-8. For a spreadsheet, text that would run as a formula gets an apostrophe before it."""
    spell, ending = partial(_fields, escaped=for_spreadsheet), "\r\n" if for_spreadsheet else "\n"
    width = len(frame.columns)
    # Readers pass over an empty line, so a lone empty cell is quoted.
    empty_line = '""' if width == 1 else "," * (width - 1)
    parts = [((",".join(spell(list(map(str, frame.columns)))) or empty_line) + ending).encode()]
    parts += [_lines(part, width, empty_line, ending) for part in filled_cells.in_parts(frame, spell)]
    # Excel needs the byte-order mark to show accents; other programs are happier without it.
    has_accents = for_spreadsheet and not all(part.isascii() for part in parts)
    return b"".join([codecs.BOM_UTF8 if has_accents else b"", *parts])


def _fields(values: list[Any], *, escaped: bool) -> list[str]:
    texts = list(map(as_text, values))
    if all(issubclass(kind, numbers.Real) for kind in set(map(type, values))):
        return texts
    if escaped:
        texts = escape(pd.Series(texts, dtype="str")).tolist()
    return ['"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text for text in texts]


def _lines(part: Part, width: int, empty_line: str, ending: str) -> bytes:
    """Each text follows the commas that lead to its column. A line's ending counts as a text in the last column."""
    counts = np.bincount(part.rows, minlength=part.height)
    ends = counts.cumsum()
    texts = np.insert(part.texts, ends, np.array([empty_line + ending, ending], object)[np.sign(counts)])
    columns = np.insert(part.columns, ends, (width - 1) * np.sign(counts))
    gaps, firsts = np.diff(columns, prepend=0), ends - counts + np.arange(part.height)
    gaps[firsts] = columns[firsts]
    which, sizes = pd.factorize(gaps)
    return filled_cells.joined(np.array(["," * size for size in sizes], object)[which], texts)
