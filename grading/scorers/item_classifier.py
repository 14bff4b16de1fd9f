"""A small classifier for one item: logistic regression on character and word n-grams, and on embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import log_softmax
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from grading.language.reader import Reader
from grading.values.references import Item

INVERSE_PENALTY = 30.0
_HASHING = {"n_features": 2**20, "alternate_sign": False, "norm": None, "binary": True, "lowercase": False}
_VECTORISERS = (
    HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **_HASHING),
    HashingVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 3), **_HASHING),
)


@dataclass(frozen=True)
class Head:
    """The fitted regression, as plain arrays so that it saves as safetensors."""

    levels: np.ndarray
    columns: np.ndarray
    """The hashed n-grams that the item's references have."""
    weights: np.ndarray
    """One row a level: for those n-grams, then for the embedding."""
    bias: np.ndarray

    @classmethod
    def fit(cls, texts: Sequence[str], embeddings: np.ndarray | None, scores: np.ndarray) -> Self:
        """There must be two or more different scores."""
        ngrams = _ngrams(texts)
        columns = np.unique(ngrams.indices)
        levels, labels = np.unique(scores, return_inverse=True)
        regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=500)
        regression.fit(_beside(ngrams[:, columns], embeddings), labels)
        weights, bias = regression.coef_, regression.intercept_
        if len(levels) == 2:
            weights, bias = np.vstack([0 * weights, weights]), np.hstack([0 * bias, bias])
        return cls(levels, columns, np.ascontiguousarray(weights, dtype=np.float32), bias)

    def log_probabilities(self, texts: Sequence[str], embeddings: np.ndarray | None) -> np.ndarray:
        features = _beside(_ngrams(texts)[:, self.columns], embeddings)
        return log_softmax(features @ self.weights.T + self.bias, axis=1)


def _ngrams(texts: Sequence[str]) -> sparse.csr_matrix:
    """Rows are scaled before unknown n-grams are dropped, so an unfamiliar text gets a less confident answer."""
    return sparse.hstack(
        [normalize(vectoriser.transform(texts)) for vectoriser in _VECTORISERS], format="csr"
    )


def _beside(ngrams: sparse.csr_matrix, embeddings: np.ndarray | None) -> sparse.csr_matrix:
    return (
        ngrams if embeddings is None else sparse.hstack([ngrams, sparse.csr_matrix(embeddings)], format="csr")
    )


def rewritten_item(item: Item, reader: Reader) -> Item:
    return replace(item, references=tuple(replace(r, text=reader.rewrite(r.text)) for r in item.references))


def learnt_scores(item: Item) -> np.ndarray:
    """A reference that is disputed or held back teaches nothing, and has NaN."""
    return np.array([r.score if r.is_settled and not r.held_back else np.nan for r in item.references])


def fit_head(item: Item, embeddings: np.ndarray) -> Head | None:
    scores = learnt_scores(item)
    learnt = ~np.isnan(scores)
    if len(set(scores[learnt])) < 2:
        return None
    return Head.fit([r.text for r in compress(item.references, learnt)], embeddings[learnt], scores[learnt])
