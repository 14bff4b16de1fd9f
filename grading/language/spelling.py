"""Telling a misspelling from another word."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA, Levenshtein

from grading.language.definition import Language


@lru_cache(maxsize=50_000)
def is_slip(typed: str, word: str, language: Language) -> bool:
    """Whether `typed`, which is in no dictionary, looks like a misspelling of `word`.

    No dictionary has every drug and eponym, so the kinds of change that tend to make another term are
    refused too: at a word's start, between opposed affixes, and between unrelated consonants.
    """
    if min(len(typed), len(word)) < 4 or (len(word) < 7 and not language.is_word(word)):
        return False
    return _is_likely_edit(typed, word, language) and _roots(typed, language).isdisjoint(
        _roots(word, language)
    )


def _is_likely_edit(typed: str, word: str, language: Language) -> bool:
    distance = OSA.distance(typed, word, score_cutoff=2)
    if distance == 2:
        return len(word) >= 8 and _sound(typed, language) == _sound(word, language)
    if distance != 1:
        return False
    edit, *more = Levenshtein.editops(typed, word)
    if more:  # Two letters changed places.
        return True
    if edit.tag != "replace":
        return edit.src_pos > 0 and len(word) > 4
    letters = frozenset((typed[edit.src_pos], word[edit.dest_pos]))
    if any(letters <= set(group) for group in language.sound_alikes):
        is_safe = language.is_word(word) and not word[2:].startswith(language.vowel_matters_before)
        return edit.src_pos > 1 or (edit.src_pos == 1 and is_safe)
    neighbours = (frozenset(pair) for row in language.keyboard for pair in pairwise(row))
    return edit.src_pos > 1 and len(word) > 5 and letters in neighbours


class Spellings:
    """Words, indexed so that a misspelling is compared with few of them."""

    def __init__(self, words: Iterable[str], language: Language) -> None:
        self._language = language
        self._by_trait: dict[str, list[str]] = defaultdict(list)
        for word in words:
            for trait in _traits(word, language):
                self._by_trait[trait].append(word)

    def near(self, typed: str, edits: int) -> set[str]:
        """The words, just so many edits away, that `typed` could be a slip for."""
        groups = (self._by_trait.get(trait, ()) for trait in _traits(typed, self._language))
        found = (
            process.extract(typed, words, scorer=OSA.distance, score_cutoff=edits, limit=None)
            for words in groups
        )
        return {word for matches in found for word, distance, _ in matches if distance == edits}


@lru_cache(maxsize=50_000)
def _traits(word: str, language: Language) -> tuple[str, ...]:
    """A slip shares one with its word. One edit spares the start or the end, bar a swap amid four letters."""
    if len(word) < 4:
        return ()
    ends = f"{word[:2]}-", f"-{word[-2:]}"
    return *ends, f"~{_sound(word, language)}" if len(word) > 4 else f"{word[0]}-{word[-1]}"


@lru_cache(maxsize=10_000)
def _roots(word: str, language: Language) -> frozenset[tuple[frozenset[str], str]]:
    """What is left of a word without each affix that it has. "Lactase" and "lactose" both leave "lact"."""
    return frozenset(
        (group, word.removeprefix(letters) if is_prefix else word.removesuffix(letters))
        for group, letters, is_prefix in _affixes(language)
        if letters in word and (word.startswith(letters) if is_prefix else word.endswith(letters))
    )


@cache
def _affixes(language: Language) -> list[tuple[frozenset[str], str, bool]]:
    """Each affix's group, its letters, and whether it is a prefix."""
    return [
        (group, affix.strip("-"), affix.endswith("-")) for group, _ in language.affixes for affix in group
    ]


@lru_cache(maxsize=50_000)
def _sound(word: str, language: Language) -> str:
    for pattern, replacement in language.respellings:
        word = pattern.sub(replacement, word)
    return word[:3].replace("y", "i") + re.sub("[aeiouy]", "", word[3:])
