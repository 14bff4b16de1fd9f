"""The key says "dopamine inhibits prolactin". A response that says "prolactin inhibits dopamine" goes to a person."""

from collections import Counter
from itertools import combinations

from grading.guards.protocol import Finding
from grading.guards.v1.case import Case
from grading.language.definition import Kind
from grading.language.terms import Statement

_MOST_TERMS = 30
"""Comparing every three terms is cheap only in a short answer."""


def check(case: Case) -> Finding | None:
    fullest = case.covered[0]
    swaps = (_swapped(case.response, each) for each in case.covered if len(each.keys) == len(fullest.keys))
    if (swap := next(swaps)) and all(swaps):
        marked = case.credited.typed[fullest]
        return Finding("order", f'Swaps {swap[0]} and {swap[1]} in the marked answer "{marked}".')
    return None


def _swapped(response: Statement, reference: Statement) -> tuple[str, str] | None:
    """Two terms of one kind that have changed places around a third."""
    ours, theirs = _places(response), _places(reference)
    shared = [key for key in ours if key in theirs][:_MOST_TERMS]
    terms = response.content
    for first, pivot, last in combinations(shared, 3):
        if not theirs[last] < theirs[pivot] < theirs[first] or terms[first].kind != terms[last].kind:
            continue
        between = response.terms[ours[first] : ours[last]], reference.terms[theirs[last] : theirs[first]]
        is_list = any(sum(term.kind == Kind.BREAK for term in part) > 1 for part in between)
        # Links are judged by what they say: "a before b" is "b after a".
        if not is_list and not any(term.kind == Kind.LINK for part in between for term in part):
            return terms[first].shown, terms[last].shown
    return None


def _places(statement: Statement) -> dict[str, int]:
    """The position of each term that occurs only once."""
    counts = Counter([term.key for term in statement.terms])
    return {
        term.key: at
        for at, term in enumerate(statement.terms)
        if counts[term.key] == 1 and term.key in statement.keys
    }
