"""Which cards people have in view, and which they will see next. Neither forbids anything: they steer others away."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from sqlalchemy import Connection, delete, or_, select
from sqlalchemy.dialects.sqlite import insert

from grading.store.database import schema
from grading.store.exams import Sitting

LASTS = timedelta(minutes=5)
_NEXT = " (next)"
"""A card that is only reserved is stored under its holder's name with this after it."""
_IS_RESERVED = schema.claims.c.who.endswith(_NEXT)


def held_by_others(db: Connection, sitting: Sitting, holder: str) -> set[int]:
    c = schema.claims.c
    query = select(c.answer_id).where(c.sitting_id == sitting.id, c.who != holder.casefold(), ~_IS_RESERVED)
    return set(db.scalars(query.where(c.until > schema.now())))


def reserved_by_others(db: Connection, sitting: Sitting, holder: str) -> list[int]:
    """The one that its holder is least likely to reach soon comes first."""
    c, own = schema.claims.c, holder.casefold() + _NEXT
    query = select(c.answer_id).where(c.sitting_id == sitting.id, c.who != own, _IS_RESERVED)
    return list(db.scalars(query.where(c.until > schema.now()).order_by(c.until)))


def hold(db: Connection, sitting: Sitting, holder: str, answer_ids: Collection[int]) -> None:
    """Claim these answers in place of what this person or browser held. Those that others have in view stay theirs."""
    c = schema.claims.c
    db.execute(
        delete(schema.claims).where(c.sitting_id == sitting.id, c.answer_id.in_(answer_ids), _IS_RESERVED)
    )
    _replace(db, sitting, holder.casefold(), dict.fromkeys(answer_ids, LASTS))


def reserve(db: Connection, sitting: Sitting, holder: str, answer_ids: Sequence[int]) -> None:
    """Put these aside, in the order that they will come. The further off one is, the sooner that lapses."""
    lasting = {answer_id: LASTS - timedelta(seconds=at) for at, answer_id in enumerate(answer_ids)}
    _replace(db, sitting, holder.casefold() + _NEXT, lasting)


def _replace(db: Connection, sitting: Sitting, who: str, lasting: dict[int, timedelta]) -> None:
    c, now = schema.claims.c, schema.now()
    db.execute(delete(schema.claims).where(c.sitting_id == sitting.id, or_(c.who == who, c.until <= now)))
    rows = [
        {"sitting_id": sitting.id, "answer_id": answer_id, "who": who, "until": now + lasts}
        for answer_id, lasts in lasting.items()
    ]
    if rows:
        db.execute(insert(schema.claims).on_conflict_do_nothing(), rows)
