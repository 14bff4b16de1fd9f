"""Reading only what has been published, and the SQL that takes back the rest. See `staging`."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from sqlalchemy import Table, TextClause, case, select, text

from grading.store.database import bulk, schema


@cache
def only(table: Table) -> TextClause:
    """The condition that a row of this table is published."""
    first, last = (
        f"ifnull((SELECT {end} FROM unpublished WHERE table_name = '{table.name}'), 0)"
        for end in ("first_id", "last_id")
    )
    return text(f"{table.name}.rowid NOT BETWEEN {first} AND {last}")


_STORED, _FORMER = schema.responses.c, schema.former_marks.c
_MARK = case(
    (
        _STORED.id.in_(select(_FORMER.response_id)),
        select(_FORMER.mark).where(_FORMER.response_id == _STORED.id).scalar_subquery(),
    ),
    else_=_STORED.uploaded_mark,
)
responses = (
    select(*(_MARK.label(column.name) if column is _STORED.uploaded_mark else column for column in _STORED))
    .where(only(schema.responses))
    .subquery("published_responses")
)
"""Read this in place of `schema.responses`. It has the same columns."""


def discarding(query: Callable[[str], Iterable[Any]]) -> list[bulk.Statement]:
    """Short statements that take back all that is unpublished. After any of them, readers see what they did before.

    `query` gives the rows of plain SQL.
    """
    found = []
    for first, last in query("SELECT min(response_id), max(response_id) FROM former_marks GROUP BY NULL"):
        restore = """UPDATE responses SET uploaded_mark = mark FROM former_marks
                     WHERE id = response_id AND response_id BETWEEN ? AND ?"""
        found += [*_in_parts(restore, first, last), bulk.Statement("DELETE FROM former_marks", [()])]
    # Children are staged after their parents, and go before them, so that no statement cascades far.
    for name, first, last in query(
        "SELECT table_name, first_id, last_id FROM unpublished ORDER BY rowid DESC"
    ):
        found += _in_parts(f'DELETE FROM "{name}" WHERE rowid BETWEEN ? AND ?', first, last)
        found.append(bulk.Statement("DELETE FROM unpublished WHERE table_name = ?", [(name,)]))
    return found


def _in_parts(sql: str, first: int, last: int) -> Iterator[bulk.Statement]:
    for start in range(first, last + 1, bulk.ROWS_AT_ONCE):
        yield bulk.Statement(sql, [(start, min(start + bulk.ROWS_AT_ONCE - 1, last))])
