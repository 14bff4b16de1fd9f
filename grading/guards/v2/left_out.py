"""What an item's own marks show about answers that nobody has seen, by leaving out each marked answer in turn."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import sqrt

import numpy as np

from grading.language.terms import Statement
from grading.values.references import Reference

FEWEST = 6
"""So many left-out answers must bear a low score out before a new answer may get it."""
DESERVED_MORE = 0.03
"""Of those, at most this share may have had a higher mark."""
_NEIGHBOURS = 3
_MOST_LEFT_OUT = 2000


class LeftOutMarks:
    """It compares letters alone, so it shares nothing with the model whose score it checks."""

    def __init__(self, read: Sequence[tuple[Reference, Statement]]) -> None:
        self._texts = [reference.text for reference, _ in read]
        having, sizes = defaultdict(list), []
        for at, runs in enumerate(map(_letter_runs, self._texts)):
            sizes.append(len(runs))
            for run in runs:
                having[run].append(at)
        self._having = {run: np.array(positions) for run, positions in having.items()}
        self._norms = np.sqrt(sizes)
        self._scores = np.array([reference.score for reference, _ in read])
        # An answer is left out together with its other spellings, and one of them stands for all.
        first = {statement.outline: at for at, (_, statement) in reversed(list(enumerate(read)))}
        self._groups = np.array([first[statement.outline] for _, statement in read])
        marked = [at for at in sorted(first.values()) if read[at][0].examinees]
        self._left_out = np.array(marked[:: len(marked) // _MOST_LEFT_OUT + 1], dtype=int)
        self._limits: dict[float, float] = {}

    def bear_out(self, text: str, score: float) -> bool:
        """Whether left-out answers that looked as little like a better one nearly always had this score or less."""
        if score not in self._limits:
            self._limits[score] = self._limit(score)
        if self._limits[score] == -np.inf:
            return False
        return self._lean(self._likeness(text), score) <= self._limits[score]

    def _likeness(self, text: str) -> np.ndarray:
        """The cosine between the text's runs of letters and each marked answer's."""
        runs = _letter_runs(text)
        lists = [self._having[run] for run in runs if run in self._having]
        if not lists:
            return np.zeros(len(self._norms))
        return np.bincount(np.concatenate(lists), minlength=len(self._norms)) / (
            self._norms * sqrt(len(runs))
        )

    def _limit(self, score: float) -> float:
        """Find how far an answer may lean towards the better ones, and still nearly always deserve no more."""
        if (
            len(self._left_out) < FEWEST
            or not (self._scores > score).any()
            or not (self._scores <= score).any()
        ):
            return -np.inf
        leans = []
        for at in self._left_out:
            likeness = self._likeness(self._texts[at])
            likeness[self._groups == at] = 0
            leans.append(self._lean(likeness, score))
        order = np.lexsort((-self._scores[self._left_out], leans))
        better = self._scores[self._left_out][order] > score
        counted = np.arange(1, len(order) + 1)
        safe = np.flatnonzero((np.cumsum(better) <= DESERVED_MORE * counted) & (counted >= FEWEST) & ~better)
        return float(np.array(leans)[order][safe[-1]]) if len(safe) else -np.inf

    def _lean(self, likeness: np.ndarray, score: float) -> float:
        """Above 0, a text is more like the answers with a higher score than like the others."""
        is_better = self._scores > score
        return _nearness(likeness[is_better]) - _nearness(likeness[~is_better])


def _nearness(likeness: np.ndarray) -> float:
    """The likeness of the nearest answer, plus the mean of the nearest few."""
    likeness.sort()
    nearest = likeness[-_NEIGHBOURS:].tolist()
    return nearest[-1] + sum(nearest) / len(nearest)


def _letter_runs(text: str) -> set[str]:
    return set().union(*map(_runs_in_word, text.lower().split()))


@lru_cache(maxsize=10_000)
def _runs_in_word(word: str) -> frozenset[str]:
    """Every three and four letters together, with a space at either end of the word."""
    padded = f" {word} "
    return frozenset(padded[at : at + size] for size in (3, 4) for at in range(len(padded) - size + 1))
