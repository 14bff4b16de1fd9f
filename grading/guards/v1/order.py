"""The same terms, arranged to mean something else: another order, or another pairing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product

from grading.language import cues
from grading.language.cues import Kind
from grading.language.terms import Statement

Pair = tuple[str, str]
Pairings = dict[tuple[str, Kind], set[str]]
"""For a word and a kind of qualifier, the qualifiers that it is given."""

QUALIFIERS = (Kind.NUMBER, Kind.FREQUENCY, Kind.ROUTE, Kind.SIDE, Kind.SIGN, Kind.DIRECTION)
_MOST_TERMS = 30
"""Comparing every three terms is cheap only in a short answer."""


def sequence(statement: Statement) -> set[Pair]:
    """(a, b) wherever a link puts a ahead of b: "a then b", "b after a", "after a, b", "from a to b"."""
    pairs: set[Pair] = set()
    terms = statement.terms
    for at, link in enumerate(terms):
        if link.kind != Kind.LINK:
            continue
        before = Statement(terms[:at]).split(lambda term: term.kind == Kind.LINK)[-1:]
        after = Statement(terms[at + 1 :]).split(lambda term: term.kind == Kind.LINK)[:1]
        if not before and after and link.key not in ("from", "to"):
            clauses = after[0].split(lambda term: term.kind == Kind.BREAK)
            before, after = clauses[1:2], clauses[:1]
        # An empty side still counts, so that "after meals" reverses "before meals".
        first, second = (side[0].keys if side else frozenset({""}) for side in (before, after))
        if link.key in cues.BACKWARD_LINKS:
            first, second = second, first
        pairs |= set(product(first - second, second - first))
    return pairs


def is_reversed(response: Statement, credited: Sequence[Statement]) -> bool:
    """Whether its links put two terms in an order that these references only ever give the other way."""
    ours = sequence(response)
    known = set().union(*map(sequence, credited)) if ours else set()
    return any((b, a) in known and (a, b) not in known for a, b in ours)


def swapped(response: Statement, reference: Statement) -> Pair | None:
    """Two terms of one kind that have changed places around a third, as in "a inhibits b"."""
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


def pairings(statements: Iterable[Statement]) -> Pairings:
    known = defaultdict(set)
    for statement in statements:
        for word, kind, key in _qualified(statement):
            known[word, kind].add(key)
    return known


def mispaired(response: Statement, credited: Pairings) -> Pair | None:
    """A qualifier on a word that the credited references give only other qualifiers of that kind."""
    for word, kind, key in _qualified(response):
        if (word, kind) in credited and key not in credited[word, kind]:
            return response.content[key].shown, response.content[word].shown
    return None


def _places(statement: Statement) -> dict[str, int]:
    """Of the terms that occur once."""
    keys = [term.key for term in statement.terms]
    return {key: keys.index(key) for key in statement.content if keys.count(key) == 1}


def _qualified(statement: Statement) -> Iterator[tuple[str, Kind, str]]:
    """Each word with the qualifiers of its clause. Two of one kind each take the words on their own side."""
    for clause in statement.split(lambda term: term.kind in (Kind.BREAK, Kind.LINK)):
        for kind in QUALIFIERS:
            places = [at for at, term in enumerate(clause.terms) if term.kind == kind]
            if not places:
                continue
            leading = places[-1] < len(clause.terms) - 1
            for at, term in enumerate(clause.terms):
                if term.kind == Kind.WORD:
                    earlier, later = [p for p in places if p < at], [p for p in places if p > at]
                    own = earlier[-1] if earlier and (leading or not later) else later[0]
                    yield term.key, kind, clause.terms[own].key
