"""A Google Forms quiz."""

import re
from collections.abc import Sequence

from grading.files.cells import Table
from grading.files.choices import Choices
from grading.files.columns import Columns
from grading.files.headers import simplify
from grading.files.layouts.forms import form_plan
from grading.files.layouts.protocol import Plan

NAME = "google-forms"
TITLE = "Google Forms"

_BESIDE = re.compile(r"(?P<question>.*?) ?\[ ?(?:(?P<score>score)|feedback) ?\]", re.IGNORECASE)


def recognises(header: Sequence[str]) -> bool:
    names = set(map(simplify, header))
    scored = any(_BESIDE.fullmatch(" ".join(cell.split())) for cell in header)
    return scored and bool(names & {"timestamp", "totalscore"})


def plan(table: Table, columns: Columns | None, choices: Choices) -> Plan:
    return form_plan(
        table,
        _BESIDE,
        accounts=table.named("username, email address"),
        time=table.first_named("timestamp"),
        unused=table.named("total score"),
    )
