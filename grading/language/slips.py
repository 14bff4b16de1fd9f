"""Which differences between two texts may pass as slips of spelling, and which never do."""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Self

from rapidfuzz.distance import OSA

from grading.language.definition import Language

SHORT_WORD = 4
"""In a word of this many letters or fewer, one slip usually makes another word."""
LONGEST_ABBREVIATION = 7

# A number, a word, or a sign. Punctuation is none of these, and nor is a hyphen between letters.
_TOKEN = re.compile(r"""\d+(?:[.,:]\d+)+|\w+|(?<![^\W\d])-|-(?![^\W\d])|[^\w\s.,;:!?"()-]""")
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]+")


@dataclass(frozen=True, slots=True)
class Wording:
    """A normalised text, taken apart for fuzzy matching."""

    text: str
    fixed: tuple[str, ...]
    """Its short words, abbreviations, numbers and signs, in order. A match must have just the same."""
    words: frozenset[str]
    supplied: frozenset[str]
    """The words that the lexicon wrote in place of what was typed."""

    @classmethod
    def of(cls, text: str, *, typed: str, abbreviations: Set[str], language: Language) -> Self:
        tokens = _tokens(text)
        fixed = tuple(token for token in tokens if token in abbreviations or _is_fixed(token, language))
        words = frozenset(tokens)
        return cls(text, fixed, words, frozenset() if typed == text else words.difference(_tokens(typed)))


def may_be_slips(one: Wording, other: Wording, known: Set[str]) -> bool:
    """`known` are correctly spelt words, so that one of them in place of another is no slip."""
    only_one, only_other = one.words - other.words, other.words - one.words
    return (
        one.fixed == other.fixed
        and (known.isdisjoint(only_one) or known.isdisjoint(only_other))
        and all(_is_misspelt_in(word, only_other) for word in only_one & one.supplied)
        and all(_is_misspelt_in(word, only_one) for word in only_other & other.supplied)
    )


def abbreviations_in(responses: Iterable[str], language: Language) -> frozenset[str]:
    """The words typed in capitals, normalised. A whole sentence in capitals shows none."""
    return frozenset(
        language.normalise(word)
        for response in responses
        if not response.islower() and (not response.isupper() or len(response.split()) == 1)
        for word in re.findall(r"\w+", response)
        if word.removesuffix("s").isupper() and len(word) <= LONGEST_ABBREVIATION
    )


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.replace("'", ""))


def _is_fixed(token: str, language: Language) -> bool:
    return (
        len(token) <= SHORT_WORD
        or not token.isalpha()
        or bool(language.number_word.fullmatch(token) or _CONSONANTS.fullmatch(token))
    )


def _is_misspelt_in(word: str, others: Set[str]) -> bool:
    return any(OSA.distance(word, other, score_cutoff=1) <= 1 for other in others)
