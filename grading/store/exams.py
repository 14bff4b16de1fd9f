"""Exams, their items and answer keys, and their sittings of responses."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

import pandas as pd
from sqlalchemy import Connection, delete, exists, func, insert, select, update

from grading.common.cache import Cache
from grading.common.errors import UserError
from grading.evaluation.totals import Standard
from grading.files import AccountLine, Reading
from grading.files.reading import item_names
from grading.store import intake
from grading.store.database import published, schema
from grading.store.database.staging import Stage
from grading.store.database.transactions import frame, insert_row
from grading.values.settings import LexiconEntry

_RESPONSES, _ATTRIBUTES, _COUNTS = Cache(4), Cache(2), Cache(64)
_SITTINGS = select(schema.sittings).where(published.only(schema.sittings))
_REVISIONS = _SITTINGS.with_only_columns(schema.sittings.c.revision)


@dataclass(frozen=True)
class Exam:
    id: int
    name: str
    is_demo: bool
    created_at: datetime


@dataclass(frozen=True)
class Sitting:
    id: int
    exam_id: int
    name: str
    file_name: str
    layout: str
    """The layout of its first file, as named in `files.layouts`."""
    digests: tuple[str, ...]
    """A digest of each upload in it, to notice the same one twice."""
    account: tuple[AccountLine, ...]
    warnings: tuple[str, ...]
    policy_id: int | None
    standard: Standard
    revision: str
    """A key for caches: it changes whenever the responses do, and is never used again."""
    created_at: datetime


def all_exams(db: Connection) -> list[Exam]:
    """Every exam, newest first."""
    query = select(schema.exams).where(published.only(schema.exams)).order_by(-schema.exams.c.id)
    return [Exam(**row) for row in db.execute(query).mappings()]


def check_is_here(db: Connection, exam: Exam) -> None:
    if exam not in all_exams(db):
        raise UserError(f'The exam "{exam.name}" has been deleted. Reload the page.')


def add_exam(db: Connection, name: str) -> int:
    return insert_row(db, schema.exams, name=name)


def stage_exam(stage: Stage, name: str, *, is_demo: bool = False) -> int:
    return stage.add_row(schema.exams, name=name, is_demo=is_demo)


def sittings(db: Connection, exam_id: int) -> list[Sitting]:
    """The exam's sittings, oldest first."""
    query = _SITTINGS.filter_by(exam_id=exam_id).order_by(schema.sittings.c.id)
    found = []
    for row in db.execute(query).mappings():
        fields = {**row, "warnings": tuple(row["warnings"]), "digests": tuple(row["digests"])}
        fields["account"] = tuple(AccountLine(**{**a, "rows": tuple(a["rows"])}) for a in row["account"])
        standard = Standard(**fields.pop("scheme"))
        found.append(Sitting(**fields, standard=standard))
    return found


def revisions(db: Connection, exam_id: int) -> frozenset[str]:
    """The `revision` of each sitting: a key for what depends on the exam's responses."""
    return frozenset(db.scalars(_REVISIONS.filter_by(exam_id=exam_id)))


def afresh(db: Connection, sitting: Sitting) -> Sitting:
    """The sitting as it is now, which may not be as a page last saw it."""
    for found in sittings(db, sitting.exam_id):
        if (found.id, found.created_at) == (sitting.id, sitting.created_at):
            return found
    raise UserError(f'The sitting "{sitting.name}" has been removed. Choose another.')


def save_standard(db: Connection, sitting_id: int, standard: Standard) -> None:
    db.execute(update(schema.sittings).filter_by(id=sitting_id).values(scheme=asdict(standard)))


def stage_sitting(
    stage: Stage, exam_id: int, reading: Reading, *, name: str, file_name: str, digest: str
) -> int:
    """Publish it with `intake.add_items`."""
    sitting_id = stage.add_row(
        schema.sittings,
        exam_id=exam_id,
        name=name,
        file_name=file_name,
        layout=reading.layout,
        digests=[digest],
        account=[asdict(line) for line in reading.account],
        warnings=list(reading.warnings),
    )
    intake.stage_responses(stage, exam_id, sitting_id, reading)
    return sitting_id


def note_merge(db: Connection, sitting: Sitting, *digests: str) -> None:
    """Record that the sitting's responses have changed, and the digest of any upload that it now holds too."""
    changes = {"digests": [*sitting.digests, *digests], "revision": schema.new_revision()}
    db.execute(update(schema.sittings).filter_by(id=sitting.id).values(changes))


def remove_sitting(db: Connection, sitting: Sitting) -> None:
    db.execute(delete(schema.sittings).filter_by(id=sitting.id))
    drop_unused(db, sitting.exam_id)


def split_answers(db: Connection, exam_id: int) -> dict[int, int]:
    """For each answer that an upgrade split off, the id of the answer that it was part of."""
    a = schema.answers
    query = select(a.c.id, a.c.split_from).where(a.c.exam_id == exam_id, a.c.split_from.is_not(None))
    return dict(db.execute(query).all())


def drop_unused(db: Connection, exam_id: int) -> None:
    """Delete the answers that no response gives, and the items that have no answer, key entry or source."""
    answers, items, key = schema.answers, schema.items, schema.key_entries
    in_use = exists().where(schema.responses.c.answer_id == answers.c.id)
    db.execute(delete(answers).filter_by(exam_id=exam_id).where(published.only(answers), ~in_use))
    used = [select(t.c.item_id).filter_by(exam_id=exam_id).where(published.only(t)) for t in (answers, key)]
    unused = delete(items).filter_by(exam_id=exam_id).where(*map(items.c.item_id.not_in, used))
    db.execute(unused.where(items.c.id.not_in(select(schema.item_sources.c.item_row_id))))


def with_stored_names(db: Connection, exam_id: int | None, rows: pd.DataFrame) -> pd.DataFrame:
    """A file's rows with each item under the name that the exam has, or will have, for it."""
    known = {} if exam_id is None else questions(db, exam_id)
    names = item_names.without_digests(rows, known) if "question" in rows else {}
    names |= item_names.in_known_case(rows["item_id"].unique().tolist(), known) | item_names.known_as(known)
    return rows.assign(item_id=rows["item_id"].replace(names)) if names else rows


def questions(db: Connection, exam_id: int) -> dict[str, str]:
    """Each item's question, empty when unknown, in the order that items were first seen."""
    items = schema.items
    query = select(items.c.item_id, items.c.question).filter_by(exam_id=exam_id).order_by(items.c.id)
    return dict(db.execute(query).all())


def responses(db: Connection, sitting: Sitting) -> pd.DataFrame:
    """Rows of response_id, answer_id, examinee_id, item_id, response, uploaded_mark, submitted_at and attempt.

    They are in file order.
    """

    def read() -> pd.DataFrame:
        r, a = published.responses, schema.answers
        query = select(r.c.id.label("response_id"), r.c.answer_id, r.c.examinee_id, a.c.item_id, r.c.response)
        query = query.add_columns(r.c.uploaded_mark, r.c.submitted_at, r.c.attempt).join_from(r, a)
        return frame(db, query.where(r.c.sitting_id == sitting.id).order_by(r.c.id))

    return _RESPONSES.get(sitting.id, read, as_of=_revision(db, sitting.id))


def uploaded_marks(db: Connection, exam_id: int) -> pd.DataFrame:
    """The `responses` of every sitting that came with a mark."""
    rows = pd.concat([responses(db, sitting) for sitting in sittings(db, exam_id)], ignore_index=True)
    return rows.dropna(subset="uploaded_mark")


def places(db: Connection, sitting_id: int) -> list[str]:
    """For each of `responses`, in their order, what a later grades report is joined on."""
    r = published.responses
    return list(db.scalars(select(r.c.place).filter_by(sitting_id=sitting_id).order_by(r.c.id)))


def examinee_tags(db: Connection, sitting_id: int) -> dict[str, int]:
    """For each examinee who has not been erased, the least of their responses' random tags."""
    r = published.responses
    query = select(r.c.examinee_id, func.min(r.c.tag)).where(
        r.c.sitting_id == sitting_id, r.c.tag.is_not(None)
    )
    return dict(db.execute(query.group_by(r.c.examinee_id)).all())


def attributes(db: Connection, sitting_id: int) -> pd.DataFrame:
    """The upload's other columns, as text, indexed by response_id."""

    def read() -> pd.DataFrame:
        r = published.responses
        found = dict(db.execute(select(r.c.id, r.c.attributes).filter_by(sitting_id=sitting_id)).all())
        return pd.DataFrame([*found.values()], pd.Index([*found], name="response_id"), dtype="str").fillna("")

    return _ATTRIBUTES.get(sitting_id, read, as_of=_revision(db, sitting_id))


def _revision(db: Connection, sitting_id: int) -> str | None:
    return db.scalar(_REVISIONS.filter_by(id=sitting_id))


def count_responses(db: Connection, exam_id: int) -> tuple[int, int]:
    """How many responses the exam has, and how many came with a mark."""
    r = published.responses
    query = select(func.count(), func.count(r.c.uploaded_mark)).join_from(r, schema.sittings)
    query = query.where(schema.sittings.c.exam_id == exam_id)
    total, marked = _COUNTS.get(revisions(db, exam_id), lambda: db.execute(query).one())
    return total, marked


def key(db: Connection, exam_id: int) -> pd.DataFrame:
    """The scheme's whole answers, as rows of item_id, response and score. An item with points has none."""
    k = schema.key_entries
    with_points = select(k.c.item_id).where(k.c.exam_id == exam_id, k.c.point != "")
    query = select(k.c.item_id, k.c.response, k.c.score).filter_by(exam_id=exam_id)
    return frame(db, query.where(k.c.item_id.not_in(with_points)).order_by(k.c.id))


def lexicon(db: Connection, exam_id: int) -> tuple[LexiconEntry, ...] | None:
    entries = db.scalar(select(schema.lexicons.c.entries).filter_by(exam_id=exam_id))
    return None if entries is None else tuple(LexiconEntry(*entry) for entry in entries)


def replace_lexicon(db: Connection, exam_id: int, entries: Sequence[LexiconEntry] | None) -> None:
    db.execute(delete(schema.lexicons).filter_by(exam_id=exam_id))
    if entries is not None:
        db.execute(insert(schema.lexicons).values(exam_id=exam_id, entries=list(entries)))
