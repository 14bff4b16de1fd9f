"""What the database knows of models: how each was made, its held-out marks and its predictions."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import Connection, Select, Text, delete, exists, func, select, type_coerce, update

from grading.common import paths
from grading.common.errors import UserError
from grading.scorers import ScorerInfo, scorer_info
from grading.store.database import published, schema, transactions
from grading.store.database.staging import Stage
from grading.store.database.transactions import digest_of_ids, frame, next_number
from grading.values.predictions import COLUMNS, Evidence
from grading.values.settings import Settings

_PUBLISHED = published.only(schema.predictions)
_WITHOUT_EVIDENCE = [name for name in COLUMNS if name != "evidence"]


@dataclass(frozen=True)
class ModelRecord:
    id: int
    exam_id: int
    number: int
    name: str
    settings: Settings
    device: str
    folder: str
    """The name of its folder within the models folder, so that the data can move."""
    seconds: float
    sitting_ids: Sequence[int]
    examinees: int
    marks: int
    key_entries: int
    held_out_digest: str
    """Models with the same held-out responses share this. It is empty when there are none."""
    origin: str
    """The file, folder or hub name that it was loaded from; empty if it was trained here."""
    refit_of_id: int | None
    """The model of which this is a refit on all marks. A refit has no figures of its own."""
    as_of: int
    """The last line of the history when its marks were gathered."""
    created_at: datetime
    version: int
    """It starts at 1, and each erasure that takes an examinee out of the model adds one."""

    @property
    def info(self) -> ScorerInfo:
        return scorer_info(self.name)

    @property
    def label(self) -> str:
        return f"Model {self.number}: {self.info.title}" + (
            ", all marks" if self.refit_of_id else ", loaded" if self.origin else ""
        )

    @property
    def is_yardstick(self) -> bool:
        return self.info.is_yardstick

    @property
    def was_tuned_on_erased(self) -> bool:
        """Whether its weights were trained on answers that have since been erased."""
        return self.version > 1 and self.is_tuned

    @property
    def is_tuned(self) -> bool:
        return self.info.training != "none" and self.settings.epochs is not None

    @property
    def path(self) -> Path:
        return paths.folder("models") / self.folder


_RECORDS = select(
    *(schema.models.c[name] for name in ModelRecord.__dataclass_fields__ if name != "settings"),
    type_coerce(schema.models.c.settings, Text),
).where(~schema.models.c.deleted, published.only(schema.models))


def models(db: Connection, exam_id: int) -> list[ModelRecord]:
    """The exam's models, newest first."""
    return _records(db, _RECORDS.filter_by(exam_id=exam_id).order_by(-schema.models.c.id))


def newest_for_use(records: Sequence[ModelRecord]) -> ModelRecord:
    return next((record for record in records if not record.is_yardstick), records[0])


def model(db: Connection, model_id: int) -> ModelRecord:
    for record in _records(db, _RECORDS.filter_by(id=model_id)):
        return record
    raise UserError("That model has been deleted. Reload the page, and choose another.")


def delete_model(db: Connection, model_id: int) -> None:
    """The rows of the model and its policies stay, hidden, so that their numbers are never used again.

    So do its held-out responses and its tests of a promise: deleting a model must not make used marks look fresh.
    """
    own = select(schema.policies.c.id).filter_by(model_id=model_id)
    db.execute(update(schema.sittings).where(schema.sittings.c.policy_id.in_(own)).values(policy_id=None))
    db.execute(delete(schema.samples).where(schema.samples.c.policy_id.in_(own)))
    for table in (schema.predictions, schema.reports, schema.drafts):
        db.execute(delete(table).filter_by(model_id=model_id))
    emptied = {"deleted": True, "folder": "deleted", "examinee_digests": []}
    db.execute(update(schema.models).filter_by(id=model_id).values(emptied))


def stage_model(stage: Stage, exam_id: int, settings: Settings, held_out: pd.DataFrame, **facts: Any) -> int:
    """`held_out` has response_id and mark; `facts` are the table's other columns."""
    ids = held_out["response_id"].sort_values()
    with transactions.reading() as db:
        number = next_number(db, schema.models, exam_id)
    model_id = stage.add_row(
        schema.models,
        exam_id=exam_id,
        number=number,
        settings=asdict(settings),
        held_out_digest=digest_of_ids(ids) if len(ids) else "",
        **facts,
    )
    stage.add(schema.held_out, held_out[["response_id", "mark"]].assign(model_id=model_id))
    return model_id


def held_out(db: Connection, model_id: int) -> pd.DataFrame:
    """The responses that were held out from the model, each with its `mark` as it stood at training."""
    h, r, a = schema.held_out, schema.responses, schema.answers
    query = select(h.c.response_id, r.c.sitting_id, r.c.answer_id, r.c.examinee_id, a.c.item_id, r.c.response)
    query = query.add_columns(h.c.mark).select_from(h.join(r).join(a))
    return frame(db, query.where(h.c.model_id == model_id).order_by(h.c.response_id))


def examinees_ever_held_out(db: Connection, exam_id: int) -> set[str]:
    h, r, m = schema.held_out, schema.responses, schema.models
    query = (
        select(r.c.examinee_id)
        .select_from(h.join(r).join(m))
        .where(m.c.exam_id == exam_id, published.only(m))
    )
    return set(db.scalars(query.distinct()))


def trained_examinees(db: Connection, model_id: int) -> frozenset[str]:
    """The digests of the examinees that the model learnt from, as in `Model.examinees`."""
    return frozenset(db.execute(select(schema.models.c.examinee_digests).filter_by(id=model_id)).scalar_one())


def unpredicted_answers(db: Connection, exam_id: int, model_id: int | None = None) -> pd.DataFrame:
    """The answers that the model has not scored, or all if there is no model, each in one typed `response`."""
    a, r, p = schema.answers, schema.responses, schema.predictions
    typed = select(r.c.response).where(r.c.answer_id == a.c.id).order_by(r.c.id).limit(1).scalar_subquery()
    query = select(a.c.id.label("answer_id"), a.c.item_id, typed.label("response"))
    predicted = exists().where(p.c.answer_id == a.c.id, p.c.model_id == model_id, _PUBLISHED)
    return frame(db, query.where(a.c.exam_id == exam_id, published.only(a), ~predicted))


def predictions(
    db: Connection, model_id: int | None, *, with_evidence: bool = False, held_out_of: int | None = None
) -> pd.DataFrame:
    """The model's predictions with their answer_id. Evidence is most of the bytes, so it comes only on request.

    `held_out_of` keeps to the answers among that model's held-out responses.
    """
    p, h, r = schema.predictions, schema.held_out, schema.responses
    names = ["answer_id", *(COLUMNS if with_evidence else _WITHOUT_EVIDENCE)]
    query = select(*(p.c[name] for name in names)).filter_by(model_id=model_id).where(_PUBLISHED)
    if held_out_of is not None:
        held = select(r.c.answer_id).join(h).where(h.c.model_id == held_out_of)
        query = query.where(p.c.answer_id.in_(held))
    return frame(db, query)


def count_predictions(db: Connection, model_id: int | None) -> int:
    return db.execute(
        select(func.count()).where(schema.predictions.c.model_id == model_id, _PUBLISHED)
    ).scalar_one()


def evidence(db: Connection, model_id: int, answer_id: int) -> Evidence:
    query = select(schema.predictions.c.evidence).filter_by(model_id=model_id, answer_id=answer_id)
    text = db.scalar(query.where(_PUBLISHED))
    return Evidence.from_json(text) if text else Evidence()


def report(db: Connection, model_id: int, kind: str) -> pd.DataFrame | None:
    """A table that a job worked out about the model, which is kept until the job is run again."""
    stored = db.scalar(select(schema.reports.c.rows).filter_by(model_id=model_id, kind=kind))
    return None if stored is None else transactions.from_text(stored)


def save_report(db: Connection, model_id: int, kind: str, rows: pd.DataFrame) -> None:
    transactions.put_row(db, schema.reports, model_id=model_id, kind=kind, rows=transactions.as_text(rows))


def _records(db: Connection, query: Select[Any]) -> list[ModelRecord]:
    rows = db.execute(query).mappings()
    return [ModelRecord(**{**row, "settings": _settings(row["settings"])}) for row in rows]


@lru_cache(maxsize=64)
def _settings(stored: str) -> Settings:
    """Settings are cached, since they hold a whole lexicon and every page reads them several times."""
    return Settings.from_dict(json.loads(stored))
