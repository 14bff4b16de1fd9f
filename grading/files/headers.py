"""The names that people give to columns, and where a file's header row is."""

import re
from collections.abc import Iterable, Sequence
from statistics import median

# The likeliest spelling comes first: "Question" is the item only in a file that has no "Question ID".
SPELLINGS = {
    "examinee_id": (
        "examinee id, student id, candidate id, examinee number, student number, candidate number, "
        "examinee no, student no, candidate no, participant id, respondent id, learner id, person id, "
        "user id, id number, examinee, student, candidate, participant, respondent, learner, username, "
        "email, email address, student name, candidate name, full name, name, id"
    ),
    "item_id": (
        "item id, question id, item number, question number, item no, question no, item code, "
        "question code, prompt id, q id, q no, item, q, question"
    ),
    "response": (
        "response, answer, student response, student answer, candidate response, candidate answer, "
        "examinee response, examinee answer, response text, answer text, responses, answers"
    ),
    "score": (
        "score, mark, human score, manual score, item score, points, marks, scores, points awarded, "
        "marks awarded, mark awarded, grade, result, correct, is correct, label"
    ),
    "question": "question text, item text, question, prompt, stem, vignette",
    "submitted_at": (
        "submitted at, submitted, submitted on, submission time, submission date, date submitted, "
        "time submitted, timestamp, completed at, date time, date"
    ),
}
KEY_SPELLINGS = "correct answer, accepted answer, model answer, right answer, answer key, key"

REQUIRED = ("examinee_id", "item_id", "response")
HEADER_SEARCH_ROWS = 100

# "Mark (0-1)", "Mark (out of 2)" and "Mark /1.00" all mean "Mark".
_SCALE = re.compile(r"\((out of |max )?\d[^)]*\)$|/ ?[\d.,]+$")
_POSSESSIVE = re.compile(r"['’]s\b")


def simplify(header: str) -> str:
    """A header without its letter case, spacing, punctuation, possessive and scale."""
    return "".join(filter(str.isalnum, _POSSESSIVE.sub("", _SCALE.sub("", header.strip().casefold()))))


def simplify_all(spellings: str) -> list[str]:
    return [simplify(spelling) for spelling in spellings.split(",")]


_KNOWN = frozenset(simplify_all(",".join([*SPELLINGS.values(), KEY_SPELLINGS])))


def _count_known(cells: Iterable[str]) -> int:
    """How many different column names that we know are among these cells."""
    return len(_KNOWN.intersection(simplify(cell) for cell in cells if len(cell) < 80))


def names_responses(cells: Sequence[str]) -> bool:
    """Whether these are the headers of an examinee, an item and a response."""
    simple = set(map(simplify, cells))
    return all(simple.intersection(simplify_all(SPELLINGS[field])) for field in REQUIRED)


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The position of the header row, below any title rows."""
    rows = rows[:HEADER_SEARCH_ROWS]
    known = [_count_known(row) for row in rows]
    if max(known) >= 2:
        return known.index(max(known))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = median([count for count in filled if count] or [0])
    return next((at for at, count in enumerate(filled) if count > usual / 2), 0)
