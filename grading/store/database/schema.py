"""The tables. A change here needs a migration in `migrations/versions`. Times are naive UTC."""

import uuid
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def new_revision() -> str:
    return uuid.uuid4().hex


def _numbered(name: str, *columns: Any) -> Table:
    """A table whose ids are never reused, so that an old link or cache entry cannot name another row."""
    return Table(name, metadata, Column("id", Integer, primary_key=True), *columns, sqlite_autoincrement=True)


def _owner(name: str, table: str, **options: Any) -> Column[Any]:
    return Column(name, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _loose(name: str, table: str, **options: Any) -> Column[Any]:
    """An id in `table` that may outlive its row. A restore that renumbers rows changes it too."""
    return Column(name, Integer, info={"id_in": table}, **options)


def _thresholds() -> list[Column[Any]]:
    kinds = {"threshold": Double, "item_thresholds": JSON, "guards": Boolean, "unguarded_items": JSON}
    return [_required(name, kind) for name, kind in kinds.items()]


def _created() -> Column[Any]:
    return _required("created_at", DateTime, default=now)


preferences = Table("preferences", metadata, Column("name", Text, primary_key=True), _required("value", JSON))

exams = _numbered(
    "exams", _required("name", Text, unique=True), _required("is_demo", Boolean, default=False), _created()
)

items = _numbered(
    "items",
    _owner("exam_id", "exams"),
    _required("item_id", Text),
    _required("question", Text),
    Column("max_score", Double),
    *(_required(name, Text, server_default="") for name in ("topics", "extra_entries")),
    UniqueConstraint("exam_id", "item_id"),
)

pictures = _numbered(
    "pictures",
    _owner("item_row_id", "items", index=True),
    _required("description", Text),
    _required("content", LargeBinary),
)

key_entries = _numbered(
    "key_entries",
    _owner("exam_id", "exams", index=True),
    _required("item_id", Text),
    _required("response", Text),
    _required("score", Double),
    *(_required(name, Text, server_default="") for name in ("point", "tolerance", "feedback", "note")),
    _required("critical", Boolean, server_default="0"),
    _loose("decision_id", "decisions"),  # A marker's decision on a phrase, if that added the row.
)

# Changes to the scheme that are not saved yet. The author is an address, or empty where nobody signs in.
scheme_drafts = Table(
    "scheme_drafts",
    metadata,
    _owner("exam_id", "exams", primary_key=True),
    Column("author", Text, primary_key=True),
    _required("content", JSON),
)

# An exam without a row here uses the lexicon that ships with Second Marker.
lexicons = Table(
    "lexicons", metadata, _owner("exam_id", "exams", primary_key=True), _required("entries", JSON)
)

# An exam without a row here has its language detected.
languages = Table(
    "languages", metadata, _owner("exam_id", "exams", primary_key=True), _required("code", Text)
)

vocabularies = _numbered(
    "vocabularies",
    _owner("exam_id", "exams"),
    _required("title", Text),
    _required("size", Integer),
    _created(),
    _required("concepts", JSON),  # A list of names for each concept, the preferred one first.
    UniqueConstraint("exam_id", "title"),
)

sittings = _numbered(
    "sittings",
    _owner("exam_id", "exams"),
    _required("name", Text),
    _required("file_name", Text),
    _required("layout", Text),
    _required("digests", JSON),
    _required("account", JSON),
    _required("warnings", JSON),
    Column("policy_id", ForeignKey("policies.id")),
    _required("scheme", JSON, default=dict),  # The sitting's `Standard`.
    _required("revision", Text, default=new_revision),
    _created(),
    UniqueConstraint("exam_id", "name"),
)

# The judges' estimates, and whatever else has been typed towards a pass mark.
standard_drafts = Table(
    "standard_drafts",
    metadata,
    _owner("sitting_id", "sittings", primary_key=True),
    _required("content", JSON),
)

# One row for each distinct normalised text of an item. Predictions and decisions attach here, once.
answers = _numbered(
    "answers",
    _owner("exam_id", "exams"),
    _required("item_id", Text),
    _required("text", Text),
    # Only the upgrade that made letter case count fills in these two.
    Column("other_texts", JSON(none_as_null=True)),  # Those that a person had marked as one with `text`.
    _loose("split_from", "answers"),  # Workbooks from before carry that answer's code.
    UniqueConstraint("exam_id", "item_id", "text"),
)

responses = _numbered(
    "responses",
    _owner("sitting_id", "sittings", index=True),
    _owner("answer_id", "answers", index=True),
    _required("examinee_id", Text),
    _required("response", Text),
    Column("uploaded_mark", Double),
    Column("submitted_at", DateTime),
    _required("place", Text),
    _required("attributes", JSON),
    # Random, so that the log of erasures can find it in a backup without naming anyone. NULL once erased.
    Column("tag", Integer, server_default=text("(random())")),
    Column("attempt", Integer),  # See `Reading.attempts`. NULL for a response that stands by itself.
)

# The items of earlier exams that an item was taken from. See `store.reuse.Source`.
item_sources = _numbered(
    "item_sources",
    _owner("item_row_id", "items", index=True),
    _required("exam_name", Text),
    _required("exam_created_at", DateTime),
    _required("earlier_item", Text),
    _required("rules", JSON),
)

# What a person gave the same answer in such an exam.
earlier_marks = Table(
    "earlier_marks",
    metadata,
    _owner("answer_id", "answers", primary_key=True),
    _owner("source_id", "item_sources", index=True),
    _required("score", Double),
)

# Rows are only ever added: undoing one adds a row that names it, and has no score.
decisions = _numbered(
    "decisions",
    _owner("sitting_id", "sittings", index=True),
    _owner("answer_id", "answers", index=True),
    Column("response_id", ForeignKey("responses.id", ondelete="CASCADE"), index=True),
    _loose("batch", "decisions", nullable=False),
    _required("kind", Text),
    Column("score", Double),
    Column("undoes_id", ForeignKey("decisions.id"), unique=True),
    Column("phrase", Text),  # The part or unit of the answer that it is about; NULL for the whole answer.
    _required("replaced_rows", Text, server_default=""),  # The scheme's rows that an undo must put back.
    _required("who", Text),
    _required("why", Text),
    _created(),
)

models = _numbered(
    "models",
    _owner("exam_id", "exams"),
    _required("number", Integer),
    _required("name", Text),
    _required("settings", JSON),
    _required("device", Text),
    _required("folder", Text),
    _required("seconds", Double),
    _required("sitting_ids", JSON),
    _required("examinees", Integer),
    _required("marks", Integer),
    _required("key_entries", Integer),
    _required("held_out_digest", Text),
    _required("origin", Text),
    _required("examinee_digests", JSON),
    Column("refit_of_id", ForeignKey("models.id")),
    _loose("as_of", "history", nullable=False),
    _created(),
    _required("version", Integer, server_default="1"),
    _required("deleted", Boolean, server_default="0"),  # See `store.models.delete_model`.
    UniqueConstraint("exam_id", "number"),
)

# The marks as they stood at training. Correcting only those that the model disputes would flatter it.
held_out = Table(
    "held_out",
    metadata,
    _owner("model_id", "models", primary_key=True),
    _owner("response_id", "responses", primary_key=True, index=True),
    _required("mark", Double),
)

predictions = Table(
    "predictions",
    metadata,
    _owner("model_id", "models", primary_key=True),
    _owner("answer_id", "answers", primary_key=True, index=True),
    *(
        Column(name, Double)
        for name in ("suggested_score", "confidence", "nearest_similarity", "map_x", "map_y")
    ),
    *(
        _required(name, Text)
        for name in ("basis", "reason", "hold", "guard", "guard_reason", "nearest_response", "evidence")
    ),
)

# Where the sliders were left, so that a reload loses nothing. A draft scores nothing.
drafts = Table("drafts", metadata, _owner("model_id", "models", primary_key=True), *_thresholds())

policies = _numbered(
    "policies",
    _owner("exam_id", "exams"),
    _required("number", Integer),
    _owner("model_id", "models"),
    *_thresholds(),
    _required("who", Text),
    _created(),
    UniqueConstraint("exam_id", "number"),
)

guarantees = _numbered(
    "guarantees",
    _owner("model_id", "models", index=True),
    *_thresholds(),
    _required("promise", JSON),
    _required("outcome", JSON),
    _required("attempt", Integer),
    _required("marks_digest", Text),
    _created(),
)

reports = Table(
    "reports",
    metadata,
    _owner("model_id", "models", primary_key=True),
    Column("kind", Text, primary_key=True),
    _required("rows", Text),
)

# The machine's scores in a random order, as they stood when a blind check of this policy began.
samples = _numbered(
    "samples",
    _owner("sitting_id", "sittings", index=True),
    _owner("policy_id", "policies"),
    _owner("response_id", "responses", index=True),
    _required("machine", Double),
    _required("error_limit", Double),
)

# What the machine gave an answer before an erasure took away the text that it rested on.
kept_outcomes = Table(
    "kept_outcomes",
    metadata,
    _owner("sitting_id", "sittings", primary_key=True),
    _owner("answer_id", "answers", primary_key=True, index=True),
    Column("score", Double),
    _required("points", Text),
    _required("critical", Text),
)

# The responses of the examinees who were drawn for a blind sample, in the order drawn.
drawn_responses = _numbered(
    "drawn_responses",
    _owner("response_id", "responses", index=True),
    _loose("as_of", "history", nullable=False),
    _loose("last_decision_id", "decisions", nullable=False),
)

releases = _numbered(
    "releases",
    _owner("sitting_id", "sittings"),
    _required("number", Integer),
    Column("policy_id", ForeignKey("policies.id")),
    _required("scheme", JSON),  # The `Standard` that it was released under.
    _loose("last_decision_id", "decisions", nullable=False),
    *(Column(name, Double) for name in ("reliability", "sem", "margin")),
    *(_required(name, Text) for name in ("items", "totals", "key", "who", "why", "waiver")),
    _created(),
    UniqueConstraint("sitting_id", "number"),
)

released_scores = Table(
    "released_scores",
    metadata,
    _owner("release_id", "releases", primary_key=True),
    _owner("response_id", "responses", primary_key=True, index=True),
    *(
        Column(name, Double)
        for name in ("score", "mark", "uploaded_mark", "suggested_score", "confidence", "nearest_similarity")
    ),
    *(Column(name, Text) for name in ("status", "reason", "machine_status", "nearest_response", "who")),
    Column("decided_at", DateTime),
    *(_required(name, Text, server_default="") for name in ("points", "critical")),
)

# Rows are only ever added. They copy what they speak of, so that they outlive it.
history = _numbered(
    "history",
    _owner("exam_id", "exams", index=True),
    _loose("sitting_id", "sittings"),
    _loose("answer_id", "answers", index=True),
    Column("score", Double),
    *(
        _required(name, Text, default="")
        for name in ("who", "action", "sitting", "item_id", "response", "examinee_id", "detail", "why")
    ),
    _created(),
)

studies = _numbered(
    "studies",
    _owner("exam_id", "exams", index=True),
    _required("title", Text),
    _required("plan", JSON),
    _required("with_key", Boolean),
    _required("examinees", JSON),
    _created(),
)

# A person is named by the address that they sign in with, in lower case.
roles = Table(
    "roles",
    metadata,
    _owner("exam_id", "exams", primary_key=True),
    Column("person", Text, primary_key=True),
    _required("role", Text),
)

# The cards that people have in view, so that others get different ones. A claim forbids nothing.
claims = Table(
    "claims",
    metadata,
    _owner("sitting_id", "sittings", primary_key=True),
    _owner("answer_id", "answers", primary_key=True, index=True),
    _required("who", Text),
    _required("until", DateTime),
)

# It belongs to no exam, so that it outlives a deleted one, and holds nothing of what was erased.
erasures = _numbered(
    "erasures",
    _required("exam", Text),
    _required("exam_created_at", DateTime),
    _required("pseudonym", Text),
    _required("responses", Integer),
    _required("tags", JSON),
    _required("models", JSON),
    Column("leftovers", JSON(none_as_null=True)),
    _required("who", Text),
    _created(),
    _required("fingerprint", Text, server_default=""),
)

# The rowids of a large write that is under way, or was cut short. See `staging`.
unpublished = Table(
    "unpublished",
    metadata,
    Column("table_name", Text, primary_key=True),
    _required("first_id", Integer),
    _required("last_id", Integer),
)

# The uploaded marks that such a write has overwritten. With a foreign key, SQLite would empty it row by row.
former_marks = Table(
    "former_marks", metadata, Column("response_id", Integer, primary_key=True), Column("mark", Double)
)

jobs = _numbered(
    "jobs",
    _owner("exam_id", "exams", index=True),
    _required("title", Text),
    _required("task", Text),
    _required("arguments", JSON),
    _required("state", Text),
    _required("has_worker", Boolean, default=False),
    _required("stage", Text, default=""),
    _required("fraction", Double, default=0.0),
    Column("seconds_left", Double),
    _required("error", Text, default=""),
    _required("dismissed", Boolean, default=False),
    _created(),
)
