"""Predictions from the closest marked answers, for the scorers that work by similarity."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from grading.scorers.holds import REFERENCES_TOO_LONG, TIED, Holds
from grading.training.encoders.batching import Reading
from grading.values.predictions import NOT_QUITE_ONE, Basis, Neighbour, Prediction
from grading.values.references import Item, Reference

NEIGHBOURS = 3
TIE = 1e-6
CHUNK = 256
BLOCK = 4_000_000
"""The most similarities that are held at once, however many texts and references an item has."""


class Override(NamedTuple):
    """A scorer's own prediction for one text, in place of the nearest reference's score."""

    prediction: Prediction
    reference: int | None = None
    """The position of the reference that decided it, if one did. It is then shown first, as the reason."""


@dataclass(frozen=True)
class Comparison:
    """Some texts, set against all the references of their item."""

    similarity: np.ndarray
    """One row a text, one column a reference; at most 1."""
    map_points: np.ndarray
    """One row a text: x and y on the item's map."""
    readings: Sequence[Reading]
    reference_readings: Sequence[Reading]
    overrides: Sequence[Override | None] | None = None
    """One a text. Where there is none, the nearest reference decides."""


Compare = Callable[[Item, Sequence[str]], Comparison]


def predict_by_neighbours(compare: Compare, item: Item, texts: Sequence[str]) -> Iterator[Prediction]:
    for neighbours, text, comparison, row in _rows(compare, item, texts):
        yield neighbours.decide(text, comparison, row)


def with_neighbours(
    compare: Compare, item: Item, texts: Sequence[str], predictions: Iterable[Prediction]
) -> Iterator[Prediction]:
    """Add similar marked answers, for context alone, to predictions that something else decided."""
    rows = _rows(compare, item, texts)
    for (neighbours, text, comparison, row), prediction in zip(rows, predictions, strict=True):
        yield neighbours.attach(Override(prediction), text, comparison, row)


def in_chunks(texts: Sequence[str], item: Item) -> Iterator[Sequence[str]]:
    """Take as many texts at a time as may be set against all the references of `item`."""
    size = max(1, min(CHUNK, BLOCK // len(item.references)))
    return (texts[start : start + size] for start in range(0, len(texts), size))


def _rows(
    compare: Compare, item: Item, texts: Sequence[str]
) -> Iterator[tuple["_Neighbours", str, Comparison, int]]:
    neighbours = None
    for chunk in in_chunks(texts, item):
        comparison = compare(item, chunk)
        neighbours = neighbours or _Neighbours(item, comparison.reference_readings)
        yield from ((neighbours, text, comparison, row) for row, text in enumerate(chunk))


class _Neighbours:
    """One item's references, as the neighbours of the text in one row of a comparison."""

    def __init__(self, item: Item, readings: Sequence[Reading]) -> None:
        self._references = item.references
        self._holds = Holds(item, readings)
        self._positions = {reference.text: position for position, reference in enumerate(item.references)}
        self._scores = np.array([reference.score for reference in item.references])
        self._too_long = np.flatnonzero([reading.too_long for reading in readings])
        self._ceilings: dict[float, np.ndarray] = {}

    def decide(self, text: str, comparison: Comparison, row: int) -> Prediction:
        if len(self._too_long) == len(self._references) and text not in self._positions:
            return Prediction.none(REFERENCES_TOO_LONG)
        override = comparison.overrides[row] if comparison.overrides else None
        prediction, reference = override or self._nearest(text, self._similarity(text, comparison, row))
        hold = self._holds.reason(
            text,
            comparison.readings[row],
            prediction.suggested_score,
            decided_by=reference,
            reworded=prediction.basis == Basis.REWORDED,
        )
        held = prediction._replace(hold=hold or prediction.hold)
        return self.attach(Override(held, reference), text, comparison, row)

    def attach(self, decided: Override, text: str, comparison: Comparison, row: int) -> Prediction:
        prediction, similarity = decided.prediction, self._similarity(text, comparison, row)
        ranked = _best(similarity, NEIGHBOURS)
        if decided.reference is not None:
            ranked = list(dict.fromkeys([decided.reference, *ranked]))[:NEIGHBOURS]
        neighbours = tuple(self._neighbour(position, similarity) for position in ranked)
        rivals = self._rivals(similarity, prediction.suggested_score)
        rival = self._neighbour(rivals[0], similarity) if rivals else None
        return prediction._replace(
            nearest_response=neighbours[0].response,
            nearest_similarity=neighbours[0].similarity,
            evidence=replace(prediction.evidence, neighbours=neighbours, rival=rival),
            map_x=float(comparison.map_points[row, 0]),
            map_y=float(comparison.map_points[row, 1]),
        )

    def _similarity(self, text: str, comparison: Comparison, row: int) -> np.ndarray:
        """An identical reference always comes first, and one that was cut short never comes."""
        similarity = comparison.similarity[row].copy()
        similarity[self._too_long] = -np.inf
        if text in self._positions:
            similarity[self._positions[text]] = np.inf
        return similarity

    def _nearest(self, text: str, similarity: np.ndarray) -> Override:
        best, identical = int(similarity.argmax()), text in self._positions
        reference = self._references[best]
        rivals = self._rivals(similarity, reference.score)
        prediction = Prediction(
            suggested_score=reference.score,
            confidence=self._neighbour(best, similarity).similarity,
            basis=Basis.IDENTICAL if identical else Basis.NEAREST,
            reason=_reason(reference, identical),
            hold=TIED if rivals and similarity[best] - similarity[rivals[0]] < TIE else "",
        )
        return Override(prediction, best)

    def _rivals(self, similarity: np.ndarray, score: float) -> list[int]:
        """Find the nearest reference with another score, if there is one."""
        if score not in self._ceilings:
            self._ceilings[score] = np.where(self._scores == score, -np.inf, np.inf).astype(similarity.dtype)
        return _best(np.minimum(similarity, self._ceilings[score]), 1)

    def _neighbour(self, position: int, similarity: np.ndarray) -> Neighbour:
        reference, value = self._references[position], float(similarity[position])
        return Neighbour(
            response=reference.response,
            similarity=1.0 if value == np.inf else min(round(value, 6), NOT_QUITE_ONE),
            score=reference.score,
            examinees=reference.examinees,
            dissent=reference.examinees - reference.agreeing,
            in_key=bool(reference.key_scores),
        )


def _best(similarity: np.ndarray, count: int) -> list[int]:
    """Find the positions of the highest values, highest first and earliest on a tie. Minus infinity is barred."""
    left = similarity.copy()
    found: list[int] = []
    while len(found) < count and left[position := int(left.argmax())] > -np.inf:
        found.append(position)
        left[position] = -np.inf
    return found


def _reason(reference: Reference, identical: bool) -> str:
    relation, score = "Identical to" if identical else "Closest to", f"{reference.score:g}"
    if not reference.marks:
        return f"{relation} an answer that the key scores {score}."
    if reference.agreeing < reference.examinees:
        return f"{relation} an answer given {score} in {reference.agreeing} of {reference.examinees} marks."
    times = "once" if reference.examinees == 1 else f"{reference.examinees} times"
    return f"{relation} an answer marked {score} ({times})."


def principal_axes(embeddings: np.ndarray) -> np.ndarray:
    """One reference spans no direction and two span only one: the axes that are left over are zero."""
    found = np.linalg.svd(embeddings - embeddings.mean(axis=0), full_matrices=False).Vh
    count = min(2, len(embeddings) - 1)
    axes = np.zeros((2, embeddings.shape[1]), dtype=np.float32)
    axes[:count] = found[:count]
    return axes
