"""Opening the database, and transactions on it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, Select, Table, create_engine, event, func, insert, select

from grading import paths
from grading.errors import UserError

FILE_NAME = "second-marker.sqlite"
_LOCK_WAIT_SECONDS = 60
_INSERT_ROWS = 20_000
_DTYPES = {str: "str", float: "float64", int: "int64"}


@contextmanager
def reading() -> Iterator[Connection]:
    """Every query inside sees the same moment."""
    with _engine(paths.home()).connect() as connection:
        connection.exec_driver_sql("BEGIN")
        yield connection


@contextmanager
def writing() -> Iterator[Connection]:
    """All or nothing, and on disk when the block ends."""
    with _write_transaction(_engine(paths.home())) as connection:
        yield connection


def frame(db: Connection, query: Select[Any]) -> pd.DataFrame:
    """The query's rows, with the same column types whether there are any or not."""
    kinds = {column.name: column.type.python_type for column in query.selected_columns}
    rows = pd.DataFrame(db.execute(query).all(), columns=list(kinds))
    dtypes = {name: _DTYPES[kind] for name, kind in kinds.items() if kind in _DTYPES}
    optional = [
        c.name for c in query.selected_columns if kinds[c.name] is int and getattr(c, "nullable", False)
    ]
    return rows.astype(dtypes | dict.fromkeys(optional, "float64"))


def insert_row(db: Connection, table: Table, **values: Any) -> int:
    return db.execute(insert(table).values(values).returning(table.c.id)).scalar_one()


def insert_frame(db: Connection, table: Table, rows: pd.DataFrame) -> None:
    for start in range(0, len(rows), _INSERT_ROWS):
        part = rows.iloc[start : start + _INSERT_ROWS]
        db.execute(insert(table), part.astype(object).where(part.notna(), None).to_dict("records"))


def as_text(rows: pd.DataFrame) -> str:
    """A small table, to be kept whole in one cell."""
    return rows.to_json(orient="table", index=False, double_precision=15)


def from_text(stored: str) -> pd.DataFrame:
    return pd.read_json(io.StringIO(stored), orient="table", precise_float=True)


def next_number(db: Connection, table: Table, exam_id: int) -> int:
    """Users see models and policies numbered from 1 within their exam."""
    return (db.scalar(select(func.max(table.c.number)).where(table.c.exam_id == exam_id)) or 0) + 1


def migration_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "grading.store:migrations")
    return config


@contextmanager
def _write_transaction(engine: Engine) -> Iterator[Connection]:
    with engine.begin() as connection:
        # A transaction that reads before it writes fails at once, without waiting, if another wrote between.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection


@cache
def _engine(home: Path) -> Engine:
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    engine = create_engine(
        URL.create("sqlite", database=str(home / FILE_NAME)),
        connect_args={"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,  # Responses stay out of error messages and logs.
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    try:
        with _write_transaction(engine) as connection:
            command.upgrade(migration_config(connection), "head")
    except CommandError as error:
        raise UserError(
            f"The data in {home} was saved by a newer Second Marker. Update this one to open it."
        ) from error
    return engine
