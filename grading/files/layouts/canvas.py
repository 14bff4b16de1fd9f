"""Canvas Classic's student analysis. Headers repeat, so a question's score is found by position."""

import re
from collections.abc import Sequence

from grading.common.errors import UserError
from grading.files.layouts.protocol import ColumnPlan, Slot
from grading.files.tables.cells import Table
from grading.files.tables.headers import simplify

NAME = "canvas"
TITLE = "Canvas's student analysis"

_QUESTION = re.compile(r"\s*(\d+)\s*:(.*)", re.DOTALL)
_POINTS = re.compile(r"\s*(\d+([.,]\d*)?)?\s*")


def recognises(header: Sequence[str]) -> bool:
    signs = {"id", "sisid", "section", "sectionid", "submitted", "ncorrect", "nincorrect"}
    return len(signs.intersection(map(simplify, header))) >= 3 and any(map(_QUESTION.match, header))


def plan(table: Table) -> ColumnPlan:
    names, headings = table.columns, list(table.headings.values())
    questions = {at: found for at, heading in enumerate(headings) if (found := _QUESTION.match(heading))}
    points = {at for at, heading in enumerate(headings) if _POINTS.fullmatch(heading)}
    side = -1 if all(at - 1 in points for at in questions) and max(questions) + 1 not in points else 1
    if lacking := [at for at in questions if at + side not in points]:
        raise UserError(
            f"{table.where(table.header_row, names[lacking[0]])}: the column of points that Canvas puts after "
            "each question is missing. Download the student analysis afresh."
        )
    return ColumnPlan(
        [Slot(names[at], names[at + side], found[1], found[2].strip()) for at, found in questions.items()],
        identities=table.named("sis_id, id, name"),
        time=table.first_named("submitted"),
        gradebook={column: own for own in ("id", "sis_id", "section") if (column := table.first_named(own))},
        unused=table.named("n correct, n incorrect, score"),
        newest_first=True,
        empty_is_absent=True,
    )
