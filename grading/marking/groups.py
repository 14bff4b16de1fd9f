"""Answers so alike that a person would mark them together."""

from collections.abc import Sequence

import numpy as np

from grading.wording.terms import parse


def group(texts: Sequence[str], embeddings: np.ndarray) -> np.ndarray:
    numbers: dict[tuple[str, ...] | str, int] = {}
    return np.array([numbers.setdefault(parse(t).outline or t, len(numbers)) for t in texts], dtype=int)
