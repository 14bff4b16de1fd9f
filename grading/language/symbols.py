"""Normalising that keeps letter case where it carries meaning: in chemical symbols, genotypes and units.

The database and model folders store this copy of a text: a change here needs a migration of both.
"""

import re
import unicodedata
from functools import cache, lru_cache

from grading.language.normalising import tidy

_TOKEN = re.compile(r"(?P<number>\b\d+ ?)?(?P<word>[^\W\d_][^\W_]*|[^\x00-\x7f])")
_GENOTYPE = re.compile(r"(?:([a-z])\1)+|x[a-w](?:x[a-w]|y)|i[abo]i[abo]?")
_SHOUTING = re.compile(r"[A-Z]{6}")
_WORDS = frozenset({"No", "In", "Si", "Ni"})
"""These open a sentence far more often than they name an element."""
_ELEMENTS_SPELT_AS_UNITS = frozenset({"Mg", "Cm", "Pm", "Fm"})
_NUMERALS = frozenset({"ii", "xx"})
_TURNS_ON_M = re.compile(r"[mnpuμµ]M|M(?i:|[gjlmuvw]|iu|hz|bq|pa)")
"""After a number, M is the one letter whose case changes a clinical unit: milli or mega, metre or molar."""
_LONGEST_SYMBOL = 12


def normalise_keeping_symbols(response: str) -> str:
    """As `normalise`, but "CO" and "Co", "Aa" and "aa", and "4 mM" and "4 mm" stay apart."""
    if response.isascii() and response.islower():
        return tidy(response)
    text = unicodedata.normalize("NFC", response)
    if text.isupper() and _SHOUTING.search(text) and " " in text.strip():
        return tidy(text.casefold())  # A sentence in capitals says nothing by its case.
    return tidy(_TOKEN.sub(_fold, text))


def _fold(found: re.Match[str]) -> str:
    number, word = found["number"] or "", found["word"]
    if number and _TURNS_ON_M.fullmatch(word):
        return number + "".join(letter if letter == "M" else letter.casefold() for letter in word)
    return number + (word if not word.islower() and _case_counts(word) else word.casefold())


@lru_cache(maxsize=10_000)
def _case_counts(word: str) -> bool:
    folded = word.casefold()
    if len(word) > _LONGEST_SYMBOL or word in _WORDS or folded in _NUMERALS:
        return False
    if _GENOTYPE.fullmatch(folded) or word in _ELEMENTS_SPELT_AS_UNITS:
        return True
    # "PCOS" could be read as elements in three ways, so of the longer formulae only mixed case is kept.
    formulae = _formulae(folded)
    return word in formulae and len(formulae) > 1 and (len(word) == 2 or not word.isupper())


def _formulae(folded: str) -> list[str]:
    """List the ways to read these letters as elements: "co" is CO or Co."""
    if not folded:
        return [""]
    heads = {folded[:1].upper(), folded[:2].capitalize()}
    known = [head for head in heads if head in _elements() or (len(head) == 1 and head.isdigit())]
    return [head + rest for head in known for rest in _formulae(folded[len(head) :])]


@cache
def _elements() -> frozenset[str]:
    import periodictable

    return frozenset(element.symbol for element in periodictable.elements if element.number)
