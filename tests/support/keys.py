"""Reading and setting an exam's key in one step, where the Scheme page would go through a draft."""

from dataclasses import replace

import pandas as pd

from grading.scheme.editable import EditableItem, Row
from grading.store import exams
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam
from grading.store.history import Action
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import versions
from grading.workflow.marking import possible_scores
from grading.workflow.schemes import drafts, editing


@needs(Role.MARKER)
def key(exam: Exam) -> pd.DataFrame:
    """The answer key, as rows of item_id, response and score."""
    with reading() as db:
        return exams.key(db, exam.id)


@needs(Role.ADMINISTRATOR)
def replace_key(exam: Exam, entries: pd.DataFrame, *, seen: int | None = None) -> None:
    """Save these rows as the scheme at once, with no draft."""
    with writing() as db:
        exams.check_is_here(db, exam)
        versions.refuse_if_changed(db, exam.id, seen, [Action.KEY])
        rows = exams.with_stored_names(db, exam.id, entries)
        editing.save_items(db, exam.id, drafts.from_rows(editing.saved_items(db, exam.id), rows))


@needs(Role.ADMINISTRATOR)
def set_entry(
    exam: Exam, item_id: str, response: str, score: float | None, *, seen: int | None = None
) -> None:
    """Add a whole answer or give it another score, with no draft. None takes it out of the key."""
    with writing() as db:
        exams.check_is_here(db, exam)
        versions.refuse_if_changed(db, exam.id, seen, editing.CHANGES_TO_A_SCHEME)
        entry = Row(response.strip(), float(score or 0))
        item = editing.saved_items(db, exam.id).get(item_id, EditableItem(item_id)).with_wording(entry)
        if score is None:
            item = replace(item, rows=tuple(row for row in item.rows if row.text != entry.text))
        else:
            possible_scores.limits(db, exam.id).check(item_id, score)
        editing.save_items(db, exam.id, {item_id: item})
