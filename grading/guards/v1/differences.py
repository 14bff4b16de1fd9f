"""Naming the way in which a response differs from a credited reference."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import OSA

from grading.guards.protocol import Finding
from grading.language.definition import Kind, Language
from grading.language.terms import Term

LOOK_ALIKE = 0.7


def contrast(
    said: Iterable[Term], marked: Iterable[Term], language: Language, *, look_alikes: bool = True
) -> Finding | None:
    """Name the first term said that clashes with a marked one, as "daily" does with "weekly"."""
    marked = list(dict.fromkeys(marked))
    for ours in said:
        for theirs in marked:
            if guard := _clash(ours, theirs, language, look_alikes):
                return Finding(guard, f"Says {ours.shown}; the marked answer says {theirs.shown}.")
    return None


class TermIndex:
    """Many terms with different keys, indexed so that `contrast` need be given only a few."""

    def __init__(self, terms: Iterable[Term], language: Language) -> None:
        self._terms, self._language = list(terms), language
        self._places = {term.key: place for place, term in enumerate(self._terms)}
        having = defaultdict(list)
        for place, term in enumerate(self._terms):
            for bigram in _bigrams(term.key) if term.kind == Kind.WORD else ():
                having[bigram].append(place)
        self._having = {bigram: np.array(places) for bigram, places in having.items()}
        self._first_of_kind = {term.kind: self._places[term.key] for term in reversed(self._terms)}

    def against(self, ours: Term) -> list[Term]:
        """A few of the terms, in order. They include the first that clashes with `ours`, a term not among them."""
        places = {self._places[key] for key in _opposites(ours.key, self._language) if key in self._places}
        if ours.kind != Kind.WORD:
            places.update([self._first_of_kind[ours.kind]] if ours.kind in self._first_of_kind else [])
        elif lists := [self._having[bigram] for bigram in _bigrams(ours.key) if bigram in self._having]:
            # n letters make n + 1 bigrams, and each of a look-alike's 0.3 n edits spoils three at most.
            places.update(np.flatnonzero(np.bincount(np.concatenate(lists)) >= 2).tolist())
        return [self._terms[place] for place in sorted(places)]


def added(term: Term) -> Finding:
    if term.kind == Kind.NEGATION:
        return Finding("negation", f'Has a negation, "{term.shown}", that the marked answer does not.')
    if term.kind == Kind.HEDGE:
        return Finding("list", f'Hedges with "{term.shown}"; the marked answer does not.')
    if term.kind == Kind.WORD:
        return Finding("unsupported", f'Says "{term.shown}", which no credited answer to this item does.')
    guard = "opposite" if term.kind == Kind.DIRECTION else term.kind.value
    return Finding(guard, f"Adds {term.shown}, which the marked answer does not say.")


def _clash(ours: Term, theirs: Term, language: Language, look_alikes: bool) -> str | None:
    if ours.key == theirs.key or Kind.NEGATION in (ours.kind, theirs.kind):
        return None
    if ours.key in _opposites(theirs.key, language):
        return "opposite"
    if ours.kind != theirs.kind or ours.kind in (Kind.DIRECTION, Kind.HEDGE):
        return None
    if ours.kind == Kind.WORD:
        is_alike = look_alikes and OSA.normalized_similarity(ours.key, theirs.key) >= LOOK_ALIKE
        return "look-alike" if is_alike else None
    if ours.kind == Kind.NUMBER and ours.key.split()[0] == theirs.key.split()[0]:
        return "unit"
    return ours.kind.value


def _bigrams(word: str) -> list[tuple[str, str]]:
    return list(pairwise(f" {word} "))


@lru_cache(maxsize=1024)
def _opposites(word: str, language: Language) -> frozenset[str]:
    """For "typical": "atypical", "untypical" and so on, whether or not they are real words."""
    found = {other for group in language.opposites if word in group for other in group}
    for prefix in language.negating_prefixes:
        rest = word.removeprefix(prefix)
        found.update(other for other, root in [(prefix + word, word), (rest, rest)] if len(root) > 4)
    for prefixes in language.opposite_prefixes:
        for prefix in filter(word.startswith, prefixes):
            found.update(other + word.removeprefix(prefix) for other in prefixes)
    return frozenset(found - {word})
