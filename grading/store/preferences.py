"""Small choices that are remembered between visits."""

from typing import Any

from sqlalchemy import Connection, select

from grading.store.database.schema import preferences
from grading.store.database.transactions import put_row


def get(db: Connection, name: str, default: Any) -> Any:
    value = db.scalar(select(preferences.c.value).filter_by(name=name))
    return default if value is None else value


def put(db: Connection, name: str, value: Any) -> None:
    put_row(db, preferences, name=name, value=value)
