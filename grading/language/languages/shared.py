"""What the supported languages have in common: signs, Greek letters, and the affixes of medical Latin and Greek."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, lru_cache, partial

from grading.language.definition import Kind, Language, without_accents, words
from grading.language.languages.english_v1 import ENGLISH
from grading.language.symbols import normalise_keeping_symbols

COMPARISONS = {"<": "<", ">": ">", "≤": "≤", "≥": "≥", "<=": "≤", ">=": "≥"}
_SIGNS = {Kind.HEDGE: words("?"), Kind.BREAK: words(", ; : . ( ) & /"), Kind.LINK: words("→ ←")}
_GREEK = [chr(code) for code in range(ord("α"), ord("ω") + 1) if chr(code) not in "μς"]
_SHORTEST_STEM = 4

BASE = Language(
    normalise=normalise_keeping_symbols,
    dictionary=frozenset,
    kinds=_SIGNS,
    # Only quotes, a joining hyphen and a closing "!" are dropped. Any other sign is a term.
    token=re.compile(
        r"""\w+|->|<-|(?<![\w)])-(?=ve\b)|(?<=\w)-(?![\w-])|-$|!(?= ?\w)(?<!\w!)|[^\w\s"'!—-]"""
    ),
    same={"->": "→", "<-": "←"},
    alternatives=words("/"),
    backward_links=words("←"),
    numbers={word: value for word, value in ENGLISH.numbers.items() if set(word) <= set("ivx")},
    roman_numeral=ENGLISH.roman_numeral,
    affixes=ENGLISH.affixes,
    keyboard=ENGLISH.keyboard,
    sound_alikes=ENGLISH.sound_alikes,
    respellings=ENGLISH.respellings,
    vowel_matters_before=("cro", "kro"),
    comparisons=COMPARISONS,
)
OTHER = replace(BASE, name="Another language", fold=str, numbers={})
"""For a language whose negations cannot be read. No word is dropped, stemmed or respelt."""


def with_signs(kinds: Mapping[Kind, str]) -> dict[Kind, frozenset[str]]:
    return {kind: words(kinds.get(kind, "")) | _SIGNS.get(kind, frozenset()) for kind in Kind}


def spell_out_greek(text: str) -> str:
    """Write "β-blocker" as "beta-blocker"."""
    for letter in filter(text.__contains__, _GREEK) if not text.isascii() else ():
        text = re.sub(rf"{letter}(-?)", rf"{unicodedata.name(letter).split()[-1].lower()} ", text)
    return " ".join(text.split())


def with_dictionary(
    language: Language, *, endings: str, spelt_out: Mapping[str, str] | None = None
) -> Language:
    """Give a language the spelling dictionary for its code, and what follows from that.

    An accent may be left out unless that makes another word, as with "año" and "ano". `spelt_out` is for letters that
    have a customary spelling without one. `endings` come off a word, in order, where that leaves a word.
    """
    table = str.maketrans(dict(spelt_out or {}))

    def bare(word: str) -> str:
        return without_accents(word.translate(table))

    @cache
    def load() -> tuple[frozenset[str], frozenset[str]]:
        from spellchecker import SpellChecker

        listed = {word.casefold().translate(table) for word in SpellChecker(language.code)}
        spellings = Counter(map(without_accents, listed))
        return frozenset(listed | set(spellings)), frozenset(word for word, n in spellings.items() if n > 1)

    def fold(text: str) -> str:
        if text.isascii():
            return text
        return re.sub(
            r"\w+", lambda m: m[0].translate(table) if bare(m[0]) in load()[1] else bare(m[0]), text
        )

    def dictionary() -> frozenset[str]:
        return load()[0]

    return replace(language, dictionary=dictionary, fold=fold, stem=partial(_stem, endings, dictionary))


# The cache holds examinees' words, so it is at the top of the module, where `forget_everything` finds it.
@lru_cache(maxsize=100_000)
def _stem(endings: str, dictionary: Callable[[], frozenset[str]], word: str) -> str:
    for base in (word.removesuffix(ending) for ending in endings.split() if word.endswith(ending)):
        if len(base) >= _SHORTEST_STEM and base in dictionary():
            return _stem(endings, dictionary, base)
    return word


def patterns(replacements: Mapping[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in replacements.items()]
