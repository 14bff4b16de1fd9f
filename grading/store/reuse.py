"""Where an exam's reused items came from, and the scores that its answers took from there.

Nothing here holds an earlier examinee's words, so an erasure in the earlier exam has no copy to find.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime

import pandas as pd
from sqlalchemy import Connection, select

from grading.store import exams
from grading.store.database import published, schema
from grading.store.database.bulk import insert_frame
from grading.store.database.transactions import frame, insert_row
from grading.store.exams import Exam


@dataclass(frozen=True)
class Source:
    """An item of an earlier exam."""

    exam_name: str
    exam_created_at: datetime
    """This finds the exam again after a restore, which may change its id."""
    earlier_item: str
    rules: list[str]
    """A digest of each rule of its scheme, when it was reused."""


@dataclass(frozen=True)
class Link:
    id: int
    item_id: str
    source: Source


def links(db: Connection, exam_id: int) -> list[Link]:
    """An item has one for the exam that it was taken from, then one for each that it was in before that."""
    s, i = schema.item_sources, schema.items
    query = select(s.c.id, i.c.item_id, *(s.c[name] for name in Source.__dataclass_fields__)).join_from(s, i)
    rows = db.execute(query.where(i.c.exam_id == exam_id).order_by(s.c.id))
    return [Link(link_id, item_id, Source(*source)) for link_id, item_id, *source in rows]


def add_link(db: Connection, exam_id: int, item_id: str, source: Source) -> None:
    row_id = db.scalar(select(schema.items.c.id).filter_by(exam_id=exam_id, item_id=item_id))
    insert_row(db, schema.item_sources, item_row_id=row_id, **asdict(source))


def exam_of(db: Connection, source: Source) -> Exam | None:
    """The earlier exam, else a restored copy of it; None once it has been deleted."""
    same = [exam for exam in exams.all_exams(db) if exam.created_at == source.exam_created_at]
    return min(same, key=lambda exam: (exam.name != source.exam_name, exam.id), default=None)


def answer_ids(db: Connection, exam_id: int, item_id: str) -> dict[str, int]:
    """The item's answers that are not blank, by their normalised text. Those on the stage are among them."""
    a = schema.answers.c
    query = select(a.text, a.id).filter_by(exam_id=exam_id, item_id=item_id).where(a.text != "")
    return dict(db.execute(query).all())


def answered_items(db: Connection, exam_id: int) -> set[str]:
    query = select(schema.answers.c.item_id).filter_by(exam_id=exam_id).where(published.only(schema.answers))
    return set(db.scalars(query.distinct()))


def earlier_marks(db: Connection, exam_id: int) -> pd.DataFrame:
    """Rows of link_id and score, by answer_id."""
    e = schema.earlier_marks
    query = select(e.c.answer_id, e.c.source_id.label("link_id"), e.c.score).join_from(e, schema.answers)
    return frame(db, query.where(schema.answers.c.exam_id == exam_id)).set_index("answer_id")


def add_earlier_marks(db: Connection, scores: Mapping[int, Mapping[int, float]]) -> None:
    """`scores` are by the link's id, and then by answer_id."""
    given = [
        (answer_id, score, link_id) for link_id, own in scores.items() for answer_id, score in own.items()
    ]
    rows = pd.DataFrame(given, columns=["answer_id", "score", "source_id"])
    insert_frame(db, schema.earlier_marks, rows.sort_values("answer_id"))
