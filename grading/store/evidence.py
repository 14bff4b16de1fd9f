"""Parts of a model's evidence, taken out by SQLite because the whole is too large to load for every answer."""

import pandas as pd
from sqlalchemy import JSON, Connection, select, type_coerce

from grading.store.database import published
from grading.store.database.schema import predictions
from grading.store.database.transactions import frame


def nearest_marks(db: Connection, model_id: int | None) -> pd.Series:
    """By answer_id, the score of the nearest reference, for the answers that have one."""
    p = predictions.c
    mark = type_coerce(p.evidence, JSON)[("neighbours", 0, "score")].as_float().label("mark")
    query = select(p.answer_id, mark).where(p.model_id == model_id, p.nearest_similarity.is_not(None))
    return frame(db, query.where(published.only(predictions))).set_index("answer_id")["mark"]
