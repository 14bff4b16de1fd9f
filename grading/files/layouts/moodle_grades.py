"""Moodle's grades report. It holds no responses, and is joined to the responses report."""

import re
from collections.abc import Sequence

from grading.files.layouts import moodle
from grading.files.layouts.protocol import ColumnPlan, Slot
from grading.files.tables.cells import Table
from grading.files.tables.headers import numbered

NAME = "moodle-grades"
TITLE = "Moodle's grades report"

_GRADE = re.compile(r"q\W*\d+\s*/\s*\d", re.IGNORECASE)


def recognises(header: Sequence[str]) -> bool:
    return moodle.is_report(header) and any(_GRADE.match(cell.strip()) for cell in header)


def plan(table: Table) -> ColumnPlan:
    grades = numbered(table.columns, "q")
    return moodle.report_plan(table, [Slot(None, column, f"Q{n}", number=n) for n, column in grades.items()])
