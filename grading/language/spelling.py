"""Telling a misspelling from another word."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, Levenshtein

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {frozenset(row[at : at + 2]) for row in _KEYBOARD for at in range(len(row) - 1)}
_SOUND_ALIKES = ("aeiouy", "ckq", "csz", "fv", "gj", "dt")
_OPPOSED_STARTS = ("hyper hypo", "inter intra", "infra intra", "ante anti", "pre pro", "per pre", "para peri")
_OPPOSED_ENDS = (
    "ase ose",
    "ate ite ide",
    "ane ene ine one yne",
    "ol al",
    "cyte cide",
    "tomy stomy",
    "ia ica",
)
_SOUNDS = [
    (re.compile(old), new) for old, new in [("ph", "f"), ("c?k|c", "k"), ("z", "s"), (r"(.)\1", r"\1")]
]


@cache
def _dictionary() -> frozenset[str]:
    """A modern list, and Webster's of 1934, which has more anatomy. Both ship inside their packages."""
    from english_words import get_english_words_set
    from spellchecker import SpellChecker

    return frozenset(SpellChecker().word_frequency.keys()) | get_english_words_set(["web2"], lower=True)


def is_word(word: str) -> bool:
    return word in _dictionary()


def without_accents(text: str) -> str:
    """Of Latin letters only: the stroke in ≠, and other scripts' marks, carry meaning."""
    if text.isascii():
        return text
    bases = (unicodedata.normalize("NFD", character)[0] for character in text)
    return "".join(b if b.isascii() and b.isalpha() else c for b, c in zip(bases, text, strict=True))


def is_slip(typed: str, word: str) -> bool:
    """Whether `typed`, which is in no dictionary, looks like a misspelling of `word`.

    No dictionary has every drug and eponym, so the kinds of change that tend to make another term are
    refused too: at a word's start, between opposed affixes, and between unrelated consonants.
    """
    if (
        min(len(typed), len(word)) < 4
        or (len(word) < 7 and not is_word(word))
        or _has_opposed_affix(typed, word)
    ):
        return False
    distance = OSA.distance(typed, word, score_cutoff=2)
    if distance == 2:
        return len(word) >= 8 and _sound(typed) == _sound(word)
    if distance != 1:
        return False
    edit, *more = Levenshtein.editops(typed, word)
    if more:  # Two letters changed places.
        return True
    if edit.tag != "replace":
        return edit.src_pos > 0 and len(word) > 4
    letters = frozenset((typed[edit.src_pos], word[edit.dest_pos]))
    if any(letters <= set(group) for group in _SOUND_ALIKES):
        return edit.src_pos > 1 or (edit.src_pos == 1 and is_word(word) and not word[2:].startswith("cro"))
    return edit.src_pos > 1 and len(word) > 5 and letters in _NEIGHBOURS


class Spellings:
    """Words, indexed so that a misspelling is compared with few of them."""

    def __init__(self, words: Iterable[str]) -> None:
        self._by_trait: dict[str, list[str]] = defaultdict(list)
        for word in words:
            for trait in _traits(word):
                self._by_trait[trait].append(word)

    def near(self, typed: str) -> list[tuple[str, int]]:
        """Words and their distances, among them all for which `is_slip` holds."""
        groups = (self._by_trait.get(trait, ()) for trait in _traits(typed))
        found = (
            process.extract(typed, words, scorer=OSA.distance, score_cutoff=2, limit=None) for words in groups
        )
        return sorted({(word, distance) for matches in found for word, distance, _ in matches})


@lru_cache(maxsize=10_000)
def _traits(word: str) -> tuple[str, ...]:
    """A slip shares one with its word. One edit spares the start or the end, bar a swap amid four letters."""
    if len(word) < 4:
        return ()
    ends = f"{word[:2]}-", f"-{word[-2:]}"
    return *ends, f"~{_sound(word)}" if len(word) > 4 else f"{word[0]}-{word[-1]}"


def _has_opposed_affix(one: str, other: str) -> bool:
    for groups, strip in [(_OPPOSED_STARTS, str.removeprefix), (_OPPOSED_ENDS, str.removesuffix)]:
        for group in map(str.split, groups):
            rests = [{strip(word, affix) for affix in group} - {word} for word in (one, other)]
            if rests[0] & rests[1]:
                return True
    return False


def _sound(word: str) -> str:
    for pattern, replacement in _SOUNDS:
        word = pattern.sub(replacement, word)
    return word[:3].replace("y", "i") + re.sub("[aeiouy]", "", word[3:])
