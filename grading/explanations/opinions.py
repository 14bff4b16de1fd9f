"""Asking a judge about the few passages of an answer that might make a point."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from grading.explanations.likeness import likeness_of_letters, shares_of_letters
from grading.values.judge import Judge

MOST_WORDINGS = 3
"""A judge is slow, and is misled by wordings that have little to do with the answer."""
_SENTENCE_END = re.compile(r"(?<=[.;!?])(?!\d)\s*")


class Opinion(NamedTuple):
    wording: int
    """The wording's position in the rubric."""
    makes: float
    """The probability that the answer makes the wording's point."""
    denies: float
    """The probability that the answer contradicts it."""


def passages_of(text: str) -> list[str]:
    """Cut an answer into sentences, leaving out the numbers of a list."""
    return [passage for passage in _SENTENCE_END.split(text) if len(passage) > 2] or [text]


def ask(judge: Judge, wordings: Sequence[str], texts: Sequence[str]) -> list[list[Opinion]]:
    """Ask about the wordings that share most letters with each text, each beside the sentence most like it.

    So the judge never sees a sentence that is beside the point, such as one addressed to the marker.
    """
    if not texts:
        return []
    closest = np.argsort(-shares_of_letters(texts, wordings), axis=1, kind="stable")[:, :MOST_WORDINGS]
    pairs = []
    for text, positions in zip(texts, closest, strict=True):
        passages = passages_of(text)
        best = likeness_of_letters(passages, wordings).argmax(axis=0)
        pairs += [(passages[best[position]], wordings[position]) for position in positions]
    chances = iter(judge.chances(pairs).tolist())
    return [
        [Opinion(at, *pair) for at, pair in zip(positions, islice(chances, len(positions)), strict=True)]
        for positions in closest.tolist()
    ]
