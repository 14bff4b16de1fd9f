"""Which cards people have in view. A claim forbids nothing: it only steers others to different cards."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Connection, delete, or_, select
from sqlalchemy.dialects.sqlite import insert

from grading.store.database import schema
from grading.store.exams import Sitting

LASTS = timedelta(minutes=5)


def held_by_others(db: Connection, sitting: Sitting, holder: str) -> set[int]:
    c = schema.claims.c
    query = select(c.answer_id).where(c.sitting_id == sitting.id, c.who != holder.casefold())
    return set(db.scalars(query.where(c.until > schema.now())))


def hold(db: Connection, sitting: Sitting, holder: str, answer_ids: Collection[int]) -> None:
    """Claim these answers in place of what this person or browser held. Answers that others hold stay theirs."""
    c, who, now = schema.claims.c, holder.casefold(), schema.now()
    db.execute(delete(schema.claims).where(c.sitting_id == sitting.id, or_(c.who == who, c.until <= now)))
    for answer_id in answer_ids:
        values = {"sitting_id": sitting.id, "answer_id": answer_id, "who": who, "until": now + LASTS}
        db.execute(insert(schema.claims).values(values).on_conflict_do_nothing())
