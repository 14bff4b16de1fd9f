"""Random samples of machine scores, one for each sitting and policy."""

import pandas as pd
from sqlalchemy import Connection, select

from grading.store.database.bulk import insert_frame
from grading.store.database.schema import samples
from grading.store.database.transactions import frame


def sample(db: Connection, sitting_id: int, policy_id: int | None) -> pd.DataFrame:
    """Rows of response_id, machine and error_limit, in the order drawn."""
    query = select(samples.c.response_id, samples.c.machine, samples.c.error_limit).order_by(samples.c.id)
    return frame(db, query.filter_by(sitting_id=sitting_id, policy_id=policy_id))


def add_sample(db: Connection, sitting_id: int, policy_id: int, rows: pd.DataFrame) -> None:
    insert_frame(db, samples, rows.assign(sitting_id=sitting_id, policy_id=policy_id))
