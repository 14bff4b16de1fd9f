"""Rows below a table that are no part of it, such as "Exported on Monday" or a Markdown fence."""

import re
from collections.abc import Collection, Sequence

from grading.files.tables.headers import SPELLINGS, is_spelled
from grading.files.tables.personal_headers import is_identifier, is_name

_FIGURE = re.compile(r"\s*\d+[.,]\d+\s*")
_WORD = re.compile(r"[^\W_][\w'’.@-]*")
_DIGIT = re.compile(r"\d")
MOST_NOTES = 10
_ROWS_COMPARED = 5000


def count_closing_notes(rows: Sequence[Sequence[str]], header: Sequence[str]) -> int:
    """How many of the last rows are notes. No row is empty."""
    start = len(rows)
    while start > max(1, len(rows) - MOST_NOTES) and _is_sparse(rows[start - 1], len(header)):
        start -= 1
    table, count = rows[: min(start, _ROWS_COMPARED)], 0
    while len(rows) - count > start and _is_unlike(rows[-1 - count], table):
        if _only_names_someone(rows[-1 - count], header, table):
            break
        count += 1
    return count


def could_name_someone(cell: str, others: Collection[str]) -> bool:
    """`others` are the column's other cells. "Sukarno" could be among any, and "Di van Berg" among names.

    "End of report" is a sentence, and "END" is a note unless the others are in capitals too.
    """
    words = cell.split()
    if not (words and all(map(_WORD.fullmatch, words))):
        return False
    if (
        cell.isupper()
        and not _DIGIT.search(cell)
        and not all(o.isupper() and not _DIGIT.search(o) for o in others)
    ):
        return False
    is_capitalised = not (words[0][0].islower() or words[-1][0].islower())
    return len(words) == 1 or (is_capitalised and not any(map(_DIGIT.search, [cell, *others])))


def _only_names_someone(row: Sequence[str], header: Sequence[str], table: Sequence[Sequence[str]]) -> bool:
    at, *more = (at for at, cell in enumerate(row) if cell.strip())
    if more or at >= len(header) or not _heads_examinees(header[at]):
        return False
    return could_name_someone(row[at], [other[at] for other in table if at < len(other)])


def _heads_examinees(header: str) -> bool:
    return is_name(header) or is_identifier(header) or is_spelled(header, SPELLINGS["examinee_id"])


def _is_sparse(row: Sequence[str], width: int) -> bool:
    filled = sum(bool(cell.strip()) for cell in row)
    has_figures = any(_FIGURE.fullmatch(cell) for cell in row[1:])  # A row of totals is known by its layout.
    return (len(row) < width or filled <= width // 2) and not has_figures


def _is_unlike(row: Sequence[str], table: Sequence[Sequence[str]]) -> bool:
    """An examinee who wrote nothing has a sparse row too, but an identifier that is like the others."""
    filled = {at: cell.strip() for at, cell in enumerate(row) if cell.strip()}
    # A name or an answer may have more words than the others, so a space never costs a row its responses.
    form = _form if len(filled) == 1 else _form_ignoring_spaces
    unlike = [
        not any(at < len(other) and form(cell) == form(other[at].strip()) for other in table)
        for at, cell in filled.items()
    ]
    if " " not in next(iter(filled.values())):
        return unlike == [True]
    is_short = len(row) < min(map(len, table))
    return unlike[0] or (is_short and (len(row) == 1 or any(unlike)))


def _form(cell: str) -> tuple[bool, ...]:
    return bool(cell), any(map(str.isalnum, cell)), any(map(str.isdigit, cell)), " " in cell, "@" in cell


def _form_ignoring_spaces(cell: str) -> tuple[bool, ...]:
    return _form(cell.replace(" ", ""))
