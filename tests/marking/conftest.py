from collections.abc import Sequence

import numpy as np
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

from benchmarks.marking import Embed


@pytest.fixture
def embed() -> Embed:
    vectoriser = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 3), n_features=128)

    def letters(texts: Sequence[str]) -> np.ndarray:
        return vectoriser.transform(texts).toarray()

    return letters
