"""acta-plus: ACTA on mended text, taught with hard negatives, with a calibrated blend as its confidence."""

import random
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load, save

from grading.common.progress import Progress
from grading.language.registry import reader_for
from grading.scorers import blend
from grading.scorers.acta import UntunedActa, embed_references
from grading.scorers.item_classifier import Head, fit_head, learnt_scores, rewritten_item
from grading.scorers.neighbours import Comparison, Override, in_chunks, predict_by_neighbours
from grading.scorers.per_item import PerItem
from grading.scorers.tuning_sample import tuning_sample
from grading.training.contrastive.loop import fine_tune
from grading.training.contrastive.negatives import with_hard_negatives
from grading.training.contrastive.recipes import plus_recipe
from grading.training.device import best_device
from grading.training.encoders.download import fetch
from grading.training.encoders.encoder import Encoder
from grading.values.predictions import NOT_QUITE_ONE, Basis, Evidence, Prediction, percent
from grading.values.references import Item
from grading.values.settings import Settings

REWORDED = 0.999
"""The confidence in a response that says just what a reference says."""
ENOUGH_TO_CALIBRATE = 2_000
"""The blend has two weights, so more held-back answers than this would hardly move them."""


class _View:
    """One item as acta-plus reads it: misspellings mended, and the lexicon applied."""

    def __init__(self, settings: Settings, item: Item) -> None:
        self.reader = reader_for(settings, item)
        self.item = rewritten_item(item, self.reader)
        self.texts = {reference.text for reference in item.references}
        self.scores = learnt_scores(item)
        self.held_back = np.array([reference.held_back for reference in item.references])
        self._references, self._full_credit = item.references, item.full_credit
        self._takes_any_order = settings.guards_version > 1
        self._by_terms: dict[Hashable, list[int]] = defaultdict(list)
        for position, reference in enumerate(item.references):
            statement = self.reader.read(reference.text)
            self._by_terms[statement.outline].append(position)
            self._by_terms[statement.keys].append(position)

    def alike(self, text: str) -> list[int]:
        """Find the references that say just the same, unless people disagree about such answers.

        For full marks the terms may come in another order. Whether that order will do is for the guards to say.
        """
        statement = self.reader.read(text)
        positions = self._by_terms.get(statement.outline, []) if statement.outline else []
        score = self._references[positions[0]].score if positions else self._full_credit
        if not positions and self._takes_any_order and statement.keys:
            positions = self._by_terms.get(statement.keys, [])
        found = (self._references[position] for position in positions)
        return (
            positions if all(reference.is_settled and reference.score == score for reference in found) else []
        )

    def reworded(self, text: str, position: int) -> Override:
        reference = self._references[position]
        how = self.reader.how_alike(text, reference.text)
        reason = f"{how}, it is the same as an answer with the score {reference.score:g}."
        return Override(Prediction(reference.score, REWORDED, Basis.REWORDED, reason), position)


class ActaPlus:
    """The scorer keeps the encoder as published beside the tuned one. Tuning makes all right answers look alike,
    and the published encoder still tells how far from any of them a response is."""

    def __init__(
        self,
        published: UntunedActa,
        tuned: UntunedActa,
        heads: dict[str, Head | None],
        weights: np.ndarray,
    ) -> None:
        """`heads` has every item, in order; None where the references show one score only."""
        self.settings, self.device = tuned.settings, tuned.device
        self.weights = weights
        self._published, self._tuned, self._heads = published, tuned, heads
        self._view = PerItem(partial(_View, self.settings))

    @classmethod
    def fit(cls, items: Sequence[Item], settings: Settings, progress: Progress) -> Self:
        """Learn without the held-back answers, and then calibrate on them."""
        folder = fetch(str(settings.encoder), progress)
        progress("Loading the encoder", 0, 0)
        original, encoder = Encoder.load(folder), Encoder.load(folder)
        original.origin = settings.encoder
        recipe = plus_recipe(settings, sum(len(item.references) for item in items))
        settings = replace(settings, recipe="fast", epochs=recipe.epochs, learning_rate=recipe.learning_rate)
        device, rng = best_device(), random.Random(settings.seed)
        rewritten = [rewritten_item(item, reader_for(settings, item)) for item in items]
        learnt = [_without_held_back(item) for item in rewritten]
        samples = zip(tuning_sample(learnt, settings.seed), learnt, strict=True)
        taught = [with_hard_negatives(sample, whole, rng) for sample, whole in samples]
        if lessons := recipe.lessons(taught, encoder.read):
            fine_tune(encoder, lessons, recipe, device=device, seed=settings.seed, progress=progress)
        spaces, tuned_spaces = (embed_references(each, rewritten, progress) for each in (original, encoder))
        heads = {item.item_id: fit_head(item, spaces[item.item_id].embeddings) for item in rewritten}
        published = UntunedActa(original, spaces, settings, str(device))
        scorer = cls(
            published, UntunedActa(encoder, tuned_spaces, settings, str(device)), heads, blend.USUAL_WEIGHTS
        )
        progress("Calibrating", 0, 0)
        scorer.weights = blend.calibrate(
            [found for item in _to_calibrate_on(items, rng) if (found := scorer._calibration_signals(item))]
        )
        return scorer

    def _calibration_signals(self, item: Item) -> tuple[np.ndarray, np.ndarray] | None:
        """Gather the signals and marks of the held-back answers that the blend would have had to decide."""
        view, head = self._view(item), self._heads[item.item_id]
        new = [r for r in item.references if r.held_back and view.held_back[view.alike(r.text)].all()]
        if head is None or not new:
            return None
        chunks = in_chunks([reference.text for reference in new], item)
        found = np.concatenate([self._compare(view, chunk)[1] for chunk in chunks])
        return found, np.array([[dict(r.marks).get(level, 0) for level in head.levels] for r in new])

    def predict(self, item: Item, texts: Sequence[str]) -> Iterator[Prediction]:
        return predict_by_neighbours(self._compare_and_blend, item, texts)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors from the encoder as it was published."""
        return self._published.embed(texts)

    def _compare_and_blend(self, item: Item, texts: Sequence[str]) -> Comparison:
        view, head = self._view(item), self._heads[item.item_id]
        comparison, found = self._compare(view, texts)
        overrides: list[Override | None] = []
        for text, signals, similarity in zip(texts, found, comparison.similarity, strict=True):
            if text in view.texts:
                overrides.append(None)
            elif alike := view.alike(text):
                overrides.append(view.reworded(text, alike[0]))
            elif head:
                # Held-back answers play no part in the blend, so they are not shown as its evidence.
                similarity[view.held_back] = -np.inf
                overrides.append(Override(self._blend(head.levels, signals)))
            else:
                overrides.append(None)
        return replace(comparison, overrides=overrides)

    def _compare(self, view: _View, texts: Sequence[str]) -> tuple[Comparison, np.ndarray]:
        rewritten = [view.reader.rewrite(text) for text in texts]
        plain, embeddings = self._published.compare_and_embed(view.item, rewritten)
        comparison = self._tuned.compare(view.item, rewritten)
        comparison = replace(comparison, similarity=(comparison.similarity + plain.similarity) / 2)
        head = self._heads[view.item.item_id]
        if head is None:
            return comparison, np.empty((len(texts), 0))
        chances = head.log_probabilities(rewritten, embeddings)
        return comparison, blend.signals(chances, comparison.similarity, view.scores, head.levels)

    def _blend(self, levels: np.ndarray, signals: np.ndarray) -> Prediction:
        chances = np.minimum(
            np.exp(blend.log_probabilities(signals[None], self.weights))[0].round(6), NOT_QUITE_ONE
        )
        best = int(chances.argmax())
        rival = np.delete(signals[:, 1], best).max()
        reason = (
            f"It is {percent(chances[best])} sure of {levels[best]:g}, from two clues. Its similarity is "
            f"{signals[best, 1]:.2f} to the closest answer with that score and {rival:.2f} to the closest with "
            f"another. Its wording alone would make it {percent(np.exp(signals[best, 0]))} sure."
        )
        evidence = Evidence(probabilities=tuple(zip(levels.tolist(), chances.tolist(), strict=True)))
        return Prediction(float(levels[best]), float(chances[best]), Basis.BLEND, reason, evidence=evidence)

    def save(self, folder: Path) -> None:
        for name, matcher in [("published", self._published), ("tuned", self._tuned)]:
            matcher.save(folder / name)
        arrays = {
            f"{number}.{name}": array
            for number, head in enumerate(self._heads.values())
            if head
            for name, array in vars(head).items()
        }
        (folder / "blend.safetensors").write_bytes(save(arrays | {"weights": self.weights}))

    @classmethod
    def load(cls, folder: Path, items: Sequence[Item], settings: Settings, device: str) -> Self:
        arrays = load((folder / "blend.safetensors").read_bytes())
        heads = {
            item.item_id: Head(*(arrays[f"{number}.{name}"] for name in Head.__dataclass_fields__))
            if f"{number}.levels" in arrays
            else None
            for number, item in enumerate(items)
        }
        published, tuned = (
            UntunedActa.load(folder / name, items, settings, device) for name in ("published", "tuned")
        )
        return cls(published, tuned, heads, arrays["weights"])


def _to_calibrate_on(items: Sequence[Item], rng: random.Random) -> list[Item]:
    """Draw items until they have enough held-back answers, and give them in their own order."""
    drawn, answers = [], 0
    for place in rng.sample(range(len(items)), len(items)):
        if answers < ENOUGH_TO_CALIBRATE and (count := sum(r.held_back for r in items[place].references)):
            drawn.append(place)
            answers += count
    return [items[place] for place in sorted(drawn)]


def _without_held_back(item: Item) -> Item:
    return replace(item, references=tuple(r for r in item.references if not r.held_back))
