"""People's decisions, and which mark each response has as a result."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd
from sqlalchemy import Connection, Select, select

from grading.store import exams, schema
from grading.store.database import frame, insert_row

UNDO = "undo"


@dataclass(frozen=True)
class Decision:
    id: int
    sitting_id: int
    answer_id: int
    kind: str
    score: float
    who: str
    why: str
    created_at: datetime


def add_decision(
    db: Connection, sitting_id: int, answer_id: int, *, kind: str, score: float, who: str, why: str
) -> int:
    return insert_row(
        db,
        schema.decisions,
        sitting_id=sitting_id,
        answer_id=answer_id,
        kind=kind,
        score=score,
        who=who,
        why=why,
    )


def undo(db: Connection, decision: Decision, who: str) -> None:
    where = {"sitting_id": decision.sitting_id, "answer_id": decision.answer_id}
    insert_row(db, schema.decisions, **where, kind=UNDO, undoes_id=decision.id, who=who, why="")


def latest_decision(db: Connection, exam_id: int, **matching: int | str) -> Decision | None:
    """The newest one in force whose columns have these values."""
    d = schema.decisions
    query = _in_force(exam_id).where(*(d.c[name] == value for name, value in matching.items()))
    row = db.execute(query.order_by(-d.c.id).limit(1)).mappings().first()
    return Decision(**row) if row else None


def marked_responses(db: Connection, sitting: exams.Sitting) -> pd.DataFrame:
    """The sitting's responses, with `mark` (NaN when nobody gave one) and the decision behind it, if any.

    A decision made in this sitting comes first, then the mark that was uploaded, then a decision on the same
    answer in another sitting. So auditing one cohort never changes the marks that another was given.
    The decision's columns are decision_id, kind, who, why and decided_at.
    """
    decisions = frame(db, _in_force(sitting.exam_id)).rename(
        columns={"id": "decision_id", "created_at": "decided_at"}
    )
    decisions["here"] = decisions.pop("sitting_id") == sitting.id
    best = decisions.sort_values(["here", "decision_id"]).drop_duplicates("answer_id", keep="last")

    rows = exams.responses(db, sitting.id)
    found = rows[["answer_id"]].merge(best, how="left").drop(columns="answer_id")
    found = found[found.pop("here").eq(True) | rows["uploaded_mark"].isna()].reindex(rows.index)
    return rows.assign(mark=found.pop("score").fillna(rows["uploaded_mark"])).join(found)


def score_levels(db: Connection, exam_id: int) -> dict[str, list[float]]:
    """The scores that each item has been given, in uploads, decisions or the key, ascending."""
    a, r, d, k = schema.answers, schema.responses, schema.decisions, schema.key_entries
    uploaded = select(a.c.item_id, r.c.uploaded_mark).join_from(r, a).where(r.c.uploaded_mark.is_not(None))
    decided = _in_force(exam_id).join(a, d.c.answer_id == a.c.id).with_only_columns(a.c.item_id, d.c.score)
    keyed = select(k.c.item_id, k.c.score).filter_by(exam_id=exam_id)
    levels: dict[str, list[float]] = {}
    for item_id, score in sorted(db.execute(uploaded.where(a.c.exam_id == exam_id).union(decided, keyed))):
        levels.setdefault(item_id, []).append(score)
    return levels


def _in_force(exam_id: int) -> Select[Any]:
    d, undoing = schema.decisions, schema.decisions.alias()
    return (
        select(*(d.c[name] for name in Decision.__dataclass_fields__))
        .join_from(d, schema.sittings)
        .where(schema.sittings.c.exam_id == exam_id, d.c.kind != UNDO)
        .where(~select(undoing).where(undoing.c.undoes_id == d.c.id).exists())
    )
