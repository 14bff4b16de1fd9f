"""How an exam's answers are read: its language and its vocabularies."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, insert, select

from grading.common.cache import Cache
from grading.language.vocabulary import Vocabulary
from grading.store.database import published, schema
from grading.store.database.transactions import insert_row
from grading.values.settings import Concept

_INDEXED = Cache(2)


@dataclass(frozen=True)
class VocabularyRecord:
    id: int
    exam_id: int
    title: str
    size: int
    """How many concepts it has."""
    created_at: datetime


def language(db: Connection, exam_id: int) -> str:
    """The code that someone chose, or "" while the language is left to be detected."""
    return db.scalar(select(schema.languages.c.code).filter_by(exam_id=exam_id)) or ""


def set_language(db: Connection, exam_id: int, code: str) -> None:
    db.execute(delete(schema.languages).filter_by(exam_id=exam_id))
    if code:
        db.execute(insert(schema.languages).values(exam_id=exam_id, code=code))


def vocabularies(db: Connection, exam_id: int) -> tuple[VocabularyRecord, ...]:
    v = schema.vocabularies.c
    query = select(v.id, v.exam_id, v.title, v.size, v.created_at).filter_by(exam_id=exam_id).order_by(v.id)
    return tuple(VocabularyRecord(*row) for row in db.execute(query))


def vocabulary(db: Connection, exam_id: int) -> Vocabulary:
    """All of the exam's vocabularies as one."""

    def read() -> Vocabulary:
        v = schema.vocabularies.c
        rows = db.execute(select(v.title, v.concepts).filter_by(exam_id=exam_id).order_by(v.id))
        return Vocabulary(Concept(tuple(names), title) for title, concepts in rows for names in concepts)

    records = vocabularies(db, exam_id)
    return _INDEXED.get(records, read) if records else Vocabulary()


def names_in(db: Connection, exam_id: int, vocabulary_id: int) -> list[list[str]]:
    """The names of each concept of one vocabulary; none if it has been removed."""
    query = select(schema.vocabularies.c.concepts).filter_by(exam_id=exam_id, id=vocabulary_id)
    return db.scalar(query) or []


def add_vocabulary(db: Connection, exam_id: int, concepts: Sequence[Concept]) -> None:
    """The concepts all have one source, which becomes the title."""
    names = [concept.names for concept in concepts]
    insert_row(
        db, schema.vocabularies, exam_id=exam_id, title=concepts[0].source, size=len(names), concepts=names
    )


def remove_vocabulary(db: Connection, record: VocabularyRecord) -> None:
    db.execute(delete(schema.vocabularies).filter_by(id=record.id, exam_id=record.exam_id))


def first_answers(db: Connection, exam_id: int, item_id: str, most: int) -> list[str]:
    a = schema.answers.c
    query = select(a.text).filter_by(exam_id=exam_id, item_id=item_id).where(a.text != "")
    query = query.where(published.only(schema.answers))
    return list(db.scalars(query.order_by(a.id).limit(most)))
