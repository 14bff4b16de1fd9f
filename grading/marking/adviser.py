"""For one item: a suggested score for each answer, and how much asking a person about it would settle."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr

from grading.lexicon import Lexicon
from grading.marking.groups import group
from grading.marking.likeness import Features
from grading.marking.probit import Posterior
from grading.references import Item, Reference
from grading.wording.reader import Reader

SIGNAL, SHARED = 16.0, 1.0


class Adviser:
    def __init__(
        self,
        item_id: str,
        question: str,
        counts: Mapping[str, int],
        embed: Callable[[Sequence[str]], np.ndarray],
        lexicon: Lexicon,
    ) -> None:
        self._texts, self._counts = list(counts), np.array(list(counts.values()), dtype=float)
        references = tuple(Reference(t, t, ((0.0, n),)) for t, n in counts.items() if t)
        self._reader = Reader(Item(item_id, question, references), lexicon, trust_marks=False)
        self._embed, self._rows = embed, {text: row for row, text in enumerate(counts)}
        rewritten = [self._reader.rewrite(text) for text in counts]
        embeddings = embed(rewritten)
        self._features, self._groups = Features.of(rewritten, embeddings), group(rewritten, embeddings)

    def advise(self, marks: Mapping[str, float], key: Mapping[str, float]) -> pd.DataFrame:
        known, size = {t: s for t, s in {**key, **marks}.items() if t}, len(self._texts)
        if new := [text for text in known if text not in self._rows]:
            rewritten = [self._reader.rewrite(text) for text in new]
            self._features += Features.of(rewritten, self._embed(rewritten))
            self._rows |= {text: row for row, text in enumerate(new, len(self._rows))}
        suggestion, confidence = np.full(size, np.nan), np.full(size, np.nan)
        if known:
            rows, scores = np.array([self._rows[t] for t in known]), np.array(list(known.values()))
            levels = np.unique([0, *scores])
            covariance = SHARED + SIGNAL * self._features.likeness(self._features[rows])
            above = [np.ones(size)]
            for level in levels[:-1] if len(levels) > 1 else levels:
                fitted = Posterior.fit(covariance[rows].astype(float), 0 * scores, scores > level)
                mean, explained = fitted.predict(covariance[:size])
                above.append(ndtr(mean / np.sqrt(1 + SHARED + SIGNAL - (explained**2).sum(axis=1))))
            chances = -np.diff(np.minimum.accumulate([*above, np.zeros(size)]), axis=0)[: len(levels)]
            suggestion, confidence = levels[chances.argmax(axis=0)].astype(float), chances.max(axis=0)
        for text, score in {"": 0.0, **key, **marks}.items():
            if self._rows.get(text, size) < size:
                suggestion[self._rows[text]], confidence[self._rows[text]] = score, 1
        worth = self._counts * (1 - np.nan_to_num(confidence))
        columns = {"suggestion": suggestion, "confidence": confidence, "worth": worth, "group": self._groups}
        return pd.DataFrame(columns, index=pd.Index(self._texts, name="text"))
