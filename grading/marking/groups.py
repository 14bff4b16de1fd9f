"""Answers so alike that a person would mark them together.

An embedding cannot be trusted with this alone: it puts "north" beside "south". So no word may be exchanged for
another, and the embedding only judges whether an added word matters.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from grading.guards.v1.differences import contrast
from grading.language.definition import Kind
from grading.language.languages.english_v1 import ENGLISH
from grading.language.terms import Statement, parse

CLOSE = 0.7
"""The least cosine between texts that differ in small words, which can be most of what a text says."""
VERY_CLOSE = 0.92
"""The least cosine between a text and the same text with one more word."""
_HAS_OPPOSITE = frozenset().union(*ENGLISH.opposites)

_Outline = tuple[str, ...]


def group(texts: Sequence[str], counts: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
    """The number of each text's group. The texts are as a `Reader` rewrote them."""
    statements = [parse(text, ENGLISH) for text in texts]
    # A text of small words only has no outline, and such texts need not be alike.
    outlines = [statement.outline or ("", text) for statement, text in zip(statements, texts, strict=True)]
    commonest: dict[_Outline, int] = {}
    for row in sorted(range(len(texts)), key=lambda row: (-counts[row], texts[row])):
        if embeddings[row] @ embeddings[commonest.setdefault(outlines[row], row)] < CLOSE:
            outlines[row] = ("", texts[row])

    # An outline pairs up once at most: two additions to one answer could contradict each other.
    leaders: dict[_Outline, _Outline] = {}
    for outline, row in commonest.items():
        for shorter in _less_one_word(statements[row]):
            is_free = shorter in commonest and shorter not in leaders and outline not in leaders
            if is_free and embeddings[row] @ embeddings[commonest[shorter]] >= VERY_CLOSE:
                leaders[outline] = leaders[shorter] = shorter
    numbers: dict[_Outline, int] = {}
    return np.array([numbers.setdefault(leaders.get(each, each), len(numbers)) for each in outlines])


def _less_one_word(statement: Statement) -> Iterator[_Outline]:
    outline = statement.outline
    for at, term in enumerate(statement.terms[: len(outline)]):
        # A short word is likely to be a label, as in "hepatitis b".
        is_plain = term.kind == Kind.WORD and len(term.key) > 3 and term.key.isalpha()
        if is_plain and term.key not in _HAS_OPPOSITE and not contrast([term], statement.terms, ENGLISH):
            yield outline[:at] + outline[at + 1 :]
