"""The key says "high TSH, low T4". A response that says "low TSH, high T4" goes to a person."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from grading.guards.protocol import Finding
from grading.guards.v1.answers import Answers
from grading.guards.v1.case import Case
from grading.language.definition import Kind
from grading.language.terms import Statement

QUALIFIERS = (Kind.NUMBER, Kind.FREQUENCY, Kind.ROUTE, Kind.SIDE, Kind.SIGN, Kind.DIRECTION)
_KNOWN: WeakKeyDictionary[Answers, dict[tuple[str, Kind], set[str]]] = WeakKeyDictionary()
"""The qualifiers that credited answers give each word. They are worked out once, and go when the item does."""


def check(case: Case) -> Finding | None:
    if not (qualified := list(_qualified(case.response))):
        return None
    if case.credited not in _KNOWN:
        known = defaultdict(set)
        for word, kind, key in (each for answer in case.credited.typed for each in _qualified(answer)):
            known[word, kind].add(key)
        _KNOWN[case.credited] = known
    for word, kind, key in qualified:
        if key not in _KNOWN[case.credited].get((word, kind), {key}):
            qualifier, thing = case.response.content[key].shown, case.response.content[word].shown
            return Finding("order", f"Pairs {qualifier} with {thing}, which no credited answer does.")
    return None


def _qualified(statement: Statement) -> Iterator[tuple[str, Kind, str]]:
    """Each word with the qualifiers of its clause. Two of one kind each take the words on their own side."""
    present = {term.kind for term in statement.terms}
    kinds = [kind for kind in QUALIFIERS if kind in present]
    for clause in statement.split(lambda term: term.kind in (Kind.BREAK, Kind.LINK)) if kinds else ():
        for kind in kinds:
            places = [at for at, term in enumerate(clause.terms) if term.kind == kind]
            if not places:
                continue
            leading = places[-1] < len(clause.terms) - 1
            for at, term in enumerate(clause.terms):
                if term.kind == Kind.WORD:
                    earlier = bisect(places, at)
                    own = places[earlier - 1 if earlier and leading else earlier]
                    yield term.key, kind, clause.terms[own].key
