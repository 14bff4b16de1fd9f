"""The choices that go into fitting a model."""

from dataclasses import dataclass
from typing import Literal

MINILM = "sentence-transformers/all-MiniLM-L6-v2"

Recipe = Literal["fast", "paper"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None leaves a choice to the model and its recipe."""

    encoder: str | None = None
    """A name on the Hugging Face hub, or a folder."""
    recipe: Recipe = "fast"
    epochs: int | None = None
    learning_rate: float | None = None
    seed: int = 0
