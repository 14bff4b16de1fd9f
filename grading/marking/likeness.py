"""How alike two answers are, by meaning, by letters and by terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from grading.wording.terms import parse

MEANING, LETTERS, TERMS = 0.5, 0.25, 0.25
NEAR = 0.5
_HASHING = {"n_features": 2**18, "alternate_sign": False, "binary": True, "dtype": np.float32}
_LETTERS = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), lowercase=False, **_HASHING)
_TERMS = HashingVectorizer(analyzer=lambda text: parse(text).keys or [text], **_HASHING)


@dataclass(frozen=True)
class Features:
    """One row a text. The two parts of a row together make a unit vector."""

    meaning: np.ndarray
    wording: sparse.csr_matrix

    @classmethod
    def of(cls, texts: Sequence[str], embeddings: np.ndarray) -> Self:
        parts = [LETTERS**0.5 * _LETTERS.transform(texts), TERMS**0.5 * _TERMS.transform(texts)]
        return cls(MEANING**0.5 * embeddings.astype(np.float32), sparse.hstack(parts, format="csr"))

    def __getitem__(self, rows: np.ndarray | slice) -> "Features":
        return Features(self.meaning[rows], self.wording[rows])

    def __add__(self, other: "Features") -> "Features":
        return Features(
            np.vstack([self.meaning, other.meaning]),
            sparse.vstack([self.wording, other.wording], format="csr"),
        )

    def likeness(self, other: "Features") -> np.ndarray:
        """These texts by the other's; 1 for the same text."""
        cosine = self.meaning @ other.meaning.T + (self.wording @ other.wording.T).toarray()
        return (1 - NEAR) * cosine + NEAR * cosine**3
