"""Who decided what, when and why. A line is written in the transaction of the deed, and never changed."""

from datetime import datetime
from enum import StrEnum
from typing import Any

import pandas as pd
from sqlalchemy import Connection, func, select

from grading.store.database import published
from grading.store.database.schema import history, now
from grading.store.database.staging import Stage
from grading.store.database.transactions import frame, insert_row
from grading.store.exams import Sitting, revisions

PASS_MARK_DETAIL = "pass mark: "
"""How the detail of a line that sets the pass mark begins."""

_PUBLISHED = published.only(history)
_LAST = select(history.c.id, history.c.created_at).where(_PUBLISHED).order_by(history.c.id.desc()).limit(1)


class Action(StrEnum):
    """What a line can record, besides the decisions in `marks.Kind`. The values are stored."""

    UPLOAD = "upload"
    UPLOAD_MARKS = "upload marks"
    REMOVE = "remove sitting"
    KEY = "change key"
    PICTURE = "change pictures"
    LEXICON = "change lexicon"
    VOCABULARY = "change vocabularies"
    LANGUAGE = "change language"
    MODEL = "new model"
    DELETE_MODEL = "delete model"
    POLICY = "apply policy"
    EXPLAIN = "explain policy"
    STANDARD = "change standard"
    SAMPLE = "draw sample"
    RELEASE = "release"
    VERDICT = "external verdict"
    ROLE = "change role"
    ERASE = "erase examinee"
    RESTORE = "restore"


def add(db: Connection, exam_id: int, who: str, action: str, **facts: Any) -> int:
    """`facts` are the table's other columns."""
    return insert_row(db, history, exam_id=exam_id, who=who, action=action, **facts)


def add_for(db: Connection, sitting: Sitting, who: str, action: str, **facts: Any) -> int:
    return add(db, sitting.exam_id, who, action, sitting_id=sitting.id, sitting=sitting.name, **facts)


def stage_for(stage: Stage, sitting: Sitting, who: str, action: str, lines: pd.DataFrame) -> None:
    """Stage a line for each row of `lines`, which have every other column of the table but `why`."""
    facts = {"exam_id": sitting.exam_id, "sitting_id": sitting.id, "sitting": sitting.name}
    stage.add(history, lines.assign(**facts, who=who, action=action, why="", created_at=now()))


def latest(db: Connection) -> int:
    return db.scalar(_LAST) or 0


def moment(db: Connection, exam_id: int) -> object:
    """A key for caches, which changes with the exam's responses, marks, key, standards, models and policies.

    It has the last line's time, since a line that was rolled back gives its id to the next. Its `repr` is
    the same in every process.
    """
    return db.execute(_LAST.filter_by(exam_id=exam_id)).first(), tuple(sorted(revisions(db, exam_id)))


def explanation(db: Connection, exam_id: int, policy_number: int) -> str:
    """The latest reason given for choosing that policy; empty if there is none."""
    query = select(history.c.why).filter_by(exam_id=exam_id, action=Action.EXPLAIN)
    query = query.where(history.c.detail.startswith(f"Policy {policy_number} "))
    return db.scalar(query.order_by(history.c.id.desc())) or ""


def reason_for_policy(db: Connection, sitting: Sitting) -> str:
    """The reason that was recorded with the sitting's latest change of policy; empty if there is none."""
    query = select(history.c.why).filter_by(
        exam_id=sitting.exam_id, sitting_id=sitting.id, action=Action.POLICY
    )
    return db.scalar(query.order_by(history.c.id.desc())) or ""


def pass_mark_line(
    db: Connection, sitting: Sitting, up_to: datetime | None
) -> tuple[str, str, datetime] | None:
    """Why, by whom and when the pass mark was last set, up to that time if one is given."""
    c = history.c
    query = select(c.why, c.who, c.created_at).filter_by(
        exam_id=sitting.exam_id, sitting_id=sitting.id, action=Action.STANDARD
    )
    query = query.where(c.detail.startswith(PASS_MARK_DETAIL), c.created_at <= (up_to or datetime.max))
    return db.execute(query.order_by(c.id.desc())).first()


def verdicts(db: Connection, sitting: Sitting) -> list[tuple[str, str, str, datetime]]:
    """The detail, words, recorder and time of each external examiner's verdict, oldest first."""
    c = history.c
    query = select(c.detail, c.why, c.who, c.created_at).filter_by(
        exam_id=sitting.exam_id, sitting_id=sitting.id, action=Action.VERDICT
    )
    return list(db.execute(query.order_by(c.id)))


def count_since(db: Connection, exam_id: int, line: int) -> int:
    """How many later lines changed what a model would learn from."""
    teaches = history.c.score.is_not(None) | history.c.action.in_([Action.KEY, Action.UPLOAD_MARKS])
    query = select(func.count()).where(history.c.exam_id == exam_id, history.c.id > line, teaches, _PUBLISHED)
    return db.execute(query).scalar_one()


def last_retractions(db: Connection, exam_id: int, line: int) -> dict[str, int]:
    """For each item, the last line after this one that took back a score or changed the key."""
    c = history.c
    retracts = (c.action == Action.KEY) | ((c.action == "undo") & c.score.is_not(None))
    query = select(c.item_id, func.max(c.id)).where(c.exam_id == exam_id, c.id > line, retracts)
    return dict(db.execute(query.group_by(c.item_id)).all())


def lines(
    db: Connection,
    exam_id: int,
    *,
    answer_ids: list[int] | None = None,
    most: int | None = None,
    after: int = 0,
) -> pd.DataFrame:
    """The history's rows, newest first."""
    query = select(history).filter_by(exam_id=exam_id).order_by(history.c.id.desc()).limit(most)
    if answer_ids is not None:
        query = query.where(history.c.answer_id.in_(answer_ids))
    return frame(db, query.where(history.c.id > after, _PUBLISHED))
