"""Choosing, from vocabularies of many thousands of concepts, the few that a model needs."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import lru_cache
from itertools import permutations

import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from grading.language.lexicon import own_or_shipped
from grading.values.references import Item
from grading.values.settings import Concept, LexiconEntry, Settings

_MOST_EDITS = 2
_SHORTEST_MISTYPED = 7
"""Every abbreviation is within two edits of hundreds of others, and no reader forgives a slip in one."""
_MOST_KINDS = 100
"""A name that is part of more names than this is a class, such as "carcinoma" or "syndrome"."""


class Vocabulary:
    """The concepts of one or more vocabularies, indexed by the loose spelling of their names."""

    def __init__(self, concepts: Iterable[Concept] = ()) -> None:
        self.concepts = _joined(concepts)
        self._names = [{_loosely(name) for name in concept.names} - {""} for concept in self.concepts]
        self._named: dict[str, set[int]] = defaultdict(set)
        for number, names in enumerate(self._names):
            for name in names:
                self._named[name].add(number)
        self._most_words_from: dict[str, int] = defaultdict(int)
        self._by_word: dict[str, list[str]] = defaultdict(list)
        self._by_length: dict[int, list[str]] = defaultdict(list)
        for name in self._named:
            words = name.split()
            self._most_words_from[words[0]] = max(self._most_words_from[words[0]], len(words))
            self._by_length[len(name)].append(name)
            for word in set(words):
                self._by_word[word].append(name)

    def bearing_on(self, texts: Iterable[str], lexicon: Iterable[LexiconEntry] = ()) -> tuple[Concept, ...]:
        """The concepts that the texts name, and those that could be taken for one of them.

        "Diabetes mellitus" brings "type 2 diabetes mellitus", "hyperkalaemia" brings "hypokalaemia", and
        "multiple sclerosis" brings "mitral stenosis" if both are also called "MS". A class brings its many kinds
        only if it is a whole answer. A text also counts in the forms that the lexicon gives it.
        """
        forms = _with_variants(set(map(_loosely, texts)), lexicon)
        written = {name for form in forms for name in self._names_in(form)}
        synonyms = {name for number in self._concepts_named(written) for name in self._names[number]}
        kept = synonyms | {other for name in synonyms for other in self._spelt_like(name)}
        for name in written:
            if len(longer := self._containing(name)) <= _MOST_KINDS or name in forms:
                kept.update(longer)
        return tuple(self.concepts[number] for number in sorted(self._concepts_named(kept)))

    def _concepts_named(self, names: Set[str]) -> set[int]:
        return {number for name in names for number in self._named[name]}

    def _names_in(self, text: str) -> Iterator[str]:
        """The longest name wins, as it does for the reader: "Marfan syndrome" does not name "syndrome" too."""
        words, covered = text.split(), 0
        for start, word in enumerate(words):
            last = min(len(words), start + self._most_words_from.get(word, 0))
            for end in range(last, max(start, covered), -1):
                if (name := " ".join(words[start:end])) in self._named:
                    yield name
                    covered = end
                    break

    def _containing(self, name: str) -> list[str]:
        candidates = min((self._by_word[word] for word in name.split()), key=len)
        return [other for other in candidates if f" {name} " in f" {other} "]

    def _spelt_like(self, name: str) -> Iterator[str]:
        if len(name) < _SHORTEST_MISTYPED:
            return
        for length in range(len(name) - _MOST_EDITS, len(name) + _MOST_EDITS + 1):
            others = self._by_length.get(length, [])
            found = process.extract(
                name, others, scorer=Levenshtein.distance, score_cutoff=_MOST_EDITS, limit=None
            )
            yield from (other for other, _, _ in found)


def with_vocabulary(
    settings: Settings, vocabulary: Vocabulary, answers: Iterable[tuple[str, str]]
) -> Settings:
    """Give the settings the concepts that bear on these answers, each an item's id and a text."""
    if not vocabulary.concepts:
        return replace(settings, vocabulary=())
    pairs = set(answers)
    scopes = {"", *(item_id for item_id, _ in pairs)}
    lexicon = own_or_shipped(settings.lexicon)
    entries = [entry for entry in lexicon if entry.item_id in scopes]
    return replace(settings, vocabulary=vocabulary.bearing_on({text for _, text in pairs}, entries))


def concepts_for(settings: Settings, item: Item) -> tuple[Concept, ...]:
    """Those of a model's concepts that bear on one of its items."""
    answers = ((item.item_id, reference.response) for reference in item.references)
    return with_vocabulary(settings, _indexed(settings.vocabulary), answers).vocabulary


_indexed = lru_cache(maxsize=2)(Vocabulary)


def scored_answers(*frames: pd.DataFrame | None) -> list[tuple[str, str]]:
    """The item and text of each row with a score, in frames of marked responses or key entries."""
    scored = (frame.dropna(subset="score") for frame in frames if frame is not None)
    return [pair for rows in scored for pair in zip(rows["item_id"], rows["response"], strict=True)]


def _joined(concepts: Iterable[Concept]) -> tuple[Concept, ...]:
    """Concepts of different vocabularies that have the same preferred name are one concept."""
    by_name: dict[str, list[Concept]] = defaultdict(list)
    for concept in concepts:
        by_name[concept.names[0].casefold()].append(concept)
    return tuple(concept for namesakes in by_name.values() for concept in _as_one(namesakes))


def _as_one(namesakes: Sequence[Concept]) -> Sequence[Concept]:
    sources = [concept.source for concept in namesakes]
    if len(set(sources)) < len(sources):
        return namesakes
    names = dict.fromkeys(name for concept in namesakes for name in concept.names)
    return [Concept(tuple(names), " and ".join(sources))]


def _with_variants(texts: set[str], lexicon: Iterable[LexiconEntry]) -> set[str]:
    """With the usual lexicon, "acute mi" gives "acute myocardial infarction", and "paracetamol" "acetaminophen"."""
    swaps: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for entry in lexicon:
        for old, new in permutations([_loosely(entry.term), _loosely(entry.variant)]):
            swaps[old.partition(" ")[0]].add((f" {old} ", f" {new} "))
    return texts | {
        f" {text} ".replace(old, new).strip()
        for text in texts
        for word in set(text.split())
        for old, new in swaps.get(word, ())
    }


def _loosely(text: str) -> str:
    """A spelling without accents, punctuation, possessives or plurals. The reader is the strict one."""
    plain = re.sub(
        r"[\u0300-\u036f]|['’]s\b|(?<=\w{3})s\b", "", unicodedata.normalize("NFD", text.casefold())
    )
    return " ".join(re.findall(r"\w+", plain))
