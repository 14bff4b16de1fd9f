"""What a scorer must do."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol, Self

from grading.common.progress import Progress
from grading.values.predictions import Prediction
from grading.values.references import Item
from grading.values.settings import Settings


class Scorer(Protocol):
    settings: Settings
    """The settings that it was fitted with, and every choice that it made itself."""
    device: str
    """The device that it was fitted on, in words."""

    @classmethod
    def fit(cls, items: Sequence[Item], settings: Settings, progress: Progress) -> Self:
        """Every item has references, and `settings.encoder` is resolved."""

    def predict(self, item: Item, texts: Sequence[str]) -> Iterable[Prediction]:
        """Give one prediction for each text, in order, with whatever kind of evidence decided it.

        `item` is one that the scorer was fitted on. The texts are normalised, distinct and not blank.
        """

    def save(self, folder: Path) -> None:
        """Write JSON and safetensors into an empty folder.

        If any of it stands for single references, teach `grading.model.erasure` to take one out.
        """

    @classmethod
    def load(cls, folder: Path, items: Sequence[Item], settings: Settings, device: str) -> Self:
        """`items`, `settings` and `device` are those of the scorer that was saved."""
