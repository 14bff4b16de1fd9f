"""Keeping what staff have set for an item with that item, when it gets another name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from grading.store import exams, scheme_drafts, standard_drafts
from grading.store.exams import Sitting
from grading.values.settings import LexiconEntry
from grading.workflow.exams import reused_lexicon


def follow_in_sitting(db: Connection, sitting: Sitting, names: Mapping[str, str]) -> None:
    """Move each item's weight, full marks, treatment and judges' estimates. `names` maps old names to new."""
    settings: dict[str, Any] = {
        field: {names.get(item, item): value for item, value in getattr(sitting.standard, field).items()}
        for field in ("weights", "full_marks", "treatments")
    }
    exams.save_standard(db, sitting.id, replace(sitting.standard, **settings))
    standard_drafts.rename_items(db, sitting.id, dict(names))


def follow_in_exam(db: Connection, exam_id: int, names: Mapping[str, str]) -> None:
    """Move each item's entries in the lexicon, and everyone's unsaved changes to its scheme."""
    entries = exams.lexicon(db, exam_id) or ()
    if moving := _renamed(db, exam_id, entries, names):
        exams.replace_lexicon(db, exam_id, [moving.get(each, each) for each in entries])
    scheme_drafts.follow_items(db, exam_id, names)


def copy_lexicon_entries(db: Connection, exam_id: int, names: Mapping[str, str]) -> None:
    """This is for an item that stays under its old name too."""
    entries = exams.lexicon(db, exam_id) or ()
    if copies := _renamed(db, exam_id, entries, names):
        exams.replace_lexicon(db, exam_id, [*entries, *copies.values()])


def _renamed(
    db: Connection, exam_id: int, entries: Sequence[LexiconEntry], names: Mapping[str, str]
) -> dict[LexiconEntry, LexiconEntry]:
    """Those of the exam's `entries` that staff wrote for these items, each with its renamed form.

    A marker's synonym stays behind: the history knows it by the old name, so no undo would find it under the new.
    """
    # Asking who wrote each entry reads the whole history, and most items have none.
    if not any(each.item_id in names for each in entries):
        return {}
    written = reused_lexicon.written_by_staff(db, exam_id)
    return {each: each._replace(item_id=names[each.item_id]) for each in written if each.item_id in names}
