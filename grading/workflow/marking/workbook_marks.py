"""Storing the marks of a workbook as a person's decisions, and taking them back."""

from dataclasses import dataclass
from enum import Enum

import pandas as pd

from grading.common.errors import UserError
from grading.common.quoting import name_rows
from grading.files.reading.marked_workbook import MarkedWorkbook
from grading.store import marks
from grading.store.database.transactions import writing
from grading.store.exams import Sitting
from grading.store.marks import Kind
from grading.workflow.access import rights
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.marking import workbooks
from grading.workflow.marking.workbooks import RowStatus, WorkbookReview


class OnConflict(Enum):
    KEEP = "Keep the marks that are here"
    ADJUDICATE = "Send them to adjudication"
    REPLACE = "Use the workbook's marks"


_KINDS = {OnConflict.ADJUDICATE: Kind.SECOND, OnConflict.REPLACE: Kind.OVERRULE}


@dataclass(frozen=True)
class StoredWorkbook:
    """What one person's workbook added, and is still in force."""

    who: str
    file_name: str
    marks: int
    comments: int
    """How many comments came without a mark."""


@open_to_all
def decisions(shown: WorkbookReview, on_conflict: OnConflict) -> pd.DataFrame:
    """What `store` would add: answer_id, kind, score and comment."""
    rows = shown.rows
    kinds = {RowStatus.NEW: Kind.MARK, RowStatus.CONFLICT: _KINDS.get(on_conflict)}
    scored = rows.assign(kind=rows["outcome"].map(kinds)).dropna(subset="kind")
    comments = rows[rows["new_comment"] & ~rows.index.isin(scored.index)]
    both = pd.concat([scored, comments.assign(kind=Kind.COMMENT, score=float("nan"))])
    return both[["answer_id", "kind", "score", "comment"]].astype({"answer_id": int})


@needs(Role.MARKER)
def store(
    sitting: Sitting,
    returned: MarkedWorkbook,
    shown: WorkbookReview,
    *,
    who: str,
    on_conflict: OnConflict = OnConflict.KEEP,
    without_problems: bool = False,
) -> None:
    """Store exactly what the person was `shown`, or nothing."""
    if not (who := " ".join(who.split())):
        raise UserError("The marks need a name. Type that of whoever gave them.")
    if len(problems := shown.having(RowStatus.PROBLEM)) and not without_problems:
        raise UserError(
            f"{returned.name}: {name_rows(problems['row'])} cannot be used. Mend or leave them out."
        )
    with writing() as db:
        if not workbooks.review_within(db, sitting, returned).rows.equals(shown.rows):
            raise UserError(
                "Marks changed while you were reading, so nothing was stored. Check the rows again."
            )
        adding = decisions(shown, on_conflict)
        for _, alike in adding.groupby(["kind", "score", "comment"], dropna=False):
            kind, answer_ids = Kind(alike["kind"].iloc[0]), alike["answer_id"].tolist()
            why = workbooks.note(returned.name, alike["comment"].iloc[0])
            marks.add_decisions(db, sitting, answer_ids, kind, marks.score_of(alike), who=who, why=why)


@open_to_all
def stored(made: pd.DataFrame) -> list[StoredWorkbook]:
    """The workbooks behind a sitting's decisions, newest first."""
    found = workbooks.from_workbooks(made)[::-1].groupby(["who", "file"], sort=False)["score"]
    return [
        StoredWorkbook(str(who), str(name), int(given.count()), int(given.isna().sum()))
        for (who, name), given in found
    ]


@needs(Role.MARKER)
def take_back(sitting: Sitting, workbook: StoredWorkbook, *, who: str) -> None:
    """Undo a whole workbook at once, where Undo on a card takes one score's worth at a time."""
    if workbook.who != who and not rights.administers(sitting.exam_id):
        raise UserError("Those marks are someone else's. Ask an administrator to take them back.")
    with writing() as db:
        made = workbooks.from_workbooks(marks.decisions(db, sitting))
        made = made[(made["who"] == workbook.who) & (made["file"] == workbook.file_name)]
        for _, batch in made.groupby("batch"):
            why = f"Took back: {batch['kind'].iloc[0]} by {workbook.who} in {workbook.file_name}"
            marks.undo(db, sitting, batch, who=who, why=why)
