"""The plain layout: one row for each response."""

import math
from dataclasses import replace
from pathlib import Path

import pandas as pd

from grading.files.checks import check_headers, check_responses, check_spreadsheet_damage
from grading.files.columns import Columns, check_columns, guess_columns
from grading.files.escaping import is_export
from grading.files.fields import read_identifiers, read_questions, require_rows
from grading.files.headers import REQUIRED
from grading.files.reading import Reading, account_for
from grading.files.scores import read_scores
from grading.files.table import Table, open_table
from grading.files.times import no_times, read_times


def read_responses(path: str | Path, *, scores: bool = True) -> Reading:
    """Read a file with guessed columns. With `scores=False` its score column is never looked at."""
    table = open_table(path)
    columns = guess_columns(table)
    if not scores and columns.score is not None:
        table = replace(table, cells=table.cells.drop(columns=columns.score))
    return understand(table, columns if scores else replace(columns, score=None))


def understand(table: Table, columns: Columns) -> Reading:
    check_columns(table, columns, required=REQUIRED)
    require_rows(table)
    cells, chosen = table.cells, columns.chosen()
    examinees = read_identifiers(table, chosen["examinee_id"], "examinee")
    items = read_identifiers(table, chosen["item_id"], "item")
    questions, question_warnings = read_questions(table, columns.question, items)
    marks, mark_warnings = _read_marks(table, columns.score)
    times, time_warnings = (
        read_times(cells[columns.submitted_at]) if columns.submitted_at else (no_times(cells.index), [])
    )
    responses = pd.DataFrame(
        {
            "examinee_id": examinees,
            "item_id": items,
            "response": cells[chosen["response"]],
            "question": questions,
            "score": marks,
            "submitted_at": times,
        }
    )
    attributes = _renamed(cells.drop(columns=list(chosen.values())), taken=set(responses.columns))
    marked = marks.notna()
    rows = {"Marked responses": cells.index[marked], "Unmarked responses": cells.index[~marked]}
    return Reading(
        responses=pd.concat([responses, attributes], axis="columns").reset_index(drop=True),
        account=table.account + account_for(rows),
        warnings=(
            *table.warnings,
            *check_headers(table, columns),
            *mark_warnings,
            *check_responses(responses),
            *question_warnings,
            *time_warnings,
            *check_spreadsheet_damage(table, chosen["response"]),
        ),
    )


def template() -> pd.DataFrame:
    """A few example rows, the last of them not yet marked."""
    diagnosis = "Ascending weakness and absent reflexes follow diarrhoea. What is the most likely diagnosis?"
    antidote = "What is the antidote to a paracetamol overdose?"
    return pd.DataFrame(
        [
            ("S001", "Q1", diagnosis, "Guillain-Barré syndrome", 1.0),
            ("S001", "Q2", antidote, "N-acetylcysteine", 1.0),
            ("S002", "Q1", diagnosis, "multiple sclerosis", 0.0),
            ("S002", "Q2", antidote, "NAC", math.nan),
        ],
        columns=["examinee_id", "item_id", "question", "response", "score"],
    )


def _read_marks(table: Table, column: str | None) -> tuple[pd.Series, list[str]]:
    """People's scores only: a model that learnt from our own export would be marking its own work."""
    cells = table.cells
    if column is None:
        return pd.Series(math.nan, index=cells.index), []
    if column != "score" or not is_export(table.columns):
        return read_scores(table, cells[column])
    by_people = cells["status"].str.strip().str.lower() == "marked"
    marks, warnings = read_scores(table, cells[column].where(by_people, ""))
    if not by_people.all():
        warnings.append(
            'This file is a Second Marker export. Only rows with the status "marked" keep their score '
            f"({by_people.sum():,} of {len(cells):,}), since the machine's scores are not people's marks."
        )
    return marks, warnings


def _renamed(attributes: pd.DataFrame, *, taken: set[str]) -> pd.DataFrame:
    names = {}
    for clash in taken.intersection(attributes.columns):
        names[clash] = f"{clash} (in file)"
        while names[clash] in attributes.columns:
            names[clash] += "*"
    return attributes.rename(columns=names)
