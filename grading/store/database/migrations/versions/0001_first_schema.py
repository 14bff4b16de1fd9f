"""The first released schema. It shares no code with `schema.py`, which later revisions will change."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, Boolean, DateTime, Double, Integer, Text, UniqueConstraint

revision = "0001"
down_revision = None

_tables = sa.MetaData(
    naming_convention={kind: f"{kind}_%(table_name)s_%(column_0_name)s" for kind in ("ix", "uq", "fk")}
    | {"pk": "pk_%(table_name)s"}
)


def upgrade() -> None:
    _tables.create_all(op.get_bind(), checkfirst=False)


def _keyed(name: str, key: list[str], *columns: Any) -> None:
    sa.Table(name, _tables, *columns, sa.PrimaryKeyConstraint(*key))


def _numbered(name: str, *columns: Any) -> None:
    sa.Table(name, _tables, sa.Column("id", Integer, primary_key=True), *columns, sqlite_autoincrement=True)


def _owner(name: str, table: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _optional(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in kinds.items()]


def _thresholds() -> list[sa.Column[Any]]:
    return _required(threshold=Double, item_thresholds=JSON, guards=Boolean, unguarded_items=JSON)


_keyed("preferences", ["name"], *_required(name=Text, value=JSON))
_numbered("exams", *_required(name=Text, is_demo=Boolean, created_at=DateTime), UniqueConstraint("name"))
_keyed("roles", ["exam_id", "person"], _owner("exam_id", "exams"), *_required(person=Text, role=Text))
_keyed("lexicons", ["exam_id"], _owner("exam_id", "exams"), *_required(entries=JSON))
_numbered(
    "items",
    _owner("exam_id", "exams"),
    *_required(item_id=Text, question=Text),
    UniqueConstraint("exam_id", "item_id"),
)
_numbered(
    "key_entries",
    _owner("exam_id", "exams", index=True),
    *_required(item_id=Text, response=Text, score=Double),
)
_numbered(
    "sittings",
    _owner("exam_id", "exams"),
    *_required(name=Text, file_name=Text, layout=Text, digests=JSON, account=JSON, warnings=JSON),
    sa.Column("policy_id", sa.ForeignKey("policies.id")),
    *_required(scheme=JSON, revision=Text, created_at=DateTime),
    UniqueConstraint("exam_id", "name"),
)
_numbered(
    "answers",
    _owner("exam_id", "exams"),
    *_required(item_id=Text, text=Text),
    UniqueConstraint("exam_id", "item_id", "text"),
)
_numbered(
    "responses",
    _owner("sitting_id", "sittings", index=True),
    _owner("answer_id", "answers", index=True),
    *_required(examinee_id=Text, response=Text),
    *_optional(uploaded_mark=Double, submitted_at=DateTime),
    *_required(place=Text, attributes=JSON),
    sa.Column("tag", Integer, server_default=sa.text("(random())")),
)
_numbered(
    "decisions",
    _owner("sitting_id", "sittings", index=True),
    _owner("answer_id", "answers", index=True),
    sa.Column("response_id", sa.ForeignKey("responses.id", ondelete="CASCADE"), index=True),
    *_required(batch=Integer, kind=Text),
    *_optional(score=Double),
    sa.Column("undoes_id", sa.ForeignKey("decisions.id"), unique=True),
    *_required(who=Text, why=Text, created_at=DateTime),
)
_keyed(
    "claims",
    ["sitting_id", "answer_id"],
    _owner("sitting_id", "sittings"),
    _owner("answer_id", "answers", index=True),
    *_required(who=Text, until=DateTime),
)
_numbered(
    "models",
    _owner("exam_id", "exams"),
    *_required(number=Integer, name=Text, settings=JSON, device=Text, folder=Text, seconds=Double),
    *_required(sitting_ids=JSON, examinees=Integer, marks=Integer, key_entries=Integer),
    *_required(held_out_digest=Text, origin=Text, examinee_digests=JSON),
    sa.Column("refit_of_id", sa.ForeignKey("models.id")),
    *_required(as_of=Integer, created_at=DateTime),
    UniqueConstraint("exam_id", "number"),
)
_keyed(
    "held_out",
    ["model_id", "response_id"],
    _owner("model_id", "models"),
    _owner("response_id", "responses", index=True),
    *_required(mark=Double),
)
_keyed(
    "predictions",
    ["model_id", "answer_id"],
    _owner("model_id", "models"),
    _owner("answer_id", "answers", index=True),
    *_optional(suggested_score=Double, confidence=Double, nearest_similarity=Double),
    *_optional(map_x=Double, map_y=Double),
    *_required(basis=Text, reason=Text, hold=Text, guard=Text, guard_reason=Text),
    *_required(nearest_response=Text, evidence=Text),
)
_keyed("reports", ["model_id", "kind"], _owner("model_id", "models"), *_required(kind=Text, rows=Text))
_keyed("drafts", ["model_id"], _owner("model_id", "models"), *_thresholds())
_numbered(
    "policies",
    _owner("exam_id", "exams"),
    *_required(number=Integer),
    _owner("model_id", "models"),
    *_thresholds(),
    *_required(who=Text, created_at=DateTime),
    UniqueConstraint("exam_id", "number"),
)
_numbered(
    "guarantees",
    _owner("model_id", "models", index=True),
    *_thresholds(),
    *_required(promise=JSON, outcome=JSON, attempt=Integer, marks_digest=Text, created_at=DateTime),
)
_numbered(
    "samples",
    _owner("sitting_id", "sittings", index=True),
    _owner("policy_id", "policies"),
    _owner("response_id", "responses", index=True),
    *_required(machine=Double, error_limit=Double),
)
_numbered(
    "releases",
    _owner("sitting_id", "sittings"),
    *_required(number=Integer),
    sa.Column("policy_id", sa.ForeignKey("policies.id")),
    *_required(scheme=JSON, last_decision_id=Integer),
    *_optional(reliability=Double, sem=Double, margin=Double),
    *_required(items=Text, totals=Text, key=Text, who=Text, why=Text, waiver=Text, created_at=DateTime),
    UniqueConstraint("sitting_id", "number"),
)
_keyed(
    "released_scores",
    ["release_id", "response_id"],
    _owner("release_id", "releases"),
    _owner("response_id", "responses", index=True),
    *_optional(score=Double, mark=Double, uploaded_mark=Double, suggested_score=Double, confidence=Double),
    *_optional(nearest_similarity=Double, status=Text, reason=Text, machine_status=Text),
    *_optional(nearest_response=Text, who=Text, decided_at=DateTime),
)
_numbered(
    "history",
    _owner("exam_id", "exams", index=True),
    *_optional(sitting_id=Integer),
    sa.Column("answer_id", Integer, index=True),
    *_optional(score=Double),
    *_required(who=Text, action=Text, sitting=Text, item_id=Text, response=Text, examinee_id=Text),
    *_required(detail=Text, why=Text, created_at=DateTime),
)
_numbered(
    "studies",
    _owner("exam_id", "exams", index=True),
    *_required(title=Text, plan=JSON, with_key=Boolean, examinees=JSON, created_at=DateTime),
)
_numbered(
    "erasures",
    *_required(exam=Text, exam_created_at=DateTime, pseudonym=Text, responses=Integer),
    *_required(tags=JSON, models=JSON),
    *_optional(leftovers=JSON),
    *_required(who=Text, created_at=DateTime),
)
_numbered(
    "jobs",
    _owner("exam_id", "exams", index=True),
    *_required(title=Text, task=Text, arguments=JSON, state=Text, has_worker=Boolean),
    *_required(stage=Text, fraction=Double),
    *_optional(seconds_left=Double),
    *_required(error=Text, dismissed=Boolean, created_at=DateTime),
)
