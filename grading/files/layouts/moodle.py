"""Moodle's responses report. It holds no scores: those are in the grades report."""

import re
from collections.abc import Sequence

from grading.files.layouts.protocol import ColumnPlan, Slot
from grading.files.tables.cells import Table
from grading.files.tables.headers import numbered, simplify

NAME = "moodle"
TITLE = "Moodle's responses report"

# A leading apostrophe is how Moodle can keep a spreadsheet from taking the dash for a formula.
DASHES = ("-", "'-")
_IDENTITIES = {"ID number": "id number", "Email address": "email address, email", "Username": "username"}


def recognises(header: Sequence[str]) -> bool:
    return is_report(header) and any(re.fullmatch(r"response\d+", simplify(cell)) for cell in header)


def plan(table: Table) -> ColumnPlan:
    questions = numbered(table.columns, "question")
    # With random questions a column is only a slot, so where the text is given, it names the item.
    slots = [
        Slot(column, item="" if n in questions else f"Q{n}", question_column=questions.get(n), number=n)
        for n, column in numbered(table.columns, "response").items()
    ]
    return report_plan(table, slots)


def is_report(header: Sequence[str]) -> bool:
    """Whether the header has the first columns that both of Moodle's reports share."""
    names = set(map(simplify, header))
    signs = [{"state", "status"}, {"startedon", "started"}, {"completed"}, {"timetaken", "duration"}]
    return sum(bool(names & sign) for sign in signs) >= 3


def report_plan(table: Table, slots: Sequence[Slot]) -> ColumnPlan:
    found = {
        column: own for own, spellings in _IDENTITIES.items() if (column := table.first_named(spellings))
    }
    state, started = table.first_named("state, status"), table.first_named("started on, started")
    cells = table.cells
    attempts = cells[cells[started].str.strip() != ""] if started else cells
    complete = [column for column in found if attempts[column].str.strip().ne("").all()]
    unfinished = []
    if state:
        is_open = attempts[state].str.contains("progress|never|overdue|abandoned", case=False)
        unfinished = attempts.index[is_open].tolist()
    return ColumnPlan(
        slots,
        identities=list(found),
        time=table.first_named("completed"),
        names=table.named("first name, surname, last name"),
        started=started,
        unfinished_rows=unfinished,
        gradebook={column: found[column] for column in complete[:1] or found},
        renamed=found,
        unused=[*numbered(table.columns, "rightanswer").values(), *table.named("grade")],
        blanks=DASHES,
    )
