"""The plain long layout: one row for each response."""

from collections.abc import Sequence

from grading.files.layouts.protocol import ColumnPlan, Slot
from grading.files.reading.choices import DEFAULT_CHOICES, Choices
from grading.files.reading.columns import Columns, check_columns, guess_columns
from grading.files.reading.response_warnings import check_headers
from grading.files.tables.cells import Table
from grading.files.tables.headers import REQUIRED, names_responses

NAME = "long"
TITLE = "A row for each response"


def recognises(header: Sequence[str]) -> bool:
    return names_responses(header)


def plan(table: Table, columns: Columns | None = None, choices: Choices = DEFAULT_CHOICES) -> ColumnPlan:
    columns = columns or guess_columns(table)
    check_columns(table, columns, required=REQUIRED)
    slot = Slot(
        columns.response, columns.score, item_column=columns.item_id, question_column=columns.question
    )
    settled = bool(choices.raters) or choices.scores == "unread"
    return ColumnPlan(
        [slot],
        identities=[columns.chosen()["examinee_id"]],
        time=columns.submitted_at,
        warnings=list(check_headers(table, columns, scores=not settled)),
    )
