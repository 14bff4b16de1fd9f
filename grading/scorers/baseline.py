"""What the scorers that train nothing have in common."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from grading.common.progress import Progress
from grading.values.references import Item
from grading.values.settings import Settings


class Baseline:
    """The references and settings, which every model folder holds, are all that there is to it."""

    def __init__(self, items: Sequence[Item], settings: Settings, device: str) -> None:
        self.settings = replace(settings, epochs=None, learning_rate=None, corpus=())
        self.device = device

    @classmethod
    def fit(cls, items: Sequence[Item], settings: Settings, progress: Progress) -> Self:
        return cls(items, settings, "CPU")

    def save(self, folder: Path) -> None:
        pass

    @classmethod
    def load(cls, folder: Path, items: Sequence[Item], settings: Settings, device: str) -> Self:
        return cls(items, settings, device)
