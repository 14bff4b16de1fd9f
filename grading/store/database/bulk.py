"""Writing frames of any length. SQLAlchemy's own handling of each row costs several times what SQLite does."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from sqlalchemy import Connection, Table

_ROWS = 20_000


def insert_frame(db: Connection, table: Table, rows: pd.DataFrame) -> None:
    """`rows` must have every column whose default is worked out in Python."""
    names = ", ".join(f'"{table.c[name].name}"' for name in rows.columns)
    statement = f'INSERT INTO "{table.name}" ({names}) VALUES ({", ".join("?" * len(rows.columns))})'
    for part in _as_stored(db, table, rows):
        db.exec_driver_sql(statement, part)


def update_column(db: Connection, table: Table, name: str, values: pd.Series) -> None:
    """Set one column of many rows. `values` is indexed by their ids."""
    statement = f'UPDATE "{table.name}" SET "{table.c[name].name}" = ? WHERE id = ?'
    for part in _as_stored(db, table, pd.DataFrame({name: values.array, "id": values.index})):
        db.exec_driver_sql(statement, part)


def _as_stored(db: Connection, table: Table, rows: pd.DataFrame) -> Iterator[list[tuple[Any, ...]]]:
    for start in range(0, len(rows), _ROWS):
        columns = []
        for name, column in rows.iloc[start : start + _ROWS].items():
            values = column.astype(object).where(column.notna(), None).tolist()
            encode = table.c[str(name)].type.dialect_impl(db.dialect).bind_processor(db.dialect)
            columns.append(map(encode, values) if encode else values)
        yield list(zip(*columns, strict=True))
