"""A Microsoft Forms quiz."""

import re
from collections.abc import Sequence
from dataclasses import replace

from grading.files.layouts.forms import form_plan
from grading.files.layouts.protocol import ColumnPlan
from grading.files.tables.cells import Table
from grading.files.tables.headers import simplify

NAME = "microsoft-forms"
TITLE = "Microsoft Forms"

_BESIDE = re.compile(r"(?:(?P<score>points)|feedback) ?[-–] ?(?P<question>.*)", re.IGNORECASE)
_UNUSED = "id, start time, total points, quiz feedback, last modified time, grade posted time"


def recognises(header: Sequence[str]) -> bool:
    names = set(map(simplify, header))
    signs = {"starttime", "completiontime", "totalpoints", "quizfeedback"}
    return len(names & signs) > 1 and not names & {"response", "answer"}


def plan(table: Table) -> ColumnPlan:
    found = form_plan(
        table,
        _BESIDE,
        accounts=table.named("email, name"),
        time=table.first_named("completion time"),
        unused=table.named(_UNUSED),
    )
    return replace(found, row_counter=table.first_named("id"))
