"""Choosing, from vocabularies of many thousands of concepts, the few that a model needs."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from grading.language.registry import lexicon_for
from grading.values.settings import Concept, Settings

_Words = tuple[str, ...]

_MOST_EDITS = 2
_SHORTEST_MISTYPED = 5
"""Every short abbreviation is within two edits of most others, and no reader forgives a slip in one."""


class Vocabulary:
    """The concepts of one or more vocabularies, indexed by name."""

    def __init__(self, concepts: Iterable[Concept] = ()) -> None:
        self.concepts = _joined(concepts)
        self._names = [{_words(name) for name in concept.names} - {()} for concept in self.concepts]
        self._named: dict[_Words, set[int]] = defaultdict(set)
        self._longest_from: dict[str, int] = defaultdict(int)
        self._by_word: dict[str, set[_Words]] = defaultdict(set)
        for number, names in enumerate(self._names):
            for name in names:
                self._named[name].add(number)
                self._longest_from[name[0]] = max(self._longest_from[name[0]], len(name))
                for word in name:
                    self._by_word[word].add(name)
        self._spellings = {name: " ".join(name) for name in self._named}

    def bearing_on(self, texts: Iterable[str]) -> tuple[Concept, ...]:
        """The concepts that the texts name, and those that could be taken for one of them.

        "Diabetes mellitus" brings "type 2 diabetes mellitus", "hyperkalaemia" brings "hypokalaemia", and
        "multiple sclerosis" brings "mitral stenosis" if both are also called "MS".
        """
        written = {name for text in texts for name in self._names_in(_words(text))}
        synonyms = {name for number in self._concepts_named(written) for name in self._names[number]}
        longer = {other for name in written for other in self._containing(name)}
        alike = {other for name in synonyms for other in self._spelt_like(name)}
        kept = self._concepts_named(synonyms | longer | alike)
        return tuple(self.concepts[number] for number in sorted(kept))

    def _concepts_named(self, names: Set[_Words]) -> set[int]:
        return {number for name in names for number in self._named[name]}

    def _names_in(self, words: _Words) -> Iterator[_Words]:
        """The longest name wins, as it does for the reader: "Marfan syndrome" does not name "syndrome" too."""
        covered = 0
        for start, word in enumerate(words):
            last = min(len(words), start + self._longest_from.get(word, 0))
            for end in range(last, max(start, covered), -1):
                if words[start:end] in self._named:
                    yield words[start:end]
                    covered = end
                    break

    def _containing(self, name: _Words) -> Iterator[_Words]:
        candidates = min((self._by_word[word] for word in name), key=len)
        return (
            other for other in candidates if f" {self._spellings[name]} " in f" {self._spellings[other]} "
        )

    def _spelt_like(self, name: _Words) -> list[_Words]:
        if len(spelling := self._spellings[name]) < _SHORTEST_MISTYPED:
            return []
        found = process.extract(
            spelling, self._spellings, scorer=OSA.distance, score_cutoff=_MOST_EDITS, limit=None
        )
        return [other for _, _, other in found]


def with_vocabulary(
    settings: Settings, vocabulary: Vocabulary, answers: Iterable[tuple[str, str]]
) -> Settings:
    """Give the settings the concepts that bear on these answers, each an item's id and a text.

    An answer counts both as typed and as the lexicon rewrites it, so "MI" names myocardial infarction.
    """
    if not vocabulary.concepts:
        return replace(settings, vocabulary=())
    lexicon = lexicon_for(settings)
    typed = {(item_id, lexicon.language.normalise(text)) for item_id, text in set(answers)}
    texts = {form for item_id, text in typed for form in (text, lexicon.canonical(text, item_id))}
    return replace(settings, vocabulary=vocabulary.bearing_on(texts))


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


def _words(text: str) -> _Words:
    """A loose spelling, without accents, punctuation, possessives or plurals. The reader is the strict one."""
    plain = re.sub(r"[\u0300-\u036f]|['’]s\b", "", unicodedata.normalize("NFD", text.casefold()))
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in re.findall(r"\w+", plain))
