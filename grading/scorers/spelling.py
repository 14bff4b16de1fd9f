"""How alike texts are in spelling: the evidence and the map of every scorer that has no embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from sklearn.feature_extraction.text import HashingVectorizer

from grading.references import Item
from grading.scorers.protocol import Comparison, Reading

_NGRAMS = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 3), n_features=256, lowercase=False)
_NO_SPREAD = 1e-9


def compare_spelling(item: Item, texts: Sequence[str]) -> Comparison:
    """Normalised texts against the references of `item`, which must have some."""
    references = tuple(reference.text for reference in item.references)
    return Comparison(
        similarity=ratios(texts, references),
        places=_fit_map(references).places(texts),
        readings=[Reading()] * len(texts),
        reference_readings=[Reading()] * len(references),
    )


def ratios(texts: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """The Levenshtein ratio, 1 - (insertions + deletions) / (sum of both lengths). One row a text."""
    return cdist(texts, others, scorer=Indel.normalized_similarity, dtype=np.float64)


@dataclass(frozen=True)
class _Map:
    centre: np.ndarray
    axes: np.ndarray
    """The references' first two principal axes, one a column; zero where they span no direction."""

    def places(self, texts: Sequence[str]) -> np.ndarray:
        if not texts:
            return np.empty((0, 2))
        return _NGRAMS.transform(texts) @ self.axes - self.centre @ self.axes


@lru_cache(maxsize=256)
def _fit_map(references: tuple[str, ...]) -> _Map:
    vectors = _NGRAMS.transform(references)
    centre = np.asarray(vectors.mean(axis=0)).ravel()
    covariance = (vectors.T @ vectors).toarray() / len(references) - np.outer(centre, centre)
    spreads, directions = np.linalg.eigh(covariance)
    axes = directions[:, [-1, -2]] * (spreads[[-1, -2]] > _NO_SPREAD)
    # Which way an axis points is otherwise up to the linear algebra library.
    return _Map(centre, axes * np.where(np.arange(len(axes)) @ axes < 0, -1, 1))
