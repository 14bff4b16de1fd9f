"""Recording a person's decision, and taking it back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.evaluation.totals import Standard
from grading.store import claims, exams, marks
from grading.store.database.transactions import reading, writing
from grading.store.exams import Sitting
from grading.store.marks import Kind
from grading.workflow.access.rights import Role, needs

_MOST_KEYS = 9
_NOTES = (Kind.SKIP, Kind.FLAG, Kind.COMMENT)


@dataclass(frozen=True)
class UndoStep:
    """One press of a key, on an answer or a group of them."""

    batch: int
    kind: Kind
    score: float | None
    answer_ids: list[int]


@dataclass(frozen=True)
class Conflict:
    """A different mark that arrived while the card was in view, and that stands."""

    who: str
    score: float

    def __str__(self) -> str:
        return (
            f"{self.who} gave that answer {self.score:g} while you had it open. Your mark is kept too, but "
            "theirs counts until someone settles the two on the Marking page, under Adjudicate."
        )


@needs(Role.MARKER)
def decide(
    sitting: Sitting,
    answer_ids: Sequence[int],
    kind: Kind,
    score: float | None,
    *,
    who: str,
    why: str = "",
    seen: int | None = None,
) -> Conflict | None:
    """Record a decision on every response in the sitting that is identical to one of these answers.

    `seen` is the latest decision that the page knew of. A revision of a mark that the person has not seen is
    kept as an opinion, which displaces nothing.
    """
    if score is None and kind not in _NOTES:
        raise UserError("A mark needs a score. Give a number from 0 up.")
    answer_ids = list(dict.fromkeys(answer_ids))
    with writing() as db:
        as_seen, sitting = sitting, exams.afresh(db, sitting)
        rows = exams.responses(db, sitting)
        rows = rows[rows["answer_id"].isin(answer_ids)]
        if rows.empty or rows["answer_id"].nunique() < len(answer_ids):
            raise UserError("That answer is no longer in this sitting. Reload the page.")
        if score is not None:
            for item_id in rows["item_id"].unique():
                check_score(sitting.standard, item_id, score)
        conflict, uploaded_since = None, as_seen.revision != sitting.revision
        if seen is not None:
            since = [new for new in marks.decided_since(db, sitting, seen) if new.answer_id in answer_ids]
            # A key that is pressed twice can reach here twice, in two threads.
            repeated = {
                new.answer_id for new in since if (new.who, new.kind, new.score) == (who, kind, score)
            }
            if repeated == set(answer_ids):
                return None
            if (since or uploaded_since) and score is not None and kind != Kind.SECOND:
                conflict = _conflict(db, sitting, answer_ids, score, seen, uploaded_since)
        if conflict and kind in marks.REVISIONS:
            kind = Kind.MARK
        marks.add_decisions(db, sitting, answer_ids, kind, score, who=who, why=why.strip())
        if kind != Kind.COMMENT:
            claims.hold(db, sitting, who, ())
    return conflict


def check_score(standard: Standard, item_id: str, score: float) -> None:
    if not (math.isfinite(score) and score >= 0):
        raise UserError(f"{score:g} cannot be a score. Give a number from 0 up.")
    if score > (full := standard.full_marks.get(item_id, math.inf)):
        raise UserError(
            f"{score:g} is above the full marks of item {item_id}, which are {full:g}. "
            "Give less, or raise them on the Results page."
        )


@needs(Role.MARKER)
def score_choices(sitting: Sitting, item_id: str) -> list[float]:
    """The scores that this item has had, and each whole one up to its full marks."""
    with reading() as db:
        levels = marks.score_levels(db, sitting.exam_id)
    full = float(sitting.standard.items([item_id], levels)["full_marks"].iloc[0])
    whole = range(int(full) + 1) if full <= _MOST_KEYS else [0]
    return sorted({*map(float, whole), full, *levels.get(item_id, ())})


@needs(Role.MARKER)
def last_step(sitting: Sitting, who: str) -> UndoStep | None:
    """What Undo would take back. An appeal is changed only by another."""
    with reading() as db:
        made = _undoable(db, sitting, who)
    if made.empty:
        return None
    last = made[made["batch"] == made["batch"].iloc[-1]]
    batch, kind = last[["batch", "kind"]].iloc[0]
    return UndoStep(int(batch), Kind(kind), marks.score_of(last), last["answer_id"].tolist())


@needs(Role.MARKER)
def undo(sitting: Sitting, step: UndoStep, who: str) -> None:
    """Undoing a step twice, as from two tabs, undoes it once."""
    with writing() as db:
        made = _undoable(db, sitting, who)
        if len(batch := made[made["batch"] == step.batch]):
            marks.undo(db, sitting, batch, who=who, why=f"Took back: {step.kind}")


def by(made: pd.DataFrame, who: str) -> pd.Series:
    """Which decisions are this person's. Another letter case does not make a second marker."""
    return made["who"].str.casefold() == who.casefold()


def _conflict(
    db: Connection, sitting: Sitting, answer_ids: Sequence[int], score: float, seen: int, uploaded_since: bool
) -> Conflict | None:
    rows = marks.marked_responses(db, sitting).dropna(subset="mark")
    rows = rows[rows["answer_id"].isin(answer_ids) & (rows["mark"] != score) & (rows["kind"] != Kind.APPEAL)]
    unseen = rows[(rows["decision_id"] > seen) | (rows["decision_id"].isna() & uploaded_since)]
    if unseen.empty:
        return None
    return Conflict(unseen["who"].fillna("An uploaded file").iloc[0], float(unseen["mark"].iloc[0]))


def _undoable(db: Connection, sitting: Sitting, who: str) -> pd.DataFrame:
    made = marks.decisions(db, sitting)
    return made[by(made, who) & (made["kind"] != Kind.APPEAL)]
