"""People's decisions, and which mark each response has as a result."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, Row, Select, func, select

from grading.common.cache import Cache
from grading.scheme.editable import EditableItem, items_of
from grading.store import exams, history, schemes
from grading.store.database import published, schema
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
    CONFIRM_DANGER = "confirmation of danger"
    DISMISS_DANGER = "dismissal of danger"
    FLAG = "flag"
    COMMENT = "comment"
    FEEDBACK = "comment for the examinee"
    SKIP = "skip"
    UNDO = "undo"
    PHRASE = "phrase"
    ADJUDICATE_PHRASE = "adjudicate phrase"


OPINIONS = [Kind.MARK, Kind.CHECK, Kind.SECOND]
"""These are given without seeing another's mark. They never displace one: a difference is a disagreement."""
REVISIONS = [Kind.AGREE, Kind.OVERRULE, Kind.ADJUDICATE]
"""These are given with the standing score in view. The latest counts."""
COMMENTS = [Kind.COMMENT, Kind.FEEDBACK]
"""A plain comment is for staff. Only the other kind goes on feedback sheets."""
ON_PHRASES = [Kind.PHRASE, Kind.ADJUDICATE_PHRASE]
"""These have no score. They add to the scheme, and their answer is only the example that was on show."""

CONFIRMED_ON_APPEAL = "Confirmed while hearing an appeal"
"""The stored reason for a machine score that a person confirmed during an appeal."""

Change = Row[Any, Any, Any, Any]
"""A row of `changes_since`."""

_OF_A_RESPONSE = ["response_id", "answer_id", "uploaded_mark"]
_BEHIND_A_MARK = ["decision_id", "kind", "score", "who", "why", "decided_at"]
_UPLOADED_LEVELS, _LEVELS, _DECISIONS, _SCHEMES = Cache(16), Cache(16), Cache(4), Cache(4)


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
    batch: int | None = None,
    machine_score: float | None = None,
) -> int:
    """Add a batch, which is undone together, or add to `batch`. Returns the batch.

    With `response_id`, it is for that response alone. `machine_score` is what the history gives as the score
    before, where there was no mark.
    """
    facts = {"kind": kind, "score": score, "who": who, "why": why, "response_id": response_id}
    return _add(db, sitting, [{"answer_id": each, **facts} for each in answer_ids], batch, machine_score)


def add_on_phrase(
    db: Connection,
    sitting: Sitting,
    answer_id: int,
    kind: Kind,
    phrase: str,
    *,
    batch: int | None = None,
    **facts: str,
) -> int:
    """Add a decision on a phrase of this answer, and return its id. `facts` are the table's other columns."""
    new = {"answer_id": answer_id, "kind": kind, "phrase": phrase, "score": None, "response_id": None}
    _add(db, sitting, [new | facts], batch)
    return latest_id(db)


def on_phrases(db: Connection, exam_id: int) -> pd.DataFrame:
    """The decisions on phrases that are in force in any sitting: the columns of `decisions`, and item_id."""
    d, a = schema.decisions, schema.answers
    query = _in_force(exam_id).join(a, d.c.answer_id == a.c.id).add_columns(a.c.item_id)
    return frame(db, query.where(d.c.phrase.is_not(None)))


def replaced_rows(db: Connection, decision_ids: Sequence[int]) -> Sequence[str]:
    """The tables of scheme rows that these decisions took the place of, as text."""
    d = schema.decisions.c
    return db.scalars(select(d.replaced_rows).where(d.id.in_(decision_ids), d.replaced_rows != "")).all()


def undo(db: Connection, sitting: Sitting, taken_back: pd.DataFrame, *, who: str, why: str) -> None:
    """Take back these rows of `decisions`."""
    facts = {"kind": Kind.UNDO, "who": who, "why": why, "response_id": None}
    undoing = [
        {"answer_id": answer_id, "undoes_id": undone, "score": None if pd.isna(score) else score, **facts}
        for answer_id, undone, score in taken_back[["answer_id", "decision_id", "score"]].itertuples(False)
    ]
    _add(db, sitting, undoing)


def _add(
    db: Connection,
    sitting: Sitting,
    new: Sequence[dict[str, Any]],
    batch: int | None = None,
    machine_score: float | None = None,
) -> int:
    """Store each decision with its line of history. An undo's score, the one taken back, is in the line alone."""
    r, a = schema.responses, schema.answers
    batch = batch or latest_id(db) + 1
    scored, response_id = (
        [each["answer_id"] for each in new if each["score"] is not None],
        new[0]["response_id"],
    )
    before = _marks_in_words(db, sitting, scored, response_id)
    for each in new:
        score = None if each["kind"] == Kind.UNDO else each["score"]
        insert_row(db, schema.decisions, **(each | {"score": score}), sitting_id=sitting.id, batch=batch)
    after = _marks_in_words(db, sitting, scored, response_id)
    unmarked = "no mark" if machine_score is None else f"{machine_score:g}, by the machine"
    for each in new:
        answer_id, detail = each["answer_id"], ""
        if each["score"] is not None:
            detail = f"Before: {before.get(answer_id, unmarked)}. After: {after.get(answer_id, 'no mark')}."
        typed = select(a.c.item_id, r.c.response, r.c.examinee_id).join_from(r, a)
        typed = typed.where(r.c.id == response_id if response_id else r.c.answer_id == answer_id)
        item_id, response, examinee_id = db.execute(typed.where(r.c.sitting_id == sitting.id).limit(1)).one()
        about = {"item_id": item_id, "response": response, "examinee_id": examinee_id if response_id else ""}
        facts = {name: each[name] for name in ("answer_id", "score", "who", "why")}
        history.add_for(db, sitting, action=each["kind"], detail=detail, **facts, **about)
    return batch


def _marks_in_words(
    db: Connection, sitting: Sitting, answer_ids: Sequence[int], response_id: int | None
) -> dict[Any, str]:
    """The mark of each answer that has one. Identical responses can have come with several."""
    if not answer_ids:
        return {}
    rows, given = marked_responses(db, sitting, answer_ids), defaultdict(set)
    for own_id, answer_id, mark, kind in zip(
        *(rows[c].tolist() for c in ("response_id", "answer_id", "mark", "kind")), strict=True
    ):
        if pd.notna(mark) and (own_id == response_id if response_id else kind != Kind.APPEAL):
            given[answer_id].add(mark)
    return {
        answer_id: " or ".join(f"{mark:g}" for mark in sorted(found)) for answer_id, found in given.items()
    }


def score_of(batch: pd.DataFrame) -> float | None:
    """The score that all these decisions give; None if they give none, or differ."""
    scores = batch["score"].unique()
    return float(scores[0]) if len(scores) == 1 and pd.notna(scores[0]) else None


def latest_id(db: Connection) -> int:
    return db.scalar(select(func.max(schema.decisions.c.id))) or 0


def decisions(db: Connection, sitting: Sitting, *, up_to: int | None = None) -> pd.DataFrame:
    """The sitting's decisions that are in force, now or just after decision `up_to`, oldest first.

    The columns are decision_id, sitting_id, answer_id, response_id, batch, kind, score, who, why, decided_at
    and phrase, which is missing unless the decision is about one phrase of the answer.
    """
    query = _in_force(sitting.exam_id, up_to).where(schema.decisions.c.sitting_id == sitting.id)
    moment = history.moment(db, sitting.exam_id)
    return _DECISIONS.get((sitting.id, up_to), lambda: frame(db, query), as_of=moment)


def changes_since(db: Connection, sitting: Sitting, decision_id: int) -> Sequence[Change]:
    """The scores, flags and undos of either since that decision, as rows of answer_id, kind, score and who.

    What was both done and undone since then is no change.
    """
    d, other = schema.decisions, schema.decisions.alias()
    undone = select(other).where(other.c.undoes_id == d.c.id).exists()
    earlier = select(other).where(other.c.id == d.c.undoes_id, other.c.id <= decision_id)
    notes = [Kind.SKIP, *COMMENTS, *ON_PHRASES]
    undoes_earlier = earlier.where(other.c.kind.not_in(notes)).exists()
    query = select(d.c.answer_id, d.c.kind, d.c.score, d.c.who).order_by(d.c.id)
    query = query.where(d.c.id > decision_id, d.c.sitting_id == sitting.id, ~undone)
    return db.execute(query.where(d.c.kind.not_in([*notes, Kind.UNDO]) | undoes_earlier)).all()


def marked_responses(
    db: Connection, sitting: Sitting, answer_ids: Sequence[int] | None = None
) -> pd.DataFrame:
    """The sitting's responses, with `mark` (NaN when nobody gave one) and the decision behind it, if any.

    The first of these counts: an appeal, the latest revision, the uploaded mark, the first opinion, and a
    decision on the same answer in another sitting. So auditing one cohort never changes another's marks.
    The decision's columns are decision_id, kind, who, why and decided_at.
    """
    rows = exams.responses(db, sitting)
    if answer_ids is not None:
        rows = rows[rows["answer_id"].isin(answer_ids)]
    made = _scored(db, sitting, answer_ids)
    chosen = _deciding(made, sitting, *(rows[name].to_numpy() for name in _OF_A_RESPONSE))
    behind = {name: made[name].array.take(chosen, allow_fill=True) for name in _BEHIND_A_MARK}
    mark = np.where(chosen < 0, rows["uploaded_mark"], behind.pop("score"))
    return pd.concat([rows, pd.DataFrame({"mark": mark, **behind}, rows.index, copy=False)], axis="columns")


def _scored(db: Connection, sitting: Sitting, answer_ids: Sequence[int] | None) -> pd.DataFrame:
    """The exam's decisions that give a score: at least those on these answers."""
    query = _in_force(sitting.exam_id).where(schema.decisions.c.score.is_not(None))
    if answer_ids is not None:
        lowest, highest = int(min(answer_ids, default=0)), int(max(answer_ids, default=0))
        query = query.where(schema.decisions.c.answer_id.between(lowest, highest))
    return frame(db, query)


def _deciding(
    made: pd.DataFrame,
    sitting: Sitting,
    response_ids: np.ndarray,
    answer_ids: np.ndarray,
    uploaded: np.ndarray,
) -> np.ndarray:
    """For each response, the position in `made` of the decision that counts, or -1."""
    appeals, revisions, opinions, elsewhere = (dict[int, int]() for _ in range(4))
    have_opinions = set()
    facts = zip(
        *(made[name].tolist() for name in ("sitting_id", "answer_id", "response_id", "kind")), strict=True
    )
    for at, (sitting_id, answer_id, response_id, kind) in enumerate(facts):
        is_here = sitting_id == sitting.id
        if kind == Kind.APPEAL:
            appeals[int(response_id)] = at
        elif kind in REVISIONS:
            (revisions if is_here else elsewhere)[answer_id] = at
        elif kind in OPINIONS and (sitting_id, answer_id) not in have_opinions:
            have_opinions.add((sitting_id, answer_id))
            (opinions if is_here else elsewhere)[answer_id] = at
    chosen = np.where(np.isnan(uploaded), _look_up(elsewhere | opinions, answer_ids), -1)
    for found in (_look_up(revisions, answer_ids), _look_up(appeals, response_ids)):
        chosen = np.where(found >= 0, found, chosen)
    return chosen


def _look_up(positions: Mapping[int, int], ids: np.ndarray) -> np.ndarray:
    return np.array([*positions.values(), -1])[pd.Index(np.fromiter(positions, np.int64)).get_indexer(ids)]


def items(db: Connection, sitting: Sitting, item_ids: Sequence[str]) -> pd.DataFrame:
    """`Standard.items` for the sitting, with the scheme's full marks."""
    return items_under(db, sitting, item_ids, scheme(db, sitting.exam_id).values())


def items_under(
    db: Connection,
    sitting: Sitting,
    item_ids: Sequence[str],
    in_scheme: Collection[EditableItem],
    restated: Collection[str] = (),
) -> pd.DataFrame:
    """Full marks that a sitting's standard holds, from an earlier release, come first, unless they are `restated`.

    A sitting that holds none follows any other that does, or the first high mark given there would raise them here.
    """
    others = [other.standard for other in exams.sittings(db, sitting.exam_id) if other.id != sitting.id]
    highest = dict(sorted(pair for other in others for pair in other.full_marks.items()))
    held = {
        item: full
        for item, full in (highest | dict(sitting.standard.full_marks)).items()
        if item not in restated
    }
    standard = replace(sitting.standard, full_marks=full_marks_in(in_scheme) | held)
    return standard.items(item_ids, _levels(given_scores(db, sitting.exam_id), in_scheme))


def full_marks_in(in_scheme: Collection[EditableItem]) -> dict[str, float]:
    return {item.item_id: item.full_marks for item in in_scheme if item.full_marks is not None}


def scheme(db: Connection, exam_id: int) -> Mapping[str, EditableItem]:
    """Every item of the exam, with its wordings if it has any."""

    def read() -> Mapping[str, EditableItem]:
        wordings = schemes.rows(db, exam_id)[schemes.ROW_COLUMNS]
        return items_of(schemes.items(db, exam_id).merge(wordings, how="left").fillna({"response": ""}))

    return _SCHEMES.get(exam_id, read, as_of=schemes.version(db, exam_id))


def score_levels(db: Connection, exam_id: int) -> dict[str, list[float]]:
    """The scores that each item has been given, in uploads, decisions or the scheme, ascending."""
    return _levels(given_scores(db, exam_id), scheme(db, exam_id).values())


def given_scores(db: Connection, exam_id: int) -> dict[str, list[float]]:
    """The scores that people have given each item, in uploads or decisions, ascending."""
    return _LEVELS.get(exam_id, lambda: _given_scores(db, exam_id), as_of=history.moment(db, exam_id))


def _levels(given: Mapping[str, list[float]], in_scheme: Collection[EditableItem]) -> dict[str, list[float]]:
    worded = {item.item_id: [row.score for row in item.rows] for item in in_scheme if item.rows}
    return {item: sorted({*given.get(item, ()), *worded.get(item, ())}) for item in {**given, **worded}}


def _given_scores(db: Connection, exam_id: int) -> dict[str, list[float]]:
    a, r, d = schema.answers, published.responses, schema.decisions
    uploaded = select(a.c.item_id, r.c.uploaded_mark).join_from(r, a).where(r.c.uploaded_mark.is_not(None))
    given = _UPLOADED_LEVELS.get(
        exams.revisions(db, exam_id), lambda: frame(db, uploaded.where(a.c.exam_id == exam_id).distinct())
    )
    decided = _in_force(exam_id).join(a, d.c.answer_id == a.c.id).with_only_columns(a.c.item_id, d.c.score)
    others = db.execute(decided.where(d.c.score.is_not(None)).order_by(None).distinct())
    levels: dict[str, list[float]] = {}
    for item_id, score in sorted({*given.itertuples(index=False, name=None), *map(tuple, others)}):
        levels.setdefault(item_id, []).append(score)
    return levels


@lru_cache(64)
def _in_force(exam_id: int, up_to: int | None = None) -> Select[Any]:
    d, undoing = schema.decisions, schema.decisions.alias()
    undone = select(undoing).where(undoing.c.undoes_id == d.c.id)
    query = (
        select(d.c.id.label("decision_id"), d.c.sitting_id, d.c.answer_id, d.c.response_id, d.c.batch)
        .add_columns(d.c.kind, d.c.score, d.c.who, d.c.why, d.c.created_at.label("decided_at"), d.c.phrase)
        .join_from(d, schema.sittings)
        .where(schema.sittings.c.exam_id == exam_id, d.c.kind != Kind.UNDO)
        .order_by(d.c.id)
    )
    if up_to is not None:
        query, undone = query.where(d.c.id <= up_to), undone.where(undoing.c.id <= up_to)
    return query.where(~undone.exists())
