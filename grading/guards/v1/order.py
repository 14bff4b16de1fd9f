"""The key says "thiamine before glucose". A response that says "thiamine after glucose" goes to a person."""

from itertools import product

from grading.guards.protocol import Finding
from grading.guards.v1.case import Case
from grading.language.definition import Kind, Language
from grading.language.terms import Statement


def check(case: Case) -> Finding | None:
    ours = _sequence(case.response, case.reader.language)
    known = set().union(*(_sequence(answer, case.reader.language) for answer in case.covered if ours))
    if any((b, a) in known and (a, b) not in known for a, b in ours):
        marked = case.credited.typed[case.covered[0]]
        return Finding("order", f'Gives the opposite order or direction to the marked answer "{marked}".')
    return None


def _sequence(statement: Statement, language: Language) -> set[tuple[str, str]]:
    """The pair (a, b) wherever a link puts a ahead of b: "a then b", "b after a", "after a, b", "from a to b"."""
    pairs: set[tuple[str, str]] = set()
    terms = statement.terms
    for at, link in enumerate(terms):
        if link.kind != Kind.LINK:
            continue
        before = Statement(terms[:at]).split(lambda term: term.kind == Kind.LINK)[-1:]
        after = Statement(terms[at + 1 :]).split(lambda term: term.kind == Kind.LINK)[:1]
        if not before and after and link.key not in language.place_links:
            clauses = after[0].split(lambda term: term.kind == Kind.BREAK)
            before, after = clauses[1:2], clauses[:1]
        # An empty side still counts, so that "after meals" reverses "before meals".
        first, second = (side[0].keys if side else frozenset({""}) for side in (before, after))
        if link.key in language.backward_links:
            first, second = second, first
        pairs |= set(product(first - second, second - first))
    return pairs
