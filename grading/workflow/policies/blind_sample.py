"""Drawing examinees at random to be marked blind, so that an exam marked at the desk can test a model."""

import random
from dataclasses import dataclass

import pandas as pd

from grading.common.cache import derived
from grading.common.errors import UserError
from grading.reports.figures import counted
from grading.store import drawn_examinees, exams, history, marks
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam, Sitting
from grading.store.history import Action
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import versions
from grading.workflow.models import fair_marks
from grading.workflow.models.fair_marks import SittingMarks

_USUAL_RESPONSES = 300
"""Half of so many, sealed, is the fewest that can support the usual guarantee."""


@dataclass(frozen=True)
class SampleProgress:
    sitting: Sitting
    examinees: int
    drawn: int
    waiting: int
    """How many distinct answers of the drawn examinees a person has yet to mark."""
    room: int
    """How many more examinees can be drawn. Half of the sitting is always left to learn from."""
    usual: int
    """How many to offer to draw."""
    answers_each: float
    """The most cards that one more examinee adds, on average. Identical answers make it fewer."""


@needs(Role.ADMINISTRATOR)
def progress(exam: Exam) -> SampleProgress | None:
    """The sample that waits for marks, else that of the newest sitting which came with unmarked responses."""
    with reading() as db:
        found = [(each, fair_marks.of_sitting(db, each)) for each in reversed(exams.sittings(db, exam.id))]
    at_desk = [_progress(marked, each) for each, marked in found if marked.rows["uploaded_mark"].isna().any()]
    return max(at_desk, key=lambda each: each.waiting > 0, default=None)


@needs(Role.ADMINISTRATOR)
def draw(sitting: Sitting, count: int, *, seen: int | None = None) -> None:
    """Add examinees to the sample. Nobody is ever taken out, since drawing until it looks good proves nothing."""
    with writing() as db:
        versions.refuse_if_changed(db, sitting.exam_id, seen, [Action.SAMPLE], sitting_id=sitting.id)
        marked = fair_marks.of_sitting(db, sitting)
        before = _progress(marked, sitting)
        if not 1 <= count <= before.room:
            remedy = f"Draw from 1 to {before.room:,}." if before.room else "No more can be drawn."
            raise UserError(f"Half of a sitting's examinees must be left for a model to learn from. {remedy}")
        ids = marked.rows.groupby("examinee_id")["response_id"].agg(list).drop(marked.drawn["examinee_id"])
        chosen = [each for own in random.sample(ids.tolist(), count) for each in own]
        detail = (
            f"{count:,} of {counted(before.examinees, 'examinee')}, to be marked blind and to test models"
        )
        line = history.add_for(db, sitting, people.marker_name(), Action.SAMPLE, detail=detail)
        drawn_examinees.add(db, chosen, as_of=line, last_decision_id=marks.latest_id(db))


def waiting(sitting: Sitting) -> list[int]:
    """The ids of the answers that the sample still lacks, item by item, as is quickest to mark."""
    with reading() as db:
        if drawn_examinees.drawn(db, sitting.id).empty:
            return []
        return _waiting(fair_marks.of_sitting(db, sitting)).tolist()


def _waiting(marked: SittingMarks) -> pd.Series:
    lacking = marked.drawn.merge(marked.rows[marked.rows["lacks_mark"]])
    items = marked.rows[["item_id"]].drop_duplicates()
    return items.merge(lacking)["answer_id"].drop_duplicates()


@derived
def _progress(marked: SittingMarks, sitting: Sitting) -> SampleProgress:
    rows, drawn, waits = marked.rows, len(marked.drawn), _waiting(marked)
    examinees = rows["examinee_id"].nunique()
    room = max(0, examinees // 2 - drawn)
    usual = min(room, max(2, min(examinees // 3, round(_USUAL_RESPONSES * examinees / len(rows)))))
    further = (rows["lacks_mark"] & ~rows["answer_id"].isin(waits)).sum()
    return SampleProgress(
        sitting, examinees, drawn, len(waits), room, usual, further / max(1, examinees - drawn)
    )
