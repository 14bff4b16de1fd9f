"""Tables that a job works out about a model, kept until it is run again."""

import io

import pandas as pd
from sqlalchemy import Connection, delete, insert, select

from grading.store.schema import reports


def get(db: Connection, model_id: int, kind: str) -> pd.DataFrame | None:
    stored = db.scalar(select(reports.c.rows).filter_by(model_id=model_id, kind=kind))
    return None if stored is None else pd.read_json(io.StringIO(stored), orient="table", precise_float=True)


def put(db: Connection, model_id: int, kind: str, rows: pd.DataFrame) -> None:
    db.execute(delete(reports).filter_by(model_id=model_id, kind=kind))
    text = rows.to_json(orient="table", index=False)
    db.execute(insert(reports).values(model_id=model_id, kind=kind, rows=text))
