"""The key says "her father". "Her father's father" goes to a person, although it has no other word."""

from collections import Counter

from grading.guards.protocol import Finding
from grading.guards.v2.case import Case
from grading.language.terms import Statement

_SHORT = 3
"""A longer answer may say a thing twice and mean no more by it."""


def check(case: Case) -> Finding | None:
    same_words = [each for each in case.covered if each.keys == case.response.keys]
    if not same_words:
        return None
    ours = _counts(case.response)
    if any(_counts(each) == ours for each in same_words):
        return None
    if len(ours) > _SHORT and any(_counts(each) <= ours for each in same_words):
        return None
    marked = case.credited.typed[same_words[0]]
    return Finding(
        "unsupported", f'It has the words of the marked answer "{marked}", but not as many times each.'
    )


def _counts(statement: Statement) -> Counter[str]:
    return Counter(term.key for term in statement.terms if term.key in statement.keys)
