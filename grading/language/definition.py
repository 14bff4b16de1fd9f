"""What Second Marker knows of a language. `english.py` fills in every field, and so gives an example of each."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

_NOTHING = re.compile("(?!)")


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

    @cached_property
    def kind_of(self) -> dict[str, Kind]:
        return {word: kind for kind, listed in reversed([*self.kinds.items()]) for word in listed}

    @cached_property
    def opposite_prefixes(self) -> list[list[str]]:
        return [[a[:-1] for a in group if a.endswith("-")] for group, opposed in self.affixes if opposed]

    def is_word(self, word: str) -> bool:
        return word in self.dictionary()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def groups(text: str) -> list[frozenset[str]]:
    return [words(group) for group in text.split(";")]


def phrases(text: str) -> set[tuple[str, ...]]:
    return {tuple(phrase.split()) for phrase in text.split(";")}
