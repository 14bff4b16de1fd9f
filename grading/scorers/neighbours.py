"""From a scorer's comparison to predictions, with the deliberate outcomes that docs/reference/models.md lists.

No sentence here contains a user's text, so pages may show them as Markdown.
"""

from collections.abc import Iterator, Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from grading.scorers.protocol import Comparison, Scorer, Verdict
from grading.training.encoders.batching import Reading
from grading.values.predictions import Basis, Evidence, Neighbour
from grading.values.references import Item, Reference

NEIGHBOURS = 3
NOT_QUITE_ONE = 0.999999
"""The most that a different text can reach, so that a threshold of 1 means identical texts only."""
TIE = 1e-6
CHUNK = 256
BLOCK = 4_000_000
"""The most similarities that are held at once, however many texts and references an item has."""

BLANK_WAS_SCORED = "Blank responses to this item were not always given 0."
NO_REFERENCES = "This item has no marked answers to compare with."
REFERENCES_TOO_LONG = "Every marked answer to this item is longer than the model can read."
TOO_LONG = "The response is longer than the model can read."
ONE_LEVEL = "The marked answers to this item show only one score, so the model cannot tell right from wrong."
UNREADABLE = "It differs from the closest marked answer in characters that the model cannot read."
UNKNOWN_CHARACTERS = "It has characters that the model cannot read."
CONTRADICTS_MARKS = "The model disagrees with the mark that people gave this very answer."
TIED = "It is equally close to marked answers with different scores."


class Prediction(NamedTuple):
    """One row of a predictions frame."""

    suggested_score: float = nan
    confidence: float = nan
    basis: str = Basis.NONE.value
    reason: str = ""
    hold: str = ""
    guard: str = ""
    guard_reason: str = ""
    nearest_response: str = ""
    nearest_similarity: float = nan
    evidence: str = Evidence().to_json()
    map_x: float = nan
    map_y: float = nan


def predict_item(scorer: Scorer, item: Item, texts: Sequence[str]) -> Iterator[tuple[str, Prediction]]:
    """A prediction for each of these distinct normalised texts, in no particular order."""
    if "" in texts:
        hold = BLANK_WAS_SCORED if any(item.blank_scores) else ""
        yield "", Prediction(0.0, 1.0, Basis.BLANK.value, "The response is blank.", hold)
    # Texts of like length go together, because an encoder wastes less on them.
    written = sorted(filter(None, texts), key=lambda text: (len(text), text))
    if not item.references:
        yield from ((text, Prediction(reason=NO_REFERENCES, hold=NO_REFERENCES)) for text in written)
        return
    matcher = None
    for chunk in in_chunks(written, item):
        comparison = scorer.predict(item, chunk)
        matcher = matcher or _Matcher(item.references, comparison.reference_readings)
        yield from ((text, matcher.predict(text, comparison, row)) for row, text in enumerate(chunk))


def in_chunks(texts: Sequence[str], item: Item) -> Iterator[Sequence[str]]:
    """As many at a time as may be set against all the references of `item`."""
    size = max(1, min(CHUNK, BLOCK // len(item.references)))
    return (texts[start : start + size] for start in range(0, len(texts), size))


class _Matcher:
    """Verdicts and their evidence, within one item. Unless the scorer gives one, the nearest reference decides."""

    def __init__(self, references: Sequence[Reference], readings: Sequence[Reading]) -> None:
        self.references = references
        self.readings = readings
        self.positions = {reference.text: position for position, reference in enumerate(references)}
        self.scores = np.array([reference.score for reference in references])
        too_long = np.array([reading.too_long for reading in readings])
        self.barred = np.flatnonzero(too_long)
        settled = np.array([reference.is_settled for reference in references])
        self.one_level = len(set(self.scores[settled & ~too_long])) < 2
        self._ceilings: dict[float, np.ndarray] = {}

    def predict(self, text: str, comparison: Comparison, row: int) -> Prediction:
        similarity = comparison.similarity[row].copy()
        similarity[self.barred] = -np.inf
        twin = self.positions.get(text)
        if twin is not None:
            similarity[twin] = np.inf
        ranked = _best(similarity, NEIGHBOURS)
        if not ranked:
            return Prediction(reason=REFERENCES_TOO_LONG, hold=REFERENCES_TOO_LONG)

        verdict = comparison.verdicts[row] if comparison.verdicts else None
        rivals = self._rivals(similarity, verdict.score if verdict else self.references[ranked[0]].score)
        if verdict is None:
            verdict = self._nearest(ranked[0], rivals, similarity, identical=twin is not None)
        elif verdict.reference is not None:
            ranked = list(dict.fromkeys([verdict.reference, *ranked]))[:NEIGHBOURS]

        neighbours = tuple(self._neighbour(position, similarity) for position in ranked)
        rival = self._neighbour(rivals[0], similarity) if rivals else None
        return Prediction(
            suggested_score=verdict.score,
            confidence=verdict.confidence,
            basis=verdict.basis.value,
            reason=verdict.reason,
            hold=self._hold(text, comparison.readings[row], verdict, twin),
            nearest_response=neighbours[0].response,
            nearest_similarity=neighbours[0].similarity,
            evidence=Evidence(neighbours, rival, verdict.probabilities, verdict.words).to_json(),
            map_x=float(comparison.places[row, 0]),
            map_y=float(comparison.places[row, 1]),
        )

    def _rivals(self, similarity: np.ndarray, score: float) -> list[int]:
        """The nearest reference with another score, if there is one."""
        if score not in self._ceilings:
            self._ceilings[score] = np.where(self.scores == score, -np.inf, np.inf).astype(similarity.dtype)
        return _best(np.minimum(similarity, self._ceilings[score]), 1)

    def _nearest(self, best: int, rivals: list[int], similarity: np.ndarray, *, identical: bool) -> Verdict:
        reference = self.references[best]
        return Verdict(
            score=reference.score,
            confidence=self._neighbour(best, similarity).similarity,
            basis=Basis.IDENTICAL if identical else Basis.NEAREST,
            reason=_reason(reference, identical),
            hold=TIED if rivals and similarity[best] - similarity[rivals[0]] < TIE else "",
            reference=best,
        )

    def _hold(self, text: str, reading: Reading, verdict: Verdict, twin: int | None) -> str:
        if verdict.basis == Basis.MAJORITY:  # A yardstick, which reads no response.
            return verdict.hold
        if twin is not None:
            reference = self.references[twin]
            contradicted = CONTRADICTS_MARKS if reference.score != verdict.score else ""
            return _dispute(reference, True) or contradicted or verdict.hold
        if reading.too_long:
            return TOO_LONG
        if verdict.basis == Basis.REWORDED:  # The same answer, so no second score is needed to tell it apart.
            return verdict.hold
        if self.one_level:
            return ONE_LEVEL
        if verdict.reference is None:
            return UNKNOWN_CHARACTERS if reading.unread else verdict.hold
        disputed = _dispute(self.references[verdict.reference], False)
        return self._misread(text, reading, verdict.reference) or disputed or verdict.hold

    def _misread(self, text: str, reading: Reading, best: int) -> str:
        other = self.readings[best]
        read_alike = bool(reading.tokens) and reading.tokens == other.tokens
        spelt_alike = text.replace(" ", "") == self.references[best].text.replace(" ", "")
        return UNREADABLE if reading.unread != other.unread or (read_alike and not spelt_alike) else ""

    def _neighbour(self, position: int, similarity: np.ndarray) -> Neighbour:
        reference, value = self.references[position], float(similarity[position])
        return Neighbour(
            response=reference.response,
            similarity=1.0 if value == np.inf else min(round(value, 6), NOT_QUITE_ONE),
            score=reference.score,
            examinees=reference.examinees,
            dissent=reference.examinees - reference.agreeing,
            in_key=bool(reference.key_scores),
        )


def _best(similarity: np.ndarray, count: int) -> list[int]:
    """The positions of the highest values, highest first and earliest on a tie. Minus infinity is barred."""
    left = similarity.copy()
    found: list[int] = []
    while len(found) < count and left[position := int(left.argmax())] > -np.inf:
        found.append(position)
        left[position] = -np.inf
    return found


def percent(chance: float) -> str:
    """For a reason. It never claims to be certain."""
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _reason(reference: Reference, identical: bool) -> str:
    relation, score = "Identical to" if identical else "Closest to", f"{reference.score:g}"
    if not reference.marks:
        return f"{relation} an answer that the key scores {score}."
    if reference.agreeing < reference.examinees:
        return f"{relation} an answer given {score} in {reference.agreeing} of {reference.examinees} marks."
    times = "once" if reference.examinees == 1 else f"{reference.examinees} times"
    return f"{relation} an answer marked {score} ({times})."


def _dispute(reference: Reference, identical: bool) -> str:
    answer = "this answer" if identical else "the closest answer"
    if reference.is_split:
        return (
            f"People marked {answer} differently: "
            f"only {reference.agreeing} of {reference.examinees} marks gave it {reference.score:g}."
        )
    if reference.key_disagrees and reference.marks:
        return f"The answer key and people's marks disagree about {answer}."
    if reference.key_disagrees:
        return f"The answer key gives {answer} more than one score."
    return ""
