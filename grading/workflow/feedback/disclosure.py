"""Keeping questions and model answers off a sheet, and examinees' names out of what others read."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection

from grading.reports.anonymity import hider
from grading.store import exams
from grading.store.exams import Sitting
from grading.workflow.feedback.released_items import ReleasedItem

_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_PLAIN_CODE = re.compile(r"(?:q|question|item|response|saq)?[ ._-]?\d[\d.]*[a-z]?", re.IGNORECASE)
_NAMING_COLUMN = re.compile(r"name|mail|nom|apellido|\bid\b|_id\b|login", re.IGNORECASE)
_WORDS_IN_A_QUOTATION = 4


@dataclass(frozen=True, kw_only=True)
class Disclosure:
    """What staff let examinees see. Items are often used again, so nothing is shown unless they say so."""

    questions: bool = False
    model_answers: bool = False

    def title_of(self, item: ReleasedItem, place: int) -> str:
        """An item's name can be its question, as in a form's export, or its answer. It then goes by its place."""
        is_safe = (self.questions and self.model_answers) or _PLAIN_CODE.fullmatch(item.item_id)
        return item.item_id if is_safe else f"Item {place}"

    def allows(self, text: str, item: ReleasedItem, response: str) -> bool:
        """Whether feedback or a comment can go to someone who gave `response`, without giving away what is hidden."""
        if not self.questions and _phrases(text) & (_phrases(item.question) | _phrases(item.item_id)):
            return False
        if self.model_answers or item.scheme is None:
            return True
        reader = item.scheme.reader

        def terms(words: str) -> set[str]:
            return {*reader.read(reader.language.normalise(words)).keys, *_NUMBER.findall(words)}

        secret = {term for row in item.rows if row.score for term in terms(row.response)}
        known = terms(response) | (terms(item.question) if self.questions else set())
        return not terms(text) & (secret - known)


def name_hider(db: Connection, sitting: Sitting) -> Callable[[str], str]:
    """A function that takes the identifiers, names and addresses of the exam's examinees out of a text."""
    names: set[str] = set()
    for each in exams.sittings(db, sitting.exam_id):
        names.update(exams.responses(db, each)["examinee_id"].unique())
        for column, values in exams.attributes(db, each.id).items():
            if _NAMING_COLUMN.search(str(column)):
                names.update(values.str.strip().unique())
    return hider(names)


def _phrases(text: str) -> set[tuple[str, ...]]:
    words, size = _WORD.findall(text.casefold()), _WORDS_IN_A_QUOTATION
    return {tuple(words[at : at + size]) for at in range(len(words) - size + 1)}
