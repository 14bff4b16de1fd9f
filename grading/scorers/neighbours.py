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
    for neighbours, row in _rows(compare, item, texts):
        yield neighbours.decide(row)


def with_neighbours(
    compare: Compare, item: Item, texts: Sequence[str], predictions: Iterable[Prediction]
) -> Iterator[Prediction]:
    """Add similar marked answers, for context alone, to predictions that something else decided."""
    for (neighbours, row), prediction in zip(_rows(compare, item, texts), predictions, strict=True):
        yield neighbours.attach(row, prediction)


def in_chunks(texts: Sequence[str], item: Item) -> Iterator[Sequence[str]]:
    """Take as many texts at a time as may be set against all the references of `item`."""
    size = max(1, min(CHUNK, BLOCK // len(item.references)))
    return (texts[start : start + size] for start in range(0, len(texts), size))


def _rows(compare: Compare, item: Item, texts: Sequence[str]) -> Iterator[tuple["_Neighbours", int]]:
    references = None
    for chunk in in_chunks(texts, item):
        comparison = compare(item, chunk)
        references = references or _References(item, comparison.reference_readings)
        neighbours = _Neighbours(references, chunk, comparison)
        yield from ((neighbours, row) for row in range(len(chunk)))


class _References:
    """What every chunk of an item's texts needs to know of its references."""

    def __init__(self, item: Item, readings: Sequence[Reading]) -> None:
        self.all = item.references
        self.holds = Holds(item, readings)
        self.positions = {reference.text: position for position, reference in enumerate(item.references)}
        self.scores = np.array([reference.score for reference in item.references])
        self.examinees = [reference.examinees for reference in item.references]
        self.too_long = np.flatnonzero([reading.too_long for reading in readings])


class _Neighbours:
    """The nearest references to each text of one comparison, ranked for all its rows at once."""

    def __init__(self, references: _References, texts: Sequence[str], comparison: Comparison) -> None:
        self._references, self._texts, self._comparison = references, texts, comparison
        # An identical reference always comes first, and one that was cut short never comes.
        self._similarity = comparison.similarity.copy()
        self._similarity[:, references.too_long] = -np.inf
        for row, text in enumerate(texts):
            if text in references.positions:
                self._similarity[row, references.positions[text]] = np.inf
        self._ranked = _best(self._similarity.copy(), NEIGHBOURS)
        self._rivals: dict[float, list[list[int]]] = {}
        self._map_points = comparison.map_points.astype(float).tolist()

    def decide(self, row: int) -> Prediction:
        references, text, comparison = self._references, self._texts[row], self._comparison
        if len(references.too_long) == len(references.all) and text not in references.positions:
            return Prediction.none(REFERENCES_TOO_LONG)
        override = comparison.overrides[row] if comparison.overrides else None
        prediction, reference = override or self._nearest(row)
        hold = references.holds.reason(
            text,
            comparison.readings[row],
            prediction.suggested_score,
            decided_by=reference,
            reworded=prediction.basis == Basis.REWORDED,
        )
        return self.attach(row, prediction._replace(hold=hold) if hold else prediction, reference)

    def attach(self, row: int, prediction: Prediction, decided_by: int | None = None) -> Prediction:
        ranked = self._ranked[row]
        if decided_by is not None:
            ranked = list(dict.fromkeys([decided_by, *ranked]))[:NEIGHBOURS]
        shown = {position: self._neighbour(row, position) for position in ranked}
        neighbours, position = tuple(shown.values()), self._rival(row, prediction.suggested_score)
        rival = None if position is None else shown.get(position) or self._neighbour(row, position)
        return prediction._replace(
            nearest_response=neighbours[0].response,
            nearest_similarity=neighbours[0].similarity,
            evidence=replace(prediction.evidence, neighbours=neighbours, rival=rival),
            map_x=self._map_points[row][0],
            map_y=self._map_points[row][1],
        )

    def _nearest(self, row: int) -> Override:
        best, identical = self._ranked[row][0], self._texts[row] in self._references.positions
        reference, similarity = self._references.all[best], self._similarity[row]
        rival = self._rival(row, reference.score)
        prediction = Prediction(
            suggested_score=reference.score,
            confidence=self._rounded(row, best),
            basis=Basis.IDENTICAL if identical else Basis.NEAREST,
            reason=_reason(reference, identical),
            hold=TIED if rival is not None and similarity[best] - similarity[rival] < TIE else "",
        )
        return Override(prediction, best)

    def _rival(self, row: int, score: float) -> int | None:
        """Find the nearest reference with another score, if there is one."""
        for position in self._ranked[row]:
            if self._references.all[position].score != score:
                return position
        if score not in self._rivals:
            others = np.where(self._references.scores == score, -np.inf, self._similarity)
            self._rivals[score] = _best(others, 1)
        return next(iter(self._rivals[score][row]), None)

    def _neighbour(self, row: int, position: int) -> Neighbour:
        reference, examinees = self._references.all[position], self._references.examinees[position]
        return Neighbour(
            response=reference.response,
            similarity=self._rounded(row, position),
            score=reference.score,
            examinees=examinees,
            dissent=examinees - reference.agreeing,
            in_key=bool(reference.key_scores),
        )

    def _rounded(self, row: int, position: int) -> float:
        value = self._similarity.item(row, position)
        return 1.0 if value == np.inf else min(round(value, 6), NOT_QUITE_ONE)


def _best(similarity: np.ndarray, count: int) -> list[list[int]]:
    """Find each row's highest positions, highest first and earliest on a tie, and strike them out of it.

    Minus infinity is barred.
    """
    rows = np.arange(len(similarity))
    found: list[list[int]] = [[] for _ in rows]
    for _ in range(count):
        positions = similarity.argmax(axis=1)
        for row in np.flatnonzero(similarity[rows, positions] > -np.inf).tolist():
            found[row].append(positions.item(row))
        similarity[rows, positions] = -np.inf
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
