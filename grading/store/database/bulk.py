"""Writing frames of any length. SQLAlchemy's own handling of each row costs several times what SQLite does."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd
from sqlalchemy import Connection, Table
from sqlalchemy.dialects import sqlite

ROWS_AT_ONCE = 5_000
_DIALECT = sqlite.dialect()


class Statement(NamedTuple):
    """Plain SQL, which is run once for each of `rows`."""

    sql: str
    rows: list[tuple[Any, ...]]


def insert_frame(db: Connection, table: Table, rows: pd.DataFrame) -> None:
    _run(db, inserts(table, rows))


def update_column(db: Connection, table: Table, name: str, values: pd.Series) -> None:
    _run(db, updates(table, name, values))


def inserts(table: Table, rows: pd.DataFrame) -> Iterator[Statement]:
    """`rows` must have every column whose default is worked out in Python. They may have a `rowid`."""
    names = ", ".join(f'"{name}"' for name in rows.columns)
    sql = f'INSERT INTO "{table.name}" ({names}) VALUES ({", ".join("?" * len(rows.columns))})'
    return (Statement(sql, part) for part in _as_stored(table, rows))


def updates(table: Table, name: str, values: pd.Series) -> Iterator[Statement]:
    """Set one column of many rows. `values` is indexed by their ids."""
    sql = f'UPDATE "{table.name}" SET "{table.c[name].name}" = ? WHERE id = ?'
    rows = pd.DataFrame({name: values.array, "rowid": values.index})
    return (Statement(sql, part) for part in _as_stored(table, rows))


def reserve_ids(db: Connection, table: Table, count: int) -> range:
    """The next rowids. If the table has an `id` column, no other row will ever be given them."""
    if "id" in table.c:
        last = last_id(db, table)
        set_last_id(db, table, last + count)
    else:
        last = db.exec_driver_sql(f'SELECT max(rowid) FROM "{table.name}"').scalar() or 0
    return range(last + 1, last + count + 1)


def last_id(db: Connection, table: Table) -> int:
    """The highest id that the table has ever given out."""
    return db.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = ?", (table.name,)).scalar() or 0


def set_last_id(db: Connection, table: Table, last: int) -> None:
    db.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
    db.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, last))


def _run(db: Connection, statements: Iterable[Statement]) -> None:
    for statement in statements:
        db.exec_driver_sql(*statement)


def _as_stored(table: Table, rows: pd.DataFrame) -> Iterator[list[tuple[Any, ...]]]:
    for start in range(0, len(rows), ROWS_AT_ONCE):
        columns = []
        for name, column in rows.iloc[start : start + ROWS_AT_ONCE].items():
            values = (
                column.astype(object).where(column.notna(), None) if column.hasnans else column
            ).tolist()
            encode = name != "rowid" and table.c[str(name)].type.dialect_impl(_DIALECT).bind_processor(
                _DIALECT
            )
            columns.append(map(encode, values) if encode else values)
        yield list(zip(*columns, strict=True))
