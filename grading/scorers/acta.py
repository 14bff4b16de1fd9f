"""ACTA (Suen and others, 2023): cosine similarity between sentence embeddings, within an item."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from grading.common.progress import Progress
from grading.scorers.neighbours import Comparison, predict_by_neighbours, principal_axes
from grading.scorers.per_item import PerItem
from grading.scorers.tuning_sample import tuning_sample
from grading.training.contrastive.loop import fine_tune
from grading.training.contrastive.recipes import recipe_for
from grading.training.device import Device, best_device
from grading.training.encoders.download import fetch
from grading.training.encoders.encoder import Encoder
from grading.values.predictions import Prediction
from grading.values.references import Item
from grading.values.settings import Settings

_CHUNK = 512


@dataclass(frozen=True)
class _Space:
    """One item's references, as the encoder sees them."""

    embeddings: np.ndarray
    axes: np.ndarray
    """Their first two principal axes, one a row."""


class _Index:
    def __init__(self, encoder: Encoder, spaces: dict[str, _Space], item: Item) -> None:
        texts = [reference.text for reference in item.references]
        self.positions = {text: position for position, text in enumerate(texts)}
        self.readings = encoder.read(texts)
        self.centre = spaces[item.item_id].embeddings.mean(axis=0)


class UntunedActa:
    def __init__(self, encoder: Encoder, spaces: dict[str, _Space], settings: Settings, device: str) -> None:
        self.settings = settings
        self.device = device
        self._encoder = encoder
        self._spaces = spaces
        self._index = PerItem(partial(_Index, encoder, spaces))

    @classmethod
    def fit(cls, items: Sequence[Item], settings: Settings, progress: Progress) -> Self:
        folder = fetch(str(settings.encoder), progress)
        progress("Loading the encoder", 0, 0)
        encoder = Encoder.load(folder)
        settings, device = cls._tune(encoder, items, settings, progress)
        return cls(encoder, embed_references(encoder, items, progress), settings, str(device))

    @staticmethod
    def _tune(
        encoder: Encoder, items: Sequence[Item], settings: Settings, progress: Progress
    ) -> tuple[Settings, Device]:
        encoder.origin = settings.encoder
        return replace(settings, epochs=None, learning_rate=None), Device(encoder.device.type)

    def predict(self, item: Item, texts: Sequence[str]) -> Iterator[Prediction]:
        return predict_by_neighbours(self.compare, item, texts)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self._encoder.embed_texts(texts)

    def compare(self, item: Item, texts: Sequence[str]) -> Comparison:
        return self.compare_and_embed(item, texts)[0]

    def compare_and_embed(self, item: Item, texts: Sequence[str]) -> tuple[Comparison, np.ndarray]:
        space, index = self._spaces[item.item_id], self._index(item)
        # A text that is a reference has been read and embedded already. The other rows are then written over.
        twins = [index.positions.get(text, 0) for text in texts]
        readings, embeddings = [index.readings[twin] for twin in twins], space.embeddings[twins]
        new = [row for row, text in enumerate(texts) if text not in index.positions]
        for row, reading in zip(new, self._encoder.read([texts[row] for row in new]), strict=True):
            readings[row] = reading
        embeddings[new] = self._encoder.embed([readings[row].tokens for row in new])
        cosines, map_points = embeddings @ space.embeddings.T, (embeddings - index.centre) @ space.axes.T
        return Comparison(cosines, map_points, readings, index.readings), embeddings

    def save(self, folder: Path) -> None:
        self._encoder.save(folder / "encoder")
        arrays = {
            f"{number}.{name}": array
            for number, space in enumerate(self._spaces.values())
            for name, array in vars(space).items()
        }
        save_file(arrays, folder / "references.safetensors")

    @classmethod
    def load(cls, folder: Path, items: Sequence[Item], settings: Settings, device: str) -> Self:
        # Not mapped, since Windows cannot replace a file that is.
        arrays = load_file(folder / "references.safetensors", backend="pread")
        spaces = {
            item.item_id: _Space(arrays[f"{number}.embeddings"], arrays[f"{number}.axes"])
            for number, item in enumerate(items)
        }
        return cls(Encoder.load(folder / "encoder"), spaces, settings, device)


class Acta(UntunedActa):
    @staticmethod
    def _tune(
        encoder: Encoder, items: Sequence[Item], settings: Settings, progress: Progress
    ) -> tuple[Settings, Device]:
        recipe = recipe_for(settings)
        # The paper's recipe reads every mark, as the paper does.
        taught = items if settings.recipe == "paper" else tuning_sample(items, settings.seed)
        lessons = recipe.lessons(taught, encoder.read)
        if not lessons:
            return UntunedActa._tune(encoder, items, settings, progress)
        device = best_device()
        fine_tune(encoder, lessons, recipe, device=device, seed=settings.seed, progress=progress)
        return replace(settings, epochs=recipe.epochs, learning_rate=recipe.learning_rate), device


def embed_references(encoder: Encoder, items: Sequence[Item], progress: Progress) -> dict[str, _Space]:
    spaces, done, total = {}, 0, sum(len(item.references) for item in items)
    for item in items:
        parts = []
        for start in range(0, len(item.references), _CHUNK):
            texts = [reference.text for reference in item.references[start : start + _CHUNK]]
            parts.append(encoder.embed_texts(texts))
            done += len(texts)
            progress("Reading the marked answers", done, total)
        embeddings = np.concatenate(parts)
        spaces[item.item_id] = _Space(embeddings, principal_axes(embeddings))
    return spaces
