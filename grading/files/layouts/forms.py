"""What Google's and Microsoft's forms share: a question's text is its header, and names its other columns."""

import re
from collections import defaultdict
from collections.abc import Sequence

from grading.common.quoting import quote_some
from grading.files.layouts.protocol import ColumnPlan, Slot
from grading.files.tables.cells import Table
from grading.files.tables.headers import identifying, is_personal


def form_plan(
    table: Table, beside: re.Pattern[str], *, accounts: Sequence[str], time: str | None, unused: Sequence[str]
) -> ColumnPlan:
    """`beside` matches the header of a score or feedback, with the groups `question` and `score`."""
    lines = {column: " ".join(heading.split()) for column, heading in table.headings.items()}
    scores: dict[str, list[str]] = defaultdict(list)
    companions = []
    for column, line in lines.items():
        if found := beside.fullmatch(line):
            companions.append(column)
            if found["score"]:
                scores[found["question"].casefold()].append(column)
    slots, about_people, others = [], {}, []
    fixed = {*accounts, time, *unused, *companions}
    for column in (column for column in lines if column not in fixed):
        own = scores[lines[column].casefold()]
        score = own.pop(0) if own else None
        if is_personal(lines[column]) and not _earns_points(table, score):
            about_people[column] = lines[column]
        elif score or not companions:
            slots.append(Slot(column, score, question=table.headings[column].strip()))
        else:
            others.append(column)
    warning = f"These columns have no column of scores, and were not read as questions: {quote_some(others)}."
    return ColumnPlan(
        slots,
        identities=[*accounts, *identifying(about_people)],
        time=time,
        names=table.named("first name, last name, surname"),
        unused=[*unused, *companions],
        warnings=[warning] if others else [],
    )


def _earns_points(table: Table, score: str | None) -> bool:
    """A question that asks for the examinee's name has a column of scores too, but nobody scores in it."""
    return score is not None and bool(table.cells[score].str.match(r"\s*[0.,]*[1-9]").any())
