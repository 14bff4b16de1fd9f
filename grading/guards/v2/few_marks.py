"""An item has ten marks, and "it is in the same path" was credited. "In the same path" goes to a person.

With so few marks, nothing shows whether markers mind a sentence that has lost its subject or its verb.
"""

import re

from grading.guards.protocol import Finding
from grading.guards.v2.case import Case

ENOUGH_MARKS = 20
_SENTENCE = 5
"""An answer with fewer words is a name or a phrase, which needs no subject."""


def check(case: Case) -> Finding | None:
    if case.marked.marks >= ENOUGH_MARKS or not (
        case.twins or (case.score > 0 and case.covered and not case.extras)
    ):
        return None
    language = case.reader.language
    marked = [twin.response for twin in case.twins] or [case.credited.typed[case.covered[0]]]
    small = set(language.fillers - language.articles).difference(re.findall(r"\w+", case.text))
    left_out: list[set[str]] = [
        small.intersection(words) if len(words := each.casefold().split()) >= _SENTENCE else set()
        for each in marked
    ]
    if not all(left_out):
        return None
    return Finding(
        "incomplete", f'It leaves out "{min(left_out[0])}" from "{marked[0]}", and this item has few marks.'
    )
