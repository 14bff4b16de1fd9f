"""How alike two answers are, by meaning, by letters and by terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from grading.language.terms import Statement

MEANING, LETTERS, TERMS = 0.55, 0.3, 0.15
"""The share of a likeness that each kind of feature gives."""
_HASHING = {"n_features": 2**17, "alternate_sign": False, "binary": True, "dtype": np.float32}
_LETTERS = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), lowercase=False, **_HASHING)
_TERMS = HashingVectorizer(analyzer=list, **_HASHING)


def shares_of_letters(texts: Sequence[str], wordings: Sequence[str]) -> np.ndarray:
    """A matrix of texts by wordings: the share of the wording's runs of letters that the text has."""
    found, wanted = (_LETTERS.transform(each).sign() for each in (texts, wordings))
    return (found @ wanted.T).toarray() / np.maximum(wanted.getnnz(axis=1), 1)


def likeness_of_letters(texts: Sequence[str], wordings: Sequence[str]) -> np.ndarray:
    """A matrix of texts by wordings: the cosine between their runs of letters."""
    return (_LETTERS.transform(texts) @ _LETTERS.transform(wordings).T).toarray()


@dataclass(frozen=True)
class Features:
    """One row a text. The two parts of a row together make a unit vector."""

    meaning: np.ndarray
    wording: sparse.csr_matrix

    @classmethod
    def of(cls, texts: Sequence[str], statements: Sequence[Statement], embeddings: np.ndarray) -> Self:
        terms = [statement.keys or [text] for statement, text in zip(statements, texts, strict=True)]
        parts = [LETTERS**0.5 * _LETTERS.transform(texts), TERMS**0.5 * _TERMS.transform(terms)]
        meaning = MEANING**0.5 * normalize(embeddings).astype(np.float32)
        return cls(meaning, sparse.hstack(parts, format="csr"))

    def __getitem__(self, rows: np.ndarray | slice) -> "Features":
        return Features(self.meaning[rows], self.wording[rows])

    def __add__(self, other: "Features") -> "Features":
        return Features(
            np.vstack([self.meaning, other.meaning]),
            sparse.vstack([self.wording, other.wording], format="csr"),
        )

    def likeness(self, other: "Features") -> np.ndarray:
        """A matrix of these texts by the other's, with 1 for the same text."""
        return self.meaning @ other.meaning.T + (self.wording @ other.wording.T).toarray()

    def total(self, weights: np.ndarray) -> "Features":
        """One row, whose likeness to a text is the weighted sum of the likenesses of all these."""
        row = weights.astype(np.float32)[None]
        return Features(row @ self.meaning, sparse.csr_matrix(row) @ self.wording)
