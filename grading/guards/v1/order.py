"""The key says "thiamine before glucose". A response that says "thiamine after glucose" goes to a person."""

from itertools import groupby, product

from grading.guards.protocol import Finding
from grading.guards.v1.case import Case
from grading.language.definition import Kind, Language
from grading.language.terms import Statement

_NOTHING = frozenset({""})
"""An empty side still counts, so that "after meals" reverses "before meals"."""


def check(case: Case) -> Finding | None:
    language, keys = case.reader.language, case.covered_keys | _NOTHING
    ours = _sequence(case.response, keys, language)
    known = set().union(*(_sequence(answer, keys, language) for answer in case.covered if ours))
    if any((b, a) in known and (a, b) not in known for a, b in ours):
        marked = case.credited.typed[case.covered[0]]
        return Finding("order", f'Gives the opposite order or direction to the marked answer "{marked}".')
    return None


def _sequence(statement: Statement, among: frozenset[str], language: Language) -> set[tuple[str, str]]:
    """The pair (a, b) wherever a link puts a ahead of b: "a then b", "b after a", "after a, b", "from a to b"."""
    stretches, links = _at_links(statement)
    pairs: set[tuple[str, str]] = set()
    for at, link in links:
        before, after = stretches[max(at - 1, 0) : at], stretches[at : at + 1]
        if not before and after and link not in language.place_links:
            before, after = after[0].clauses[1:2], after[0].clauses[:1]
        first, second = (side[0].keys & among if side else _NOTHING for side in (before, after))
        if link in language.backward_links:
            first, second = second, first
        pairs.update(product(first - second, second - first))
    return pairs


def _at_links(statement: Statement) -> tuple[list[Statement], set[tuple[int, str]]]:
    """Cut a statement at its links. Each link comes with the number of stretches before it."""
    stretches: list[Statement] = []
    links: set[tuple[int, str]] = set()
    for is_link, terms in groupby(statement.terms, lambda term: term.kind == Kind.LINK):
        if is_link:
            links.update((len(stretches), term.key) for term in terms)
        elif (stretch := Statement(tuple(terms))).keys:
            stretches.append(stretch)
    return stretches, links
