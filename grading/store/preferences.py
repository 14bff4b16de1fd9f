"""Small choices that are remembered between visits."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select

from grading.store.database.schema import preferences


def get(db: Connection, name: str, default: Any) -> Any:
    value = db.scalar(select(preferences.c.value).filter_by(name=name))
    return default if value is None else value


def put(db: Connection, name: str, value: Any) -> None:
    db.execute(delete(preferences).filter_by(name=name))
    db.execute(insert(preferences).values(name=name, value=value))
