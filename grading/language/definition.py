"""What Second Marker knows of a language. `english.py` fills in every field, and so gives an example of each."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

_NOTHING = re.compile("(?!)")


def without_accents(text: str) -> str:
    """Turn "barré" into "barre". The stroke in ≠ and the marks of other scripts carry meaning, so they stay."""
    if text.isascii():
        return text
    bases = (unicodedata.normalize("NFD", character)[0] for character in text)
    return "".join(b if b.isascii() and b.isalpha() else c for b, c in zip(bases, text, strict=True))


class Kind(StrEnum):
    WORD = "word"
    NUMBER = "number"
    FREQUENCY = "frequency"
    ROUTE = "route"
    SIDE = "side"
    SIGN = "sign"
    DIRECTION = "direction"
    NEGATION = "negation"
    HEDGE = "hedge"
    LINK = "link"
    """Orders what stands either side of it."""
    BREAK = "break"
    """Ends a clause or an entry in a list."""


class Replacements:
    """Patterns, each with its replacement, applied in order. One search passes over a text that has none of them."""

    def __init__(self, rules: Sequence[tuple[re.Pattern[str], str]]) -> None:
        self._rules = rules
        self._any = re.compile("|".join(pattern.pattern for pattern, _ in rules))

    def __call__(self, text: str) -> str:
        for pattern, replacement in self._rules if self._any.search(text) else ():
            text = pattern.sub(replacement, text)
        return text


class Affixes(NamedTuple):
    """Such as "hyper-" and "hypo-", or "-ase" and "-ose". One in place of another is never a slip of spelling."""

    group: frozenset[str]
    are_opposites: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Language:
    """Safety does not rest on the lists: a word in none of them counts, and needs a credited answer's support."""

    normalise: Callable[[str], str]
    dictionary: Callable[[], Set[str]]
    """Gives the correctly spelt words. It is called often, so it caches them."""
    kinds: Mapping[Kind, Set[str]]
    """The words of each kind. A word that is listed twice takes its first kind."""
    stem: Callable[[str], str] = str
    rewrites: Sequence[tuple[re.Pattern[str], str]] = ()
    token: re.Pattern[str] = re.compile(r"\d+(?:[.,:/]\d+)+|\w+|\S")
    same: Mapping[str, str] = field(default_factory=dict)
    fillers: Set[str] = frozenset()
    fillers_unless_before: Mapping[str, str] = field(default_factory=dict)
    optional: Set[str] = frozenset()
    labels: Set[str] = frozenset()
    label_phrases: Set[tuple[str, ...]] = frozenset()
    labelled: Set[str] = frozenset()
    passives: Sequence[tuple[str, str]] = ()
    negating_phrases: Set[tuple[str, ...]] = frozenset()
    negating_prefixes: Set[str] = frozenset()
    alternatives: Set[str] = frozenset()
    backward_links: Set[str] = frozenset()
    place_links: Set[str] = frozenset()
    opposites: Sequence[frozenset[str]] = ()
    affixes: Sequence[Affixes] = ()
    numbers: Mapping[str, str] = field(default_factory=dict)
    ordinals: Mapping[str, str] = field(default_factory=dict)
    number_word: re.Pattern[str] = _NOTHING
    roman_numeral: re.Pattern[str] = _NOTHING
    units: Mapping[str, str] = field(default_factory=dict)
    per: Set[str] = frozenset("/")
    not_units: Set[tuple[str, ...]] = frozenset()
    keyboard: Sequence[str] = ()
    sound_alikes: Sequence[str] = ()
    respellings: Sequence[tuple[re.Pattern[str], str]] = ()
    vowel_matters_before: tuple[str, ...] = ()
    fold: Callable[[str], str] = without_accents
    """Removes the accents that people leave out."""

    # Version 1 of the guards reads none of what follows.
    code: str = ""
    """Such as "de". It is empty for a language whose grammar Second Marker cannot read."""
    name: str = ""
    articles: Set[str] = frozenset()
    """The fillers that stand before a noun, possessives included."""
    distinct_fillers: Set[str] = frozenset()
    """The fillers that may be added or left out, but never take each other's place, as "in" and "on"."""
    contrast: Set[str] = frozenset()
    """The word that sets a rival aside in "GBS, not MG"."""
    asks_for_order: re.Pattern[str] = _NOTHING
    thousands_marks: str = ", '"
    number_phrases: Sequence[tuple[re.Pattern[str], str]] = ()
    out_of: Sequence[str] = ("/",)
    range_words: Sequence[str] = ("-",)
    comparisons: Mapping[str, str] = field(default_factory=lambda: {"<": "<"})

    @cached_property
    def kind_of(self) -> dict[str, Kind]:
        return {word: kind for kind, listed in reversed([*self.kinds.items()]) for word in listed}

    @cached_property
    def opposite_prefixes(self) -> list[list[str]]:
        return [[a[:-1] for a in group if a.endswith("-")] for group, opposed in self.affixes if opposed]

    @cached_property
    def apply_rewrites(self) -> Replacements:
        return Replacements(self.rewrites)

    @cached_property
    def apply_number_phrases(self) -> Replacements:
        return Replacements(self.number_phrases)

    def is_word(self, word: str) -> bool:
        return word in self.dictionary()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def groups(text: str) -> list[frozenset[str]]:
    return [words(group) for group in text.split(";")]


def phrases(text: str) -> set[tuple[str, ...]]:
    return {tuple(phrase.split()) for phrase in text.split(";")}
