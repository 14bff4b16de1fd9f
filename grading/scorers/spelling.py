"""How alike texts are in spelling: the evidence and the map of every scorer that has no embeddings."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from sklearn.feature_extraction.text import HashingVectorizer

from grading.scorers.neighbours import Comparison
from grading.scorers.per_item import PerItem
from grading.training.encoders.batching import Reading
from grading.values.references import Item

_NGRAMS = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 3), n_features=256, lowercase=False)
_NO_SPREAD = 1e-9


def compare_spelling(item: Item, texts: Sequence[str]) -> Comparison:
    """Set normalised texts against the references of `item`, which must have some."""
    references = _references_of(item)
    return Comparison(
        similarity=ratios(texts, references.texts),
        map_points=references.map_points(texts),
        readings=[Reading()] * len(texts),
        reference_readings=[Reading()] * len(references.texts),
    )


def ratios(texts: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """The Levenshtein ratio, 1 - (insertions + deletions) / (sum of both lengths). One row a text."""
    return cdist(texts, others, scorer=Indel.normalized_similarity, dtype=np.float64)


class _References:
    def __init__(self, item: Item) -> None:
        self.texts = [reference.text for reference in item.references]
        self.centre, self.axes = _fit_map(self.texts)

    def map_points(self, texts: Sequence[str]) -> np.ndarray:
        if not texts:
            return np.empty((0, 2))
        return _NGRAMS.transform(texts) @ self.axes - self.centre @ self.axes


_references_of = PerItem(_References)


def _fit_map(references: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Find the centre and the first two principal axes, one a column; zero where the texts span no direction."""
    vectors = _NGRAMS.transform(references)
    centre = np.asarray(vectors.mean(axis=0)).ravel()
    covariance = (vectors.T @ vectors).toarray() / len(references) - np.outer(centre, centre)
    spreads, directions = np.linalg.eigh(covariance)
    axes = directions[:, [-1, -2]] * (spreads[[-1, -2]] > _NO_SPREAD)
    # Which way an axis points is otherwise up to the linear algebra library.
    return centre, axes * np.where(np.arange(len(axes)) @ axes < 0, -1, 1)
