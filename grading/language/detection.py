"""Telling which language an exam, or one of its questions, is written in."""

import re
from functools import cache
from typing import Any

from grading.language.definition import Language

_FEWEST_WORDS = 4
_MOSTLY = 0.8
"""A text is in a language if the dictionary has this share of its words."""
_SURE = 0.5
_NOT_EXAM_LANGUAGES = ("la", "zxx")
"""The identifier takes medical terms for Latin, and codes for no language at all."""


def language_of(text: str, expected: Language, *, answers: str = "") -> str:
    """Give the code of the language that the text is plainly in, or else that of the expected one.

    If the text looks foreign by itself, its `answers` help to tell which language that is.
    """
    words = re.findall(r"[^\W\d_]{2,}", expected.fold(text.casefold()))
    too_short = len(words) < _FEWEST_WORDS and sum(not letter.isascii() for letter in "".join(words)) < 8
    if too_short or sum(map(expected.is_word, words)) >= _MOSTLY * len(words):
        return expected.code
    code, chance = _identifier().classify(f"{text} {answers}")
    return code if chance >= _SURE and code not in _NOT_EXAM_LANGUAGES else expected.code


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
