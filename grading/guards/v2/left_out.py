"""What an item's own marks show about answers that nobody has seen, by leaving out each marked answer in turn."""

from collections.abc import Sequence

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
        from sklearn.feature_extraction.text import HashingVectorizer  # It is slow to import.

        self._letters = HashingVectorizer(
            analyzer="char_wb", ngram_range=(3, 4), alternate_sign=False, binary=True
        )
        self._vectors = self._letters.transform([reference.text for reference, _ in read] or [""])
        self._by_letters = (
            self._vectors.T.tocsr()
        )  # Turning a million columns into rows is slow, so do it once.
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
        likeness = (self._letters.transform([text]) @ self._by_letters).toarray().ravel()
        return bool(self._lean(likeness, score) <= self._limits[score])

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
            likeness = (self._vectors[at] @ self._by_letters).toarray().ravel()
            likeness[self._groups == at] = 0
            leans.append(self._lean(likeness, score))
        order = np.lexsort((-self._scores[self._left_out], leans))
        better = self._scores[self._left_out][order] > score
        counted = np.arange(1, len(order) + 1)
        safe = np.flatnonzero((np.cumsum(better) <= DESERVED_MORE * counted) & (counted >= FEWEST) & ~better)
        return float(np.array(leans)[order][safe[-1]]) if len(safe) else -np.inf

    def _lean(self, likeness: np.ndarray, score: float) -> float:
        """Above 0, a text is more like the answers with a higher score than like the others."""
        better, others = (
            np.sort(likeness[side])[-_NEIGHBOURS:] for side in (self._scores > score, self._scores <= score)
        )
        return float(better.mean() + better[-1] - others.mean() - others[-1])
