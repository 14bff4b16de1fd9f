"""The plain wide layout: one row for each examinee, and a column for each question and for its score."""

import re
from collections.abc import Mapping, Sequence

from grading.common.errors import UserError
from grading.common.quoting import quote_some
from grading.files.layouts.protocol import ColumnPlan, Slot
from grading.files.reading.choices import DEFAULT_CHOICES, Choices
from grading.files.reading.columns import Columns, check_present
from grading.files.tables.cells import Table
from grading.files.tables.headers import SPELLINGS, is_personal, is_spelled, names_responses, simplify

NAME = "wide"
TITLE = "A row for each examinee"


def _around(words: str) -> re.Pattern[str]:
    """A header that starts or ends with one of these words. What is left of it is in either group."""
    word, gap = rf"(?:{words})s?", r"[\W_]*"
    return re.compile(rf"{word}(?![a-z]){gap}(?:for )?(.*)|(.*?[\W\d_]){word}{gap}", re.IGNORECASE)


_SCORE = _around("score|mark|point|pt|grade|result|correct")
_RESPONSE = _around("response|answer|ans|text")
_REMARK = _around("feedback|comment|correct answer|right answer|model answer|key|max|time")
_SCALE = re.compile(r" ?(\((out of |max |/ ?)?\d[^)]*\)|/ ?[\d.,]+)$", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:(?:q|qn|question|item|saq)[\W_]*)?(\d{1,4}[a-z]?)", re.IGNORECASE)
_NUMBER_FIRST = re.compile(r"(?:q|qn|question|item|saq)[\W_]*\d|\d+[.):] ", re.IGNORECASE)
_TOTALS = ("total", "overall", "final", "sum", "average", "mean", "percent", "percentage", "raw")


def recognises(header: Sequence[str]) -> bool:
    if names_responses(header) or not any(is_spelled(cell, SPELLINGS["examinee_id"]) for cell in header):
        return False
    is_long = any(is_spelled(cell, SPELLINGS["item_id"]) for cell in header)
    return not is_long and bool(_clear_questions({str(at): cell for at, cell in enumerate(header)}))


def plan(table: Table, columns: Columns | None = None, choices: Choices = DEFAULT_CHOICES) -> ColumnPlan:
    chosen = columns.examinee_id if columns else None
    pairs = choices.questions
    if pairs is None:
        pairs = tuple(pair for pair in guess_questions(table) if pair[0] != chosen)
    used = [column for pair in pairs for column in pair if column]
    check_present(table, used)
    identities = [chosen] if chosen else table.named(SPELLINGS["examinee_id"])[:1]
    if not identities or not pairs:
        raise UserError(
            f"{table.where(table.header_row)}: no column was found for the "
            f"{'responses' if identities else 'examinee'}. The columns are "
            f"{quote_some(table.columns, limit=12)}. Use headers such as Student ID, Q1 and Q1 score."
        )
    time = table.first_named(SPELLINGS["submitted_at"])
    others = [c for c in table.columns if c not in {*used, *identities, time} and not is_personal(c)]
    warning = f"These columns were not read as questions or their scores: {quote_some(others)}."
    return ColumnPlan(
        [_slot(table, response, score, used) for response, score in pairs],
        identities,
        time,
        warnings=[warning] if others and choices.questions is None else [],
    )


def guess_questions(table: Table) -> tuple[tuple[str, str | None], ...]:
    """Each column of responses with its column of scores. If none is clear, any column may be a question."""
    return tuple(_clear_questions(table.headings).items()) or tuple(
        (column, None) for column in _candidates(table.headings) if not _SCORE.fullmatch(column)
    )


def _candidates(headings: Mapping[str, str]) -> dict[str, str]:
    known = f"{SPELLINGS['examinee_id']},{SPELLINGS['submitted_at']}"
    lines = {column: _SCALE.sub("", " ".join(heading.split())) for column, heading in headings.items()}
    return {
        c: line for c, line in lines.items() if line and not (is_personal(line) or is_spelled(line, known))
    }


def _clear_questions(headings: Mapping[str, str]) -> dict[str, str | None]:
    """The columns that have a column of scores, or a question's number or wording."""
    lines = _candidates(headings)
    subjects = {_subject(line) for line in lines.values()}

    def about(pattern: re.Pattern[str], line: str) -> str | None:
        rest = _rest(pattern, line)
        return (
            rest if rest is not None and (not rest or _subject(rest) in subjects or _number(rest)) else None
        )

    lines = {c: line for c, line in lines.items() if about(_REMARK, line) is None}
    scores = {c: rest for c, line in lines.items() if (rest := about(_SCORE, line)) is not None}
    answered = {_subject(line) for line in lines.values() if _rest(_RESPONSE, line)}
    texts = {
        c: line
        for c, line in lines.items()
        if c not in scores
        and simplify(_rest(_SCORE, line) or line) not in _TOTALS
        and (_rest(_RESPONSE, line) or _subject(line) not in answered)
    }
    named = {_subject(rest): c for c, rest in scores.items() if rest}
    # Columns that are all called just "Score" belong each to the question on their left.
    bare = [c for c, rest in scores.items() if not rest]
    beside = dict(zip(lines, list(lines)[1:], strict=False)) if len(bare) > 1 or len(texts) == 1 else {}
    found = {}
    for column, line in texts.items():
        score = named.get(_subject(line)) or (beside[column] if beside.get(column) in bare else None)
        worded = line.endswith("?") or len(line.split()) > 3 or _NUMBER_FIRST.match(line)
        if score or worded or _number(_rest(_RESPONSE, line) or line):
            found[column] = score
    return found


def _slot(table: Table, response: str, score: str | None, used: Sequence[str]) -> Slot:
    heading = table.headings[response].strip()
    line = _SCALE.sub("", response)
    if number := _number(_rest(_RESPONSE, line) or line):
        wording = table.first_named(f"question {number}, question {number} text")
        return Slot(response, score, f"Q{number}", question_column=None if wording in used else wording)
    if len(line.split()) > 3 or line.endswith("?"):
        return Slot(response, score, question=heading)
    return Slot(response, score, _rest(_RESPONSE, line) or response)


def _rest(pattern: re.Pattern[str], line: str) -> str | None:
    found = pattern.fullmatch(line)
    return found and (found[1] or found[2] or "").strip(" _-–:.([])")


def _number(line: str) -> str | None:
    found = _NUMBERED.fullmatch(line)
    return found and found[1].lower()


def _subject(line: str) -> str:
    """A key that is the same for "Q1", "Answer 1" and "Q1: Which drug?"."""
    line = _rest(_RESPONSE, line) or line
    return _number(re.split("[:)]|[.-] ", line)[0].strip()) or simplify(line)
