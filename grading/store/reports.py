"""Tables that a job works out about a model, kept until it is run again."""

import pandas as pd
from sqlalchemy import Connection, select

from grading.store.database.schema import reports
from grading.store.database.transactions import as_text, from_text, put_row


def get(db: Connection, model_id: int, kind: str) -> pd.DataFrame | None:
    stored = db.scalar(select(reports.c.rows).filter_by(model_id=model_id, kind=kind))
    return None if stored is None else from_text(stored)


def put(db: Connection, model_id: int, kind: str, rows: pd.DataFrame) -> None:
    put_row(db, reports, model_id=model_id, kind=kind, rows=as_text(rows))
