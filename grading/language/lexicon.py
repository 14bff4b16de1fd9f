"""Other ways to write one thing: abbreviations, spellings and drug names, rewritten to one form."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files

from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.language.definition import Language
from grading.language.languages.english_v1 import ENGLISH
from grading.values.settings import LexiconEntry

# A decimal is one piece, so that an entry for "5 mg" leaves "0.5 mg" alone.
_PIECE = re.compile(r"\w+(?:(?:'|(?<=\d)[.,](?=\d))\w+)*|\W")
# Normalising takes the last stop off "i.v." only at the end of a text.
_DOTTED = re.compile(r"\.[^\W\d]$")
_PASSES = 3
"""A rewritten word may complete a longer phrase, which the next pass finds."""

_Phrase = tuple[str, ...]


@cache
def shipped() -> tuple[LexiconEntry, ...]:
    """The medical lexicon that comes with Second Marker. Model-written, and not checked by a clinician."""
    lines = files("grading.language").joinpath("lexicon.csv").read_text(encoding="utf-8").splitlines()
    return tuple(LexiconEntry(**row) for row in csv.DictReader(lines))


def own_or_shipped(own: tuple[LexiconEntry, ...] | None) -> tuple[LexiconEntry, ...]:
    """An exam or model that has no lexicon of its own uses the shipped one. An empty lexicon is its own."""
    return shipped() if own is None else own


def check_entries(entries: Iterable[LexiconEntry], language: Language = ENGLISH) -> None:
    """Raise a UserError for an entry that is empty, or whose variant stands for two different terms."""
    _terms_by_scope(entries, language)


class Lexicon:
    def __init__(self, entries: Iterable[LexiconEntry], language: Language = ENGLISH) -> None:
        self.language = language
        self._terms = _terms_by_scope(entries, language)
        self._rewriters: dict[str, _Rewriter] = {}

    def canonical(self, text: str, item_id: str) -> str:
        """Rewrite each variant in a normalised text as its term: "mi" becomes "myocardial infarction"."""
        return self._rewriter(item_id).rewrite(text)

    def words(self, item_id: str) -> frozenset[str]:
        """Every word of the terms and variants that apply to this item."""
        return self._rewriter(item_id).words

    def _rewriter(self, item_id: str) -> "_Rewriter":
        scope = item_id if item_id in self._terms else ""
        if scope not in self._rewriters:
            self._rewriters[scope] = _Rewriter(self._terms[scope])
        return self._rewriters[scope]


class _Rewriter:
    """It rewrites only whole words and phrases, from left to right and longest first."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._forms: dict[_Phrase, _Phrase] = {}
        self._longest: dict[str, int] = {}
        groups = defaultdict(list)
        for spelling, term in terms.items():
            groups[_pieces(term)].append(_pieces(spelling))
            if _DOTTED.search(spelling):
                groups[_pieces(term)].append(_pieces(f"{spelling}."))
        # Short terms go first, because a longer term or variant may hold one of their variants.
        for phrase in sorted(groups, key=lambda phrase: (len(phrase), phrase)):
            form = self._settle(phrase)
            rewritten = [self._settle(spelling) for spelling in groups[phrase]]
            for each in groups[phrase]:
                self._add(each, form)
            for each in rewritten:
                if each not in self._forms:
                    self._add(each, form)
        self.words = frozenset(piece for phrase in self._forms for piece in phrase if piece.isalpha())

    def rewrite(self, text: str) -> str:
        pieces = _pieces(text)
        return text if self._longest.keys().isdisjoint(pieces) else "".join(self._settle(pieces))

    def _add(self, phrase: _Phrase, form: _Phrase) -> None:
        self._forms[phrase] = form
        self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def _settle(self, pieces: _Phrase) -> _Phrase:
        for _ in range(_PASSES):
            before, pieces = pieces, self._pass(pieces)
            if pieces == before:
                break
        return pieces

    def _pass(self, pieces: _Phrase) -> _Phrase:
        written: list[str] = []
        done = 0
        for start in [at for at, piece in enumerate(pieces) if piece in self._longest]:
            ends = range(min(start + self._longest[pieces[start]], len(pieces)), start, -1)
            if start >= done and (end := next((e for e in ends if pieces[start:e] in self._forms), None)):
                written += pieces[done:start] + self._forms[pieces[start:end]]
                done = end
        return (*written, *pieces[done:])


def _pieces(text: str) -> _Phrase:
    return tuple(_PIECE.findall(text))


def _terms_by_scope(entries: Iterable[LexiconEntry], language: Language) -> dict[str, dict[str, str]]:
    """For every item ("") and for each item with entries of its own: the term of each term and variant."""
    scopes: dict[str, list[LexiconEntry]] = {"": []}
    for entry in entries:
        term, variant = language.normalise(entry.term), language.normalise(entry.variant)
        if not (term and variant):
            raise UserError(
                f"The lexicon entry {quote(entry.term or entry.variant)} has no "
                f"{'variant' if term else 'term'}. Fill it in, or delete the entry."
            )
        scopes.setdefault(entry.item_id, []).append(LexiconEntry(term, variant, entry.item_id))
    terms = {}
    for item_id, own in scopes.items():
        taken = {entry.variant for entry in own}
        general = [entry for entry in scopes[""] if taken.isdisjoint((entry.term, entry.variant))]
        terms[item_id] = _resolve([*general, *own], item_id)
    return terms


def _resolve(entries: list[LexiconEntry], item_id: str) -> dict[str, str]:
    entries = [entry for entry in entries if entry.term != entry.variant]
    links = {entry.variant: entry.term for entry in reversed(entries)}
    terms = {spelling: _follow(spelling, links) for entry in entries for spelling in entry[:2]}
    for term, variant, _ in entries:
        if terms[term] != terms[variant]:
            remedy = f"Keep one of them for item {quote(item_id)}."
            raise UserError(
                f"The lexicon gives {quote(variant)} two meanings: {quote(links[variant])} and {quote(term)}. "
                + (
                    remedy
                    if item_id
                    else 'Delete one, or scope it to an item: fill in "Only in item", or item_id in a file.'
                )
            )
    return terms


def _follow(spelling: str, links: Mapping[str, str]) -> str:
    """A term may be another's variant. Terms that name each other in a ring all take the same one."""
    path = [spelling]
    while (step := links.get(path[-1])) is not None:
        if step in path:
            return min(path[path.index(step) :])
        path.append(step)
    return path[-1]
