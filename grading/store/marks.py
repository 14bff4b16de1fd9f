"""People's decisions, and which mark each response has as a result."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, Row, Select, func, select

from grading.common.cache import Cache
from grading.store import exams, history
from grading.store.database import schema
from grading.store.database.transactions import frame, insert_row
from grading.store.exams import Sitting


class Kind(StrEnum):
    """What sort of decision a person made. The values are stored."""

    MARK = "mark"
    CHECK = "blind check"
    SECOND = "second mark"
    AGREE = "agree"
    OVERRULE = "overrule"
    ADJUDICATE = "adjudicate"
    APPEAL = "appeal"
    FLAG = "flag"
    COMMENT = "comment"
    SKIP = "skip"
    UNDO = "undo"


OPINIONS = [Kind.MARK, Kind.CHECK, Kind.SECOND]
"""These are given without seeing another's mark. They never displace one: a difference is a disagreement."""
REVISIONS = [Kind.AGREE, Kind.OVERRULE, Kind.ADJUDICATE]
"""These are given with the standing score in view. The latest counts."""

CONFIRMED_ON_APPEAL = "Confirmed while hearing an appeal"
"""The stored reason for a machine score that a person confirmed during an appeal."""

_BEHIND_A_MARK = ["decision_id", "kind", "score", "who", "why", "decided_at"]
_UPLOADED_LEVELS, _LEVELS, _DECISIONS = Cache(16), Cache(16), Cache(4)


def add_decisions(
    db: Connection,
    sitting: Sitting,
    answer_ids: Sequence[int],
    kind: Kind,
    score: float | None,
    *,
    who: str,
    why: str,
    response_id: int | None = None,
    undoing: Sequence[int] = (),
) -> None:
    """Add one batch, which is undone together. With `response_id`, it is for that response alone."""
    r, a, d = schema.responses, schema.answers, schema.decisions
    batch = latest_id(db) + 1
    undone: Sequence[int | None] = [*undoing] or [None] * len(answer_ids)
    for answer_id, undoes_id in zip(answer_ids, undone, strict=True):
        typed = select(a.c.item_id, r.c.response, r.c.examinee_id).join_from(r, a)
        typed = typed.where(r.c.id == response_id if response_id else r.c.answer_id == answer_id)
        item_id, response, examinee_id = db.execute(typed.where(r.c.sitting_id == sitting.id).limit(1)).one()
        facts: dict[str, Any] = {"answer_id": answer_id, "score": score, "who": who, "why": why}
        links = {"sitting_id": sitting.id, "response_id": response_id, "undoes_id": undoes_id}
        insert_row(db, d, **(facts | ({"score": None} if undoing else {})), **links, kind=kind, batch=batch)
        about = {"item_id": item_id, "response": response, "examinee_id": examinee_id if response_id else ""}
        history.add_for(db, sitting, action=kind, **facts, **about)


def undo(db: Connection, sitting: Sitting, batch: pd.DataFrame, *, who: str, why: str) -> None:
    """Take back one batch of `decisions`."""
    answer_ids, undoing = batch["answer_id"].tolist(), batch["decision_id"].tolist()
    add_decisions(db, sitting, answer_ids, Kind.UNDO, score_of(batch), who=who, why=why, undoing=undoing)


def score_of(batch: pd.DataFrame) -> float | None:
    score = batch["score"].iloc[0]
    return None if pd.isna(score) else float(score)


def latest_id(db: Connection) -> int:
    return db.scalar(select(func.max(schema.decisions.c.id))) or 0


def decisions(db: Connection, sitting: Sitting, *, up_to: int | None = None) -> pd.DataFrame:
    """The sitting's decisions that are in force, now or just after decision `up_to`, oldest first.

    The columns are decision_id, sitting_id, answer_id, response_id, batch, kind, score, who, why and decided_at.
    """
    query = _in_force(sitting.exam_id, up_to).where(schema.decisions.c.sitting_id == sitting.id)
    moment = history.moment(db, sitting.exam_id)
    return _DECISIONS.get((sitting.id, up_to), lambda: frame(db, query), as_of=moment)


def decided_since(db: Connection, sitting: Sitting, decision_id: int) -> Sequence[Row[Any]]:
    """The scores and flags that have been given since that decision, with the columns of `decisions`."""
    d = schema.decisions
    query = _in_force(sitting.exam_id).where(d.c.id > decision_id, d.c.sitting_id == sitting.id)
    return db.execute(query.where(d.c.score.is_not(None) | (d.c.kind == Kind.FLAG))).all()


def marked_responses(db: Connection, sitting: Sitting) -> pd.DataFrame:
    """The sitting's responses, with `mark` (NaN when nobody gave one) and the decision behind it, if any.

    The first of these counts: an appeal, the latest revision, the uploaded mark, the first opinion, and a
    decision on the same answer in another sitting. So auditing one cohort never changes another's marks.
    The decision's columns are decision_id, kind, who, why and decided_at.
    """
    rows = exams.responses(db, sitting)
    made = frame(db, _in_force(sitting.exam_id).where(schema.decisions.c.score.is_not(None)))
    here, revised = made["sitting_id"] == sitting.id, made["kind"].isin(REVISIONS)
    opinions = made[made["kind"].isin(OPINIONS)].drop_duplicates(["sitting_id", "answer_id"])
    opinion_here = opinions["sitting_id"] == sitting.id

    def latest(among: pd.DataFrame, by: str = "answer_id") -> np.ndarray:
        among = among.drop_duplicates(by, keep="last")
        return np.append(among.index, -1)[pd.Index(among[by]).get_indexer(rows[by])]

    elsewhere = pd.concat([opinions[~opinion_here], made[revised & ~here]]).sort_index()
    chosen = np.where(
        rows["uploaded_mark"].isna(), _first(latest(opinions[opinion_here]), latest(elsewhere)), -1
    )
    appealed = latest(made[made["kind"] == Kind.APPEAL], "response_id")
    chosen = _first(appealed, _first(latest(made[revised & here]), chosen))
    found = made[_BEHIND_A_MARK].reindex(chosen).set_axis(rows.index)
    return rows.assign(mark=found.pop("score").fillna(rows["uploaded_mark"])).join(found)


def score_levels(db: Connection, exam_id: int) -> dict[str, list[float]]:
    """The scores that each item has been given, in uploads, decisions or the key, ascending."""
    return _LEVELS.get(exam_id, lambda: _score_levels(db, exam_id), as_of=history.moment(db, exam_id))


def _score_levels(db: Connection, exam_id: int) -> dict[str, list[float]]:
    a, r, d, k = schema.answers, schema.responses, schema.decisions, schema.key_entries
    uploaded = select(a.c.item_id, r.c.uploaded_mark).join_from(r, a).where(r.c.uploaded_mark.is_not(None))
    given = _UPLOADED_LEVELS.get(
        exams.revisions(db, exam_id), lambda: frame(db, uploaded.where(a.c.exam_id == exam_id).distinct())
    )
    decided = _in_force(exam_id).join(a, d.c.answer_id == a.c.id).with_only_columns(a.c.item_id, d.c.score)
    keyed = select(k.c.item_id, k.c.score).filter_by(exam_id=exam_id)
    others = db.execute(decided.where(d.c.score.is_not(None)).order_by(None).union(keyed))
    levels: dict[str, list[float]] = {}
    for item_id, score in sorted({*given.itertuples(index=False, name=None), *map(tuple, others)}):
        levels.setdefault(item_id, []).append(score)
    return levels


def _first(preferred: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return np.where(preferred >= 0, preferred, otherwise)


def _in_force(exam_id: int, up_to: int | None = None) -> Select[Any]:
    d, undoing = schema.decisions, schema.decisions.alias()
    undone = select(undoing).where(undoing.c.undoes_id == d.c.id)
    query = (
        select(d.c.id.label("decision_id"), d.c.sitting_id, d.c.answer_id, d.c.response_id, d.c.batch)
        .add_columns(d.c.kind, d.c.score, d.c.who, d.c.why, d.c.created_at.label("decided_at"))
        .join_from(d, schema.sittings)
        .where(schema.sittings.c.exam_id == exam_id, d.c.kind != Kind.UNDO)
        .order_by(d.c.id)
    )
    if up_to is not None:
        query, undone = query.where(d.c.id <= up_to), undone.where(undoing.c.id <= up_to)
    return query.where(~undone.exists())
