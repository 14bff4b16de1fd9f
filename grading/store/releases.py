"""Frozen results. Nothing here changes or removes a release."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

import pandas as pd
from sqlalchemy import Connection, select

from grading.evaluation.totals import Standard
from grading.store.database import published, schema
from grading.store.database.staging import Stage
from grading.store.database.transactions import as_text, frame, from_text

FROZEN = [column.name for column in schema.released_scores.c if column.name != "release_id"]


@dataclass(frozen=True)
class Release:
    id: int
    sitting_id: int
    number: int
    policy_id: int | None
    standard: Standard
    last_decision_id: int
    reliability: float | None
    sem: float | None
    margin: float | None
    who: str
    why: str
    waiver: str
    """Why failing and near results may rest on unchecked machine scores; empty when they may not."""
    created_at: datetime


def releases(db: Connection, sitting_id: int) -> list[Release]:
    """The sitting's releases, newest first."""
    r = schema.releases
    columns = (r.c[name] for name in Release.__dataclass_fields__ if name != "standard")
    query = select(*columns, r.c.scheme.label("standard")).filter_by(sitting_id=sitting_id)
    found = db.execute(query.where(published.only(r)).order_by(-r.c.id)).mappings()
    return [Release(**{**row, "standard": Standard(**row["standard"])}) for row in found]


def stage_release(
    stage: Stage,
    sitting_id: int,
    standard: Standard,
    rows: pd.DataFrame,
    tables: dict[str, pd.DataFrame],
    **facts: Any,
) -> None:
    """`tables` are the items, the totals and, as `key`, the scheme; `facts` are the table's other columns."""
    release_id = stage.add_row(
        schema.releases,
        sitting_id=sitting_id,
        scheme=asdict(standard),
        **{name: as_text(table) for name, table in tables.items()},
        **facts,
    )
    stage.add(schema.released_scores, rows[FROZEN].assign(release_id=release_id))


def scores(db: Connection, release: Release) -> pd.DataFrame:
    s = schema.released_scores
    return frame(db, select(*(s.c[name] for name in FROZEN)).filter_by(release_id=release.id))


def table(db: Connection, release: Release, name: Literal["items", "totals", "key"]) -> pd.DataFrame:
    return from_text(db.execute(select(schema.releases.c[name]).filter_by(id=release.id)).scalar_one())
