"""What a scorer must do. `rules.py` turns what it finds into predictions, in one way for all scorers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from grading.common.progress import Progress
from grading.training.encoders.batching import Reading
from grading.values.predictions import Basis
from grading.values.references import Item
from grading.values.settings import Settings


@dataclass(frozen=True)
class Verdict:
    """A scorer's own suggestion for one text, in place of the nearest reference's score."""

    score: float
    confidence: float
    basis: Basis
    reason: str
    """A sentence with none of the user's text in it."""
    hold: str = ""
    reference: int | None = None
    """The position of the reference that decided it, if one did. It is then shown first, as the reason."""
    probabilities: tuple[tuple[float, float], ...] = ()
    words: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Comparison:
    """Some texts, set against all the references of their item."""

    similarity: np.ndarray
    """One row a text, one column a reference; at most 1."""
    places: np.ndarray
    """One row a text: x and y on the item's map, or NaN."""
    readings: Sequence[Reading]
    reference_readings: Sequence[Reading]
    verdicts: Sequence[Verdict | None] | None = None
    """One a text. Where there is none, the nearest reference decides."""


class Scorer(Protocol):
    settings: Settings
    """With every choice that it made filled in."""
    device: str
    """What it was fitted on, in words."""

    @classmethod
    def fit(cls, items: Sequence[Item], settings: Settings, progress: Progress) -> Self:
        """Every item has references, and `settings.encoder` is resolved."""

    def predict(self, item: Item, texts: Sequence[str]) -> Comparison:
        """`item` was fitted on. `texts` are a few hundred at most: normalised, distinct and not blank."""

    def save(self, folder: Path) -> None:
        """Write JSON and safetensors into an empty folder."""

    @classmethod
    def load(cls, folder: Path, items: Sequence[Item], settings: Settings, device: str) -> Self:
        """`items`, `settings` and `device` are those of the scorer that was saved."""


@dataclass(frozen=True)
class Rehearsal:
    """The marks split by examinee, so that a scorer can see how it does on people that it has not learnt from."""

    items: Sequence[Item]
    """From most of the examinees, and the key."""
    held_back: Sequence[Item]
    """From the others."""


class RehearsedScorer(Scorer, Protocol):
    @classmethod
    def fit_rehearsed(
        cls, items: Sequence[Item], rehearsal: Rehearsal, settings: Settings, progress: Progress
    ) -> Self:
        """In place of `fit`."""
