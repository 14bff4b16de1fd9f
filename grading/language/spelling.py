"""Telling a misspelling from another word."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA, Levenshtein

from grading.language.definition import Language


def is_slip(typed: str, word: str, language: Language) -> bool:
    """Whether `typed`, which is in no dictionary, looks like a misspelling of `word`.

    No dictionary has every drug and eponym, so the kinds of change that tend to make another term are
    refused too: at a word's start, between opposed affixes, and between unrelated consonants.
    """
    if (
        min(len(typed), len(word)) < 4
        or (len(word) < 7 and not language.is_word(word))
        or _roots(typed, language) & _roots(word, language)
    ):
        return False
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

    def near(self, typed: str) -> list[tuple[str, int]]:
        """The words within two edits that `typed` could be a slip for, each with its number of edits."""
        groups = (self._by_trait.get(trait, ()) for trait in _traits(typed, self._language))
        found = (
            process.extract(typed, words, scorer=OSA.distance, score_cutoff=2, limit=None) for words in groups
        )
        return sorted({(word, distance) for matches in found for word, distance, _ in matches})


@lru_cache(maxsize=10_000)
def _traits(word: str, language: Language) -> tuple[str, ...]:
    """A slip shares one with its word. One edit spares the start or the end, bar a swap amid four letters."""
    if len(word) < 4:
        return ()
    ends = f"{word[:2]}-", f"-{word[-2:]}"
    return *ends, f"~{_sound(word, language)}" if len(word) > 4 else f"{word[0]}-{word[-1]}"


@lru_cache(maxsize=10_000)
def _roots(word: str, language: Language) -> frozenset[tuple[frozenset[str], str]]:
    """What is left of a word without each affix that it has. "Lactase" and "lactose" both leave "lact"."""
    cuts = (
        (group, word.removeprefix(affix[:-1]) if affix.endswith("-") else word.removesuffix(affix[1:]))
        for group, _ in language.affixes
        for affix in group
    )
    return frozenset(cut for cut in cuts if cut[1] != word)


def _sound(word: str, language: Language) -> str:
    for pattern, replacement in language.respellings:
        word = pattern.sub(replacement, word)
    return word[:3].replace("y", "i") + re.sub("[aeiouy]", "", word[3:])
