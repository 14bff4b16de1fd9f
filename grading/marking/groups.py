"""Answers so alike that a person would mark them together.

An embedding cannot be trusted with this alone: it puts "north" beside "south". So no word may be exchanged for
another, and the embedding only judges whether an added word matters.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from grading.guards.v1.differences import contrast
from grading.language.definition import Kind, Language
from grading.language.terms import Statement

CLOSE = 0.7
"""The least cosine between texts that differ in small words, which can be most of what a text says."""
VERY_CLOSE = 0.92
"""The least cosine between a text and the same text with one more word."""
ENCODER_LANGUAGE = "en"
"""In any other language the embedding cannot judge an added word, so every word counts."""


class _Wording(NamedTuple):
    outline: tuple[str, ...]
    small_words: tuple[str, ...] = ()
    """Those that an outline leaves out, though one is not another: "in" and "on"."""


def group(
    texts: Sequence[str],
    statements: Sequence[Statement],
    counts: np.ndarray,
    embeddings: np.ndarray,
    language: Language,
) -> np.ndarray:
    """The number of each text's group. The texts are as a `Reader` rewrote them, and the statements as it read them."""
    words = [re.findall(r"\w+", text) for text in texts]
    # A text of small words only has no outline, and such texts need not be alike.
    wordings = [
        _Wording(statement.outline or ("", text), tuple(w for w in own if w in language.distinct_fillers))
        for statement, text, own in zip(statements, texts, words, strict=True)
    ]
    commonest: dict[_Wording, int] = {}
    verbs: dict[_Wording, set[str]] = defaultdict(set)
    for row in sorted(range(len(texts)), key=lambda row: (-counts[row], texts[row])):
        if embeddings[row] @ embeddings[commonest.setdefault(wordings[row], row)] < CLOSE:
            wordings[row] = _Wording(("", texts[row]))
        verbs[wordings[row]].update(word for word in words[row] if word in language.optional)

    # A wording pairs up once at most: two additions to one answer could contradict each other.
    leaders: dict[_Wording, _Wording] = {}
    for wording, row in commonest.items() if language.code == ENCODER_LANGUAGE else ():
        for outline in _less_one_word(statements[row], language):
            shorter = wording._replace(outline=outline)
            is_free = shorter in commonest and shorter not in leaders and wording not in leaders
            # An outline leaves out "give", so "take blood" only seems to add a word to "give blood".
            only_adds = is_free and verbs[shorter] <= set(words[row])
            if only_adds and embeddings[row] @ embeddings[commonest[shorter]] >= VERY_CLOSE:
                leaders[wording] = leaders[shorter] = shorter
    numbers: dict[_Wording, int] = {}
    return np.array([numbers.setdefault(leaders.get(each, each), len(numbers)) for each in wordings])


def _less_one_word(statement: Statement, language: Language) -> Iterator[tuple[str, ...]]:
    outline = statement.outline
    # The first word is never an extra: it may be the instruction, as in "stop aspirin".
    for at, term in enumerate(statement.terms[1 : len(outline)], 1):
        # A short word is likely to be a label, as in "hepatitis b", and one with a capital is a symbol.
        is_plain = term.kind == Kind.WORD and len(term.key) > 3 and term.key.isalpha() and term.key.islower()
        has_opposite = any(term.key in opposites for opposites in language.opposites)
        if is_plain and not has_opposite and not contrast([term], statement.terms, language):
            yield outline[:at] + outline[at + 1 :]
