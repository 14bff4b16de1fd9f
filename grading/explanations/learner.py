"""Learning an item's scores from how well answers make its points, and from the marks so far.

The clues about the points give each answer a prior. The marks then correct the weight of each clue, the cuts between
scores, and the quality of answers like the marked ones. docs/reference/models.md has the formula.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from grading.explanations.likeness import Features, shares_of_letters
from grading.explanations.opinions import passages_of
from grading.explanations.ordered import OrderedScores
from grading.explanations.rubric import Rubric
from grading.language.registry import reader_for
from grading.values.predictions import NOT_QUITE_ONE
from grading.values.references import Item, Reference
from grading.values.settings import Settings

# The clues, in order: meaning, letters, terms, the judge's "makes", the judge's "denies", and a constant.
# The weights were fitted on Beetle's training answers.
WITHOUT_JUDGE = np.array([3.6, 3.0, 1.6, 0.0, 0.0, -5.5])
WITH_JUDGE = np.array([4.6, 3.4, 0.6, 0.5, -2.7, -6.8])
WEIGHT_VARIANCE = np.array([4.5, 3.0, 0.9, 1.5, 0.5, 1.5])
"""How far an item's own weights may be from the fitted ones."""
USUAL_CLUES = np.array([0.5, 0.37, 0.3, -0.3, -0.6, 0.0])
"""A typical answer's clues. With no judge, every answer has these values for the judge's two."""
LIKENESS_VARIANCE = 4.0
"""The prior variance of the quality that the clues miss, which answers share as far as they are alike."""
CENTRING = 0.7
"""The share of the wordings' mean embedding that is taken off: all answers have the topic in common."""
MOST_MARKS = 300
"""Fitting takes time in the cube of the marks."""
_SUREST = 8.0
"""A judge's log odds are cut off here, which limits how far any opinion can move an answer."""
_CHUNK = 2048

Opinions = Mapping[str, Sequence[tuple[int, float, float]]]
"""The fields of each `Opinion` on a text."""


class Estimate(NamedTuple):
    score: float
    confidence: float
    probabilities: tuple[tuple[float, float], ...]
    likely: tuple[tuple[str, str], ...]
    """Each passage that probably earns the score, with the wording that it is like."""


@dataclass(frozen=True)
class _Read:
    """What the learner keeps of one text."""

    row: int
    """The text's row in the learner's features."""
    clues: np.ndarray
    """A matrix of wordings by the clues that need no judge."""
    passages: list[str]
    """For each wording, the text's sentence that is closest to it in meaning."""


class ExplanationLearner:
    """It keeps what it has read of each text, and nothing of the marks, so an undone mark leaves no trace."""

    def __init__(
        self, item_id: str, rubric: Rubric, embed: Callable[[Sequence[str]], np.ndarray], settings: Settings
    ) -> None:
        self.rubric, self._embed = rubric, embed
        references = tuple(Reference(text, text, (), (rubric.full_marks,)) for text in rubric.texts)
        self._reader = reader_for(settings, Item(item_id, references=references))
        self._wordings = [self._reader.rewrite(text) for text in rubric.texts]
        statements = [self._reader.read(text) for text in rubric.texts]
        self._terms = [statement.keys for statement in statements]
        self._embeddings = embed(self._wordings)
        self._centre = CENTRING * self._embeddings.mean(axis=0)
        self._features = Features.of(self._wordings, statements, self._embeddings - self._centre)
        names = np.array(rubric.points)
        self._by_point = [np.flatnonzero(names == name) for name in dict.fromkeys(rubric.points)]
        self._needed = rubric.points_needed
        self._read: dict[str, _Read] = {}

    def read(self, texts: Sequence[str]) -> None:
        """Embed these normalised texts and find their clues. That is slow, so each is read only once."""
        new = [text for text in dict.fromkeys(texts) if text not in self._read]
        if not new:
            return
        rewritten = [self._reader.rewrite(text) for text in new]
        statements = [self._reader.read(text) for text in new]
        passages = [passages_of(text) for text in new]
        mended = {passage: self._reader.rewrite(passage) for each in passages for passage in each}
        distinct = list(dict.fromkeys([*rewritten, *mended.values()]))
        vectors = dict(zip(distinct, self._embed(distinct), strict=True))
        letters, first = shares_of_letters(rewritten, self._wordings), len(self._features.meaning)
        whole = np.stack([vectors[text] for text in rewritten])
        self._features += Features.of(rewritten, statements, whole - self._centre)
        for at, text in enumerate(new):
            cosines = np.stack([vectors[mended[passage]] for passage in passages[at]]) @ self._embeddings.T
            terms = [len(wanted & statements[at].keys) / max(len(wanted), 1) for wanted in self._terms]
            clues = np.stack([cosines.max(axis=0), letters[at], terms], axis=1)
            self._read[text] = _Read(first + at, clues, [passages[at][i] for i in cosines.argmax(axis=0)])

    def estimate(
        self, texts: Sequence[str], marks: Mapping[str, float], opinions: Opinions | None = None
    ) -> list[Estimate]:
        """`marks` must not be empty. `opinions`, if given, has every text and every marked text."""
        marked = sorted(marks)
        marked = [marked[i] for i in np.linspace(0, len(marked) - 1, min(len(marked), MOST_MARKS), dtype=int)]
        self.read([*marked, *texts])
        steps = np.linspace(0, self.rubric.full_marks, self._needed + 1)
        # Points of unequal worth may add up to scores that these steps are not.
        possible = steps if np.isclose(steps[1], self.rubric.point_score) else steps[[0, -1]]
        levels = np.unique(np.round([*possible, *marks.values()], 9))
        # An answer that makes one point of several often seems to deny another, so there the marks alone weigh it.
        weights = WITH_JUDGE if opinions is not None and self._needed == 1 else WITHOUT_JUDGE
        clues, features = self._describe(marked, opinions)
        ranks = np.searchsorted(levels, np.round([marks[text] for text in marked], 9))
        among = _covariance(clues, features, clues, features)
        scores = OrderedScores(among, clues @ weights, ranks, len(levels))
        estimates = []
        for start in range(0, len(texts), _CHUNK):
            some = texts[start : start + _CHUNK]
            own, own_features = self._describe(some, opinions)
            variance = LIKENESS_VARIANCE + (own - USUAL_CLUES) ** 2 @ WEIGHT_VARIANCE
            found = scores.predict(_covariance(own, own_features, clues, features), own @ weights, variance)
            for text, rank, chances in zip(some, *found, strict=True):
                score, each = float(levels[rank]), np.minimum(chances.round(6), NOT_QUITE_ONE).tolist()
                probabilities = tuple(zip(levels.tolist(), each, strict=True))
                estimates.append(Estimate(score, each[rank], probabilities, self._likely(text, score)))
        return estimates

    def _describe(self, texts: Sequence[str], opinions: Opinions | None) -> tuple[np.ndarray, Features]:
        """A point has the best clues of its wordings. An answer has the mean over the points that full marks need."""
        clues = np.zeros((len(texts), len(self._wordings), 4))
        clues[..., :3] = [self._read[text].clues for text in texts]
        clues[..., 3], denies = USUAL_CLUES[3], np.full(len(texts), USUAL_CLUES[4])
        for row, text in enumerate(texts if opinions is not None else ()):
            wordings, *chances = zip(*(opinions or {})[text], strict=True)
            makes, against = np.clip(logit(chances) / _SUREST, -1, 1)
            clues[row, :, 3] = -1
            clues[row, wordings, 3], denies[row] = makes, against.mean()
        by_point = np.stack([clues[:, wordings].max(axis=1) for wordings in self._by_point], axis=1)
        best = np.sort(by_point, axis=1)[:, -self._needed :].mean(axis=1)
        rows = np.array([self._read[text].row for text in texts])
        return np.column_stack([best, denies, np.ones(len(texts))]), self._features[rows]

    def _likely(self, text: str, score: float) -> tuple[tuple[str, str], ...]:
        read = self._read[text]
        fit = read.clues @ WITHOUT_JUDGE[:3]
        best = sorted((each[fit[each].argmax()] for each in self._by_point), key=lambda at: -fit[at])
        return tuple(
            (read.passages[at], self.rubric.wordings[at]) for at in best[: self.rubric.points_for(score)]
        )


def _covariance(clues: np.ndarray, features: Features, others: np.ndarray, theirs: Features) -> np.ndarray:
    weighed = (clues - USUAL_CLUES) * WEIGHT_VARIANCE @ (others - USUAL_CLUES).T
    return LIKENESS_VARIANCE * features.likeness(theirs) + weighed
