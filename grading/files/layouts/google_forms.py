"""A Google Forms quiz."""

import re
from collections.abc import Sequence

from grading.files.layouts.forms import form_plan
from grading.files.layouts.protocol import ColumnPlan
from grading.files.tables.cells import Table
from grading.files.tables.headers import simplify

NAME = "google-forms"
TITLE = "Google Forms"

_BESIDE = re.compile(r"(?P<question>.*?) ?\[ ?(?:(?P<score>score)|feedback) ?\]", re.IGNORECASE)


def recognises(header: Sequence[str]) -> bool:
    names = set(map(simplify, header))
    scored = any(_BESIDE.fullmatch(" ".join(cell.split())) for cell in header)
    return scored and bool(names & {"timestamp", "totalscore"})


def plan(table: Table) -> ColumnPlan:
    return form_plan(
        table,
        _BESIDE,
        accounts=table.named("username, email address"),
        time=table.first_named("timestamp"),
        unused=table.named("total score"),
    )
