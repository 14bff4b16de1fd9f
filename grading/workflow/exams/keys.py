"""An exam's answer key: accepted answers, rejected ones, and those worth partial credit."""

import pandas as pd
from sqlalchemy import Connection

from grading.errors import UserError
from grading.evaluation.totals import Scheme
from grading.store import exams, history, marks
from grading.store.database import reading, writing
from grading.store.exams import Exam
from grading.store.history import Action
from grading.text import normalise
from grading.workflow import deciding, people
from grading.workflow.rights import Role, needs


@needs(Role.MARKER)
def key(exam: Exam) -> pd.DataFrame:
    """item_id, response and score."""
    with reading() as db:
        return exams.key(db, exam.id)


@needs(Role.ADMINISTRATOR)
def full_marks(exam: Exam, item_id: str) -> float:
    """What an accepted answer is worth, by the newest sitting's scheme."""
    with reading() as db:
        items = _scheme(db, exam).items([item_id], marks.score_levels(db, exam.id))
    return float(items["full_marks"].iloc[0])


@needs(Role.ADMINISTRATOR)
def replace_key(exam: Exam, entries: pd.DataFrame) -> None:
    with writing() as db:
        _store(db, exam, entries)


@needs(Role.ADMINISTRATOR)
def set_entry(exam: Exam, item_id: str, response: str, score: float | None) -> None:
    """Add an answer, or give it another score. None takes it out of the key."""
    if not normalise(response):
        raise UserError("The answer is empty. Type the answer that the key should hold.")
    with writing() as db:
        entries = exams.key(db, exam.id)
        same = (entries["item_id"] == item_id) & (entries["response"].map(normalise) == normalise(response))
        kept = entries[~same]
        if score is not None:
            deciding.check_against(_scheme(db, exam), item_id, score)
            entry = {"item_id": item_id, "response": response.strip(), "score": float(score)}
            place = same.idxmax() if same.any() else len(entries)
            kept = pd.concat([kept, pd.DataFrame(entry, [place])]).sort_index()
        _store(db, exam, kept.assign(question=""))


def _scheme(db: Connection, exam: Exam) -> Scheme:
    held = exams.sittings(db, exam.id)
    return held[-1].scheme if held else Scheme()


def _store(db: Connection, exam: Exam, entries: pd.DataFrame) -> None:
    before, who = exams.key(db, exam.id), people.marker_name()
    exams.replace_key(db, exam.id, entries)
    compared = before.merge(exams.key(db, exam.id), how="outer", indicator="side")
    for side, detail in [("left_only", "Removed"), ("right_only", "Added")]:
        for entry in compared.loc[compared["side"] == side, list(before)].to_dict("records"):
            history.add(db, exam.id, who, Action.KEY, detail=detail, **entry)
