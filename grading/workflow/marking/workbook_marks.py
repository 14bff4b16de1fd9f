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
from grading.workflow.marking import decisions, workbooks
from grading.workflow.marking.workbooks import RowStatus, WorkbookReview


class OnConflict(Enum):
    ADJUDICATE = "Send them to adjudication"
    KEEP = "Keep the marks that are here"


@dataclass(frozen=True)
class StoredWorkbook:
    """What one person's workbook added, and is still in force."""

    who: str
    file_name: str
    marks: int
    """How many answers it scored. A correction adds none."""
    comments: int
    """How many comments came without a mark."""
    last_decision_id: int


@open_to_all
def to_add(shown: WorkbookReview, on_conflict: OnConflict) -> pd.DataFrame:
    """What `store` would add: answer_id, kind, score and comment."""
    rows, kinds = shown.rows, {RowStatus.NEW: Kind.MARK, RowStatus.CORRECTION: Kind.OVERRULE}
    if on_conflict == OnConflict.ADJUDICATE:
        # A mark displaces no other, so it waits beside the colleague's.
        kinds[RowStatus.CONFLICT] = Kind.MARK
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
    on_conflict: OnConflict = OnConflict.ADJUDICATE,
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
        _refuse_if_changed(shown, workbooks.review_within(db, sitting, returned, who))
        adding, batch = to_add(shown, on_conflict), None
        for _, alike in adding.groupby(["kind", "score", "comment"], dropna=False):
            kind, answer_ids = Kind(alike["kind"].iloc[0]), alike["answer_id"].tolist()
            why = workbooks.note(returned, alike["comment"].iloc[0], who)
            score = marks.score_of(alike)
            batch = marks.add_decisions(db, sitting, answer_ids, kind, score, who=who, why=why, batch=batch)


def _refuse_if_changed(shown: WorkbookReview, now: WorkbookReview) -> None:
    if len(changed := shown.rows.compare(now.rows).index):
        raise UserError(
            f"{shown.file_name}: the preview of {name_rows(shown.rows.loc[changed, 'row'])} changed while you were "
            "reading, so nothing was stored. Check the rows again."
        )


@open_to_all
def stored(made: pd.DataFrame) -> list[StoredWorkbook]:
    """The workbooks behind a sitting's decisions, newest first."""
    return [
        StoredWorkbook(
            str(who),
            str(name),
            marks=added.dropna(subset="score")["answer_id"].nunique(),
            comments=int(added["score"].isna().sum()),
            last_decision_id=int(added["decision_id"].max()),
        )
        for (who, name), added in decisions.from_workbooks(made)[::-1].groupby(["who", "file"], sort=False)
    ]


@needs(Role.MARKER)
def take_back(sitting: Sitting, workbook: StoredWorkbook, *, who: str) -> None:
    """Undo every upload of a workbook, whatever has been decided since."""
    if workbook.who != who and not rights.administers(sitting.exam_id):
        raise UserError("Those marks are someone else's. Ask an administrator to take them back.")
    with writing() as db:
        made = marks.decisions(db, sitting)
        if workbook not in stored(made):
            raise UserError(
                "That workbook's marks changed while you were reading, so none was taken back. Look again."
            )
        made = decisions.from_workbooks(made)
        made = made[(made["who"] == workbook.who) & (made["file"] == workbook.file_name)]
        why = f"Took back: the workbook {workbook.file_name}, by {workbook.who}"
        marks.undo(db, sitting, made, who=who, why=why)
