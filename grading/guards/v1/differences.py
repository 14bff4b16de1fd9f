"""Naming the way in which a response differs from a credited reference."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA

from grading.language import cues
from grading.language.cues import Kind
from grading.language.terms import Term

LOOK_ALIKE = 0.7


class Guard(StrEnum):
    """The values are stored with predictions."""

    NEGATION = "negation"
    NUMBER = "number"
    UNIT = "unit"
    FREQUENCY = "frequency"
    ROUTE = "route"
    SIDE = "side"
    SIGN = "sign"
    OPPOSITE = "opposite"
    LOOK_ALIKE = "look-alike"
    ORDER = "order"
    LIST = "list"
    COPY = "copy"
    UNSUPPORTED = "unsupported"
    INCOMPLETE = "incomplete"


class Finding(NamedTuple):
    guard: Guard
    reason: str
    """A sentence for users, which quotes their text."""


_FOR_KIND = {
    Kind.NUMBER: Guard.NUMBER,
    Kind.FREQUENCY: Guard.FREQUENCY,
    Kind.ROUTE: Guard.ROUTE,
    Kind.SIDE: Guard.SIDE,
    Kind.SIGN: Guard.SIGN,
    Kind.DIRECTION: Guard.OPPOSITE,
    Kind.NEGATION: Guard.NEGATION,
    Kind.HEDGE: Guard.LIST,
}


def contrast(said: Iterable[Term], marked: Iterable[Term], *, look_alikes: bool = True) -> Finding | None:
    """The first term of the response that stands against one of the reference's."""
    marked = list(dict.fromkeys(marked))
    for ours in said:
        for theirs in marked:
            guard = _clash(ours, theirs)
            if guard and (look_alikes or guard != Guard.LOOK_ALIKE):
                return Finding(guard, f"Says {ours.shown}; the marked answer says {theirs.shown}.")
    return None


class Vocabulary:
    """Many terms with different keys, indexed so that `contrast` need be given only a few."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._terms = list(terms)
        self._places = {term.key: place for place, term in enumerate(self._terms)}
        having = defaultdict(list)
        for place, term in enumerate(self._terms):
            for bigram in _bigrams(term.key) if term.kind == Kind.WORD else ():
                having[bigram].append(place)
        self._having = {bigram: np.array(places) for bigram, places in having.items()}
        self._first_of_kind = {term.kind: self._places[term.key] for term in reversed(self._terms)}

    def against(self, ours: Term) -> list[Term]:
        """In order, some that include the first to stand against `ours`, which is not one of them."""
        places = {self._places[key] for key in _opposites(ours.key) if key in self._places}
        if ours.kind != Kind.WORD:
            places.update([self._first_of_kind[ours.kind]] if ours.kind in self._first_of_kind else [])
        elif lists := [self._having[bigram] for bigram in _bigrams(ours.key) if bigram in self._having]:
            # n letters make n + 1 bigrams, and each of a look-alike's 0.3 n edits spoils three at most.
            places.update(np.flatnonzero(np.bincount(np.concatenate(lists)) >= 2).tolist())
        return [self._terms[place] for place in sorted(places)]


def added(term: Term) -> Finding:
    if term.kind == Kind.NEGATION:
        return Finding(Guard.NEGATION, f'Has a negation, "{term.shown}", that the marked answer does not.')
    if term.kind == Kind.HEDGE:
        return Finding(Guard.LIST, f'Hedges with "{term.shown}"; the marked answer does not.')
    if term.kind == Kind.WORD:
        return Finding(Guard.UNSUPPORTED, f'Says "{term.shown}", which no credited answer to this item does.')
    return Finding(_FOR_KIND[term.kind], f"Adds {term.shown}, which the marked answer does not say.")


def left_out(terms: list[Term], marked: str) -> Finding:
    guard = next((_FOR_KIND[term.kind] for term in terms if term.kind == Kind.NEGATION), Guard.INCOMPLETE)
    words = ", ".join(dict.fromkeys(term.shown for term in terms))
    return Finding(guard, f'Leaves out "{words}" from the marked answer "{marked}".')


def _clash(ours: Term, theirs: Term) -> Guard | None:
    if ours.key == theirs.key or Kind.NEGATION in (ours.kind, theirs.kind):
        return None
    if theirs.key in _opposites(ours.key):
        return Guard.OPPOSITE
    if ours.kind != theirs.kind or ours.kind in (Kind.DIRECTION, Kind.HEDGE):
        return None
    if ours.kind == Kind.WORD:
        return Guard.LOOK_ALIKE if OSA.normalized_similarity(ours.key, theirs.key) >= LOOK_ALIKE else None
    if ours.kind == Kind.NUMBER and ours.key.split()[0] == theirs.key.split()[0]:
        return Guard.UNIT
    return _FOR_KIND[ours.kind]


def _bigrams(word: str) -> list[tuple[str, str]]:
    return list(pairwise(f" {word} "))


@lru_cache(maxsize=1024)
def _opposites(word: str) -> frozenset[str]:
    """Whether or not they are words."""
    found = {other for group in cues.OPPOSITES if word in group for other in group}
    for prefix in cues.NEGATING_PREFIXES:
        rest = word.removeprefix(prefix)
        found.update(other for other, root in [(prefix + word, word), (rest, rest)] if len(root) > 4)
    for group in cues.OPPOSED_PREFIXES:
        for prefix in filter(word.startswith, group):
            found.update(other + word.removeprefix(prefix) for other in group)
    return frozenset(found - {word})
