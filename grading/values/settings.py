"""The choices that go into fitting a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
BERT = "google-bert/bert-base-uncased"
ENCODER_VARIABLE = "SECOND_MARKER_ENCODER"

Recipe = Literal["fast", "paper"]


class LexiconEntry(NamedTuple):
    """Two ways to write one thing."""

    term: str
    variant: str
    item_id: str = ""
    """Empty for every item. A variant with an entry for an item means only that there."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None leaves a choice to the model and its recipe."""

    encoder: str | None = None
    """A name on the Hugging Face hub, or a folder."""
    recipe: Recipe = "fast"
    epochs: int | None = None
    learning_rate: float | None = None
    seed: int = 0
    corpus: tuple[str, ...] = ()
    """Files of teaching material to adapt the encoder on first. A fitted model has the adapted encoder instead."""
    passes: int = 1
    """Over the corpus."""
    lexicon: tuple[LexiconEntry, ...] | None = None
    """None for the one that ships with Second Marker."""
    length_dependent: bool = False
    """For INCITE-style matching: allow shorter answers a lower ratio."""
    guards_version: int = 1
    """It fixes a model's guards, and how it reads its language. New models get the newest."""
    language: str = "en"

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        lexicon = fields.get("lexicon")
        entries = None if lexicon is None else tuple(LexiconEntry(*entry) for entry in lexicon)
        # The first release stored no version, whatever the default has since become.
        fields = {"guards_version": 1, **fields}
        return cls(**{**fields, "corpus": tuple(fields.get("corpus", ())), "lexicon": entries})
