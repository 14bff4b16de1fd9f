"""Recording a person's decision, and taking it back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import Cache
from grading.common.errors import UserError
from grading.policy.thresholds import MATCHED
from grading.reports.figures import counted
from grading.store import claims, exams, history, marks, schemes
from grading.store.database.transactions import reading, writing
from grading.store.exams import Sitting
from grading.store.marks import Kind
from grading.workflow.access import people, rights
from grading.workflow.access.rights import Role, needs
from grading.workflow.marking import blind_check, conflicts, possible_scores, synonyms
from grading.workflow.marking.conflicts import Conflict
from grading.workflow.results import scores
from grading.workflow.schemes import phrases

_CHOICES, _LAST_STEPS = Cache(64), Cache(64)
_MOST_KEYS = 9
_LONGEST_QUOTE = 45
_NOTES = (Kind.SKIP, Kind.FLAG, *marks.COMMENTS)
_WORKBOOK_NOTE = re.compile(r'(?s)(?P<comment>.*?) ?\(in the workbook "(?P<file>[^"]*)"\)')
_MADE_IN = {
    Kind.CHECK: "in the blind check",
    Kind.SECOND: "in second marking",
    Kind.ADJUDICATE: "in adjudication",
    Kind.AGREE: "on Audit",
    Kind.OVERRULE: "on Audit",
}


@dataclass(frozen=True)
class UndoStep:
    """What one Undo takes back: a decision on an answer or a group of them, or a whole workbook."""

    batch: int
    kind: Kind
    score: float | None
    answer_ids: list[int]
    response: str
    """The first of the answers, as typed."""
    responses: int
    workbook: str
    """The name of the file that the decisions came in; empty if they were made on a page."""
    conflict: Conflict | None
    """The colleague's mark that counts in place of this one, while the two await adjudication."""
    on_phrases: tuple[str, ...] = ()
    """What was said of each phrase, if the step was about phrases and not whole answers."""
    is_dangerous: bool = False

    @property
    def description(self) -> str:
        """The step in words, such as: 1 for "insulin" (2 responses), in the blind check."""
        if self.workbook:
            return f'the whole workbook "{self.workbook}" ({counted(len(self.answer_ids), "answer")})'
        if self.on_phrases[1:]:
            return f"a sheet of {len(self.on_phrases)} phrases"
        if self.on_phrases:
            return (
                self.on_phrases[0]
                if self.kind in marks.ON_PHRASES
                else f"a {self.kind}: {self.on_phrases[0]}"
            )
        given = f"a {self.kind}" if self.score is None else f"{self.score:g}"
        given += ", as dangerous," if self.is_dangerous else ""
        words = " ".join(self.response.split())
        start = words if len(words) <= _LONGEST_QUOTE else f"{words[: _LONGEST_QUOTE - 1].rstrip()}…"
        quoted = f'"{start}"' if words else "a blank"
        others = len(self.answer_ids) - 1
        group = f" and {counted(others, 'similar answer')}" if others else ""
        task = f", {_MADE_IN[self.kind]}" if self.kind in _MADE_IN else ""
        return f"{given} for {quoted}{group} ({counted(self.responses, 'response')}){task}"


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
    dangerous: bool = False,
) -> Conflict | None:
    """Record a decision on every response in the sitting that is identical to one of these answers.

    Only an adjudication replaces a colleague's mark: any other score that differs from it is kept as an opinion,
    and the conflict is returned. `seen` is the latest decision that the page knew of. If the answers have changed
    since then, a score is kept as an opinion where it can be, and the decision is otherwise refused.
    A `dangerous` answer scores 0, and joins the scheme as a critical one.
    """
    if score is None and kind not in _NOTES:
        raise UserError("A mark needs a score. Give a number from 0 up.")
    if dangerous and score != 0:
        raise UserError("A dangerous answer scores 0. Give it no other score.")
    answer_ids = list(dict.fromkeys(answer_ids))
    with writing() as db:
        as_seen, sitting = sitting, exams.afresh(db, sitting)
        rows = exams.responses(db, sitting)
        rows = rows[rows["answer_id"].isin(answer_ids)]
        if rows.empty or rows["answer_id"].nunique() < len(answer_ids):
            raise UserError("That answer is no longer in this sitting. Reload the page.")
        if kind in marks.COMMENTS and _repeats_last_comment(db, sitting, answer_ids, kind, who, why.strip()):
            return None
        conflict = None
        if score is not None:
            limits = possible_scores.limits(db, sitting.exam_id)
            for item_id in rows["item_id"].unique():
                limits.check(item_id, score)
            # A second marker is not told what the first gave.
            if kind not in (Kind.ADJUDICATE, Kind.SECOND):
                owns_uploads = rights.administers(sitting.exam_id) and as_seen.revision == sitting.revision
                given = dict.fromkeys(answer_ids, score)
                found = conflicts.with_colleagues(db, sitting, given, who, owns_uploads=owns_uploads)
                conflict = next(iter(found.values()), None)
        if seen is not None:
            changes = [new for new in marks.changes_since(db, sitting, seen) if new.answer_id in answer_ids]
            # A key that is pressed twice can reach here twice, in two threads.
            stored_as = (kind, Kind.MARK) if conflict else (kind,)
            repeats = [
                new for new in changes if (new.who, new.score) == (who, score) and new.kind in stored_as
            ]
            if {new.answer_id for new in repeats} == set(answer_ids):
                return conflict
            if change := conflicts.first_in_the_way(changes, kind, score, who, in_conflict=bool(conflict)):
                raise conflicts.refuse_unseen(change, who)
        if conflict and kind in marks.REVISIONS:
            kind = Kind.MARK
        machine = _machine_score(db, sitting, answer_ids) if kind in marks.REVISIONS else None
        batch = marks.add_decisions(
            db, sitting, answer_ids, kind, score, who=who, why=why.strip(), machine_score=machine
        )
        if dangerous:
            phrases.add_critical_within(db, sitting, batch, who)
        if kind not in marks.COMMENTS:
            claims.hold(db, sitting, people.card_holder(who), ())
    if kind in (Kind.CHECK, Kind.ADJUDICATE):
        blind_check.withdraw_if_failed(sitting)
    return conflict


@needs(Role.MARKER)
def score_choices(sitting: Sitting, item_id: str) -> list[float]:
    """The scores that this item has had, and the totals that its points can make.

    An item with no points has, in place of those totals, each whole score up to its full marks. So a half
    mark is offered only where the scheme or a marker has given one.
    """
    with reading() as db:
        moment = history.moment(db, sitting.exam_id)
        return _CHOICES.get((sitting.exam_id, item_id), lambda: _choices(db, sitting, item_id), as_of=moment)


def _choices(db: Connection, sitting: Sitting, item_id: str) -> list[float]:
    limits, rows = possible_scores.limits(db, sitting.exam_id), schemes.rows(db, sitting.exam_id)
    full, had = limits.full_marks(item_id), limits.levels.get(item_id, ())
    worth = rows[(rows["item_id"] == item_id) & (rows["point"] != "")].groupby("point")["score"].max()
    if len(worth):
        totals = {0.0}
        for score in worth:
            totals |= {min(round(total + score, 9), full) for total in totals}
        return sorted({*totals, *(score for score in had if score <= full)})
    whole = range(int(full) + 1) if full <= _MOST_KEYS else [0]
    return sorted({*map(float, whole), full, *had})


@needs(Role.MARKER)
def colleagues_scores(sitting: Sitting, answer_id: int, who: str) -> list[Conflict]:
    """The scores that this person cannot replace. One that differs from any of them goes to adjudication."""
    owns_uploads = rights.administers(sitting.exam_id)
    with reading() as db:
        held = conflicts.held_by_colleagues(db, sitting, [answer_id], who, owns_uploads=owns_uploads)
    return [other for _, other in held]


@needs(Role.MARKER)
def last_step(sitting: Sitting, who: str) -> UndoStep | None:
    """What Undo would take back. An appeal is changed only by another."""
    with reading() as db:
        sitting, moment = exams.afresh(db, sitting), history.moment(db, sitting.exam_id)
        return _LAST_STEPS.get((sitting.id, who), lambda: _last_step(db, sitting, who), as_of=moment)


def _last_step(db: Connection, sitting: Sitting, who: str) -> UndoStep | None:
    made = marks.decisions(db, sitting)
    if (own := _undoable(made, who)).empty:
        return None
    last = own[own["batch"] == own["batch"].iloc[-1]]
    rows, conflict = exams.responses(db, sitting), conflicts.standing_against(db, sitting, last, made)
    added = schemes.rows(db, sitting.exam_id)["decision_id"].isin(last["decision_id"])
    answer_ids = last["answer_id"].unique().tolist()
    return UndoStep(
        batch=int(last["batch"].iloc[0]),
        kind=Kind(last["kind"].iloc[0]),
        score=marks.score_of(last),
        answer_ids=answer_ids,
        response=rows.loc[rows["answer_id"] == answer_ids[0], "response"].iloc[0],
        responses=int(rows["answer_id"].isin(answer_ids).sum()),
        workbook=next(iter(from_workbooks(last.head(1))["file"]), ""),
        conflict=conflict,
        on_phrases=tuple(last.loc[last["phrase"].notna(), "why"]),
        is_dangerous=bool(added.any() and last["score"].notna().all()),
    )


@needs(Role.MARKER)
def undo(sitting: Sitting, step: UndoStep, who: str) -> None:
    """Undoing a step twice, as from two tabs, undoes it once."""
    with writing() as db:
        made = _undoable(marks.decisions(db, sitting), who)
        if len(batch := made[made["batch"] == step.batch]):
            what = f"the workbook {step.workbook}" if step.workbook else step.kind
            marks.undo(db, sitting, batch, who=who, why=f"Took back: {what}")
            phrases.take_back_within(db, sitting, batch["decision_id"].tolist(), who)
            if not step.workbook and not step.on_phrases:
                synonyms.withdraw_within(db, sitting, int(batch["answer_id"].iloc[0]), who)


def workbook_note(file_name: str, comment: str) -> str:
    """A decision's reason, from which `from_workbooks` can tell where it came from."""
    name = file_name.replace('"', "'")
    return f'{comment} (in the workbook "{name}")'.lstrip()


def from_workbooks(made: pd.DataFrame) -> pd.DataFrame:
    """Those of a sitting's decisions that came in a workbook, with its `file` and their `comment`."""
    found = made["why"].map(_WORKBOOK_NOTE.fullmatch).dropna()
    parts = {part: [match[part] for match in found] for part in ("file", "comment")}
    return made.loc[found.index].assign(**parts)


def _machine_score(db: Connection, sitting: Sitting, answer_ids: Sequence[int]) -> float | None:
    rows = scores.within(db, sitting).rows
    return marks.score_of(rows[rows["answer_id"].isin(answer_ids) & (rows["status"] == MATCHED)])


def _undoable(made: pd.DataFrame, who: str) -> pd.DataFrame:
    return made[conflicts.by(made, who) & made["response_id"].isna()]


def _repeats_last_comment(
    db: Connection, sitting: Sitting, answer_ids: Sequence[int], kind: Kind, who: str, why: str
) -> bool:
    """A box can send its text twice, on Enter and again when a redraw takes it away."""
    made = marks.decisions(db, sitting)
    last = made[made["answer_id"].isin(answer_ids) & (made["who"] == who)].tail(1)
    return bool(((last["kind"] == kind) & (last["why"] == why)).any())
