"""Reading an exam's scheme to edit it, and saving it with its lines of history."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.scheme.editable import EditableItem, Row, checked, stored_rows
from grading.store import exams, history, marks, schemes
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.workflow.access import people
from grading.workflow.exams import uploaded_scores
from grading.workflow.marking import possible_scores
from grading.workflow.results import scores

Items = Mapping[str, EditableItem]
"""Items by their id, in the exam's order."""

CHANGES_TO_A_SCHEME = [Action.KEY, Action.STANDARD]
_FIELD_NAMES = {
    "question": "Question",
    "max_score": "Full marks",
    "topic": "Topics",
    "extra_entries": "Rule for extra entries",
}


def saved_items(db: Connection, exam_id: int) -> Items:
    """Earlier versions kept full marks in each sitting's standard. If the sittings agree, they are the item's."""
    sittings, items = exams.sittings(db, exam_id), dict(marks.scheme(db, exam_id))
    for item_id, item in items.items():
        if len(held := set(_full_marks_by_sitting(sittings, item_id).values())) == 1:
            items[item_id] = replace(item, max_score=held.pop())
    return items


def _full_marks_by_sitting(sittings: list[Sitting], item_id: str) -> dict[str, float]:
    return {s.name: s.standard.full_marks[item_id] for s in sittings if item_id in s.standard.full_marks}


def checked_changes(db: Connection, exam_id: int, changed: Items) -> Items:
    """The changed items as they would be stored. A fault in any of them is refused."""
    saved, limits = saved_items(db, exam_id), possible_scores.limits(db, exam_id)
    given = marks.given_scores(db, exam_id)
    items = {item_id: checked(item) for item_id, item in changed.items()}
    for item_id, item in items.items():
        if item.full_marks is not None:
            _check_not_below(item_id, item.full_marks, max(given.get(item_id, [0])))
        if item.max_score is None and saved.get(item_id, item).max_score is None:
            if not item.points:
                uploaded_scores.check(limits, stored_rows([item]), "In the scheme")
            elif _full_marks_by_sitting(list(limits.sittings), item_id):
                raise UserError(
                    f"Item {item_id} has points, and its full marks differ by sitting. Type one value."
                )
    return items


def save_items(db: Connection, exam_id: int, changed: Items, *, why: str = "") -> None:
    """An item that is left with no wording and has no response leaves the exam."""
    saved, items = saved_items(db, exam_id), checked_changes(db, exam_id, changed)
    limits, who = possible_scores.limits(db, exam_id), people.marker_name()
    schemes.replace(db, exam_id, stored_rows({**saved, **items}.values()))
    for item_id, item in items.items():
        schemes.set_item(db, exam_id, item_id, **{field: getattr(item, field) for field in _FIELD_NAMES})
        before = saved.get(item_id, EditableItem(item_id))
        if item.max_score != before.max_score:
            _take_from_standards(db, exam_id, item_id)
        for facts in _history_of(before, item):
            history.add(db, exam_id, who, Action.KEY, item_id=item_id, why=why.strip(), **facts)
    exams.drop_unused(db, exam_id)
    now = possible_scores.limits(db, exam_id)
    stated = [item_id for item_id, item in items.items() if item.max_score is not None]
    if lowered := [item_id for item_id in stated if now.full_marks(item_id) < limits.full_marks(item_id)]:
        for sitting in now.sittings:
            highest = scores.within(db, sitting).rows.groupby("item_id")["score"].max()
            for item_id in lowered:
                _check_not_below(item_id, now.full_marks(item_id), highest.get(item_id, 0))


def _check_not_below(item_id: str, full: float, highest: float) -> None:
    if full < highest:
        raise UserError(
            f"Item {item_id} has been given a score of {highest:g}, so its full marks cannot be {full:g}. "
            f"Set them to {highest:g} or more, or first lower that score."
        )


def _take_from_standards(db: Connection, exam_id: int, item_id: str) -> None:
    for sitting in exams.sittings(db, exam_id):
        others = {item: full for item, full in sitting.standard.full_marks.items() if item != item_id}
        exams.save_standard(db, sitting.id, replace(sitting.standard, full_marks=others))


def _history_of(before: EditableItem, after: EditableItem) -> list[dict[str, object]]:
    lines: list[dict[str, object]] = [
        {"detail": f"{name}: {_shown(getattr(before, field))} to {_shown(getattr(after, field))}"}
        for field, name in _FIELD_NAMES.items()
        if getattr(before, field) != getattr(after, field)
    ]
    old, new = Counter(before.rows), Counter(after.rows)
    for deed, rows in [("Removed", old - new), ("Added", new - old)]:
        lines += [
            {"detail": deed + _about(row), "response": row.response, "score": row.score} for row in rows
        ]
    return lines


def _about(row: Row) -> str:
    said = [
        f"{name} {quote(text)}"
        for name in ("point", "tolerance", "feedback", "note")
        if (text := getattr(row, name))
    ]
    said += ["dangerous"] * row.critical
    return f" ({', '.join(said)})" if said else ""


def _shown(value: float | str | None) -> str:
    return "none" if value in (None, "") else f'"{value}"' if isinstance(value, str) else f"{value:g}"
