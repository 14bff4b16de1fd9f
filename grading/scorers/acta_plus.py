"""acta-plus: ACTA on mended text, taught with hard negatives, with a calibrated blend as its confidence."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load, save

from grading.common.progress import Progress
from grading.language.lexicon import Lexicon
from grading.language.reader import Reader
from grading.language.registry import lexicon_for
from grading.language.terms import parse
from grading.scorers import blend
from grading.scorers.acta import UntunedActa, embed_references
from grading.scorers.item_classifier import Head, fit_head, rewritten_item, settled_scores
from grading.scorers.neighbours import Comparison, Override, in_chunks, predict_by_neighbours
from grading.scorers.per_item import PerItem
from grading.scorers.protocol import CalibrationSplit
from grading.training.contrastive.loop import fine_tune
from grading.training.contrastive.negatives import with_hard_negatives
from grading.training.contrastive.recipes import TrainingRecipe, plus_recipes
from grading.training.device import best_device
from grading.training.encoders.download import fetch
from grading.training.encoders.encoder import Encoder
from grading.values.predictions import NOT_QUITE_ONE, Basis, Evidence, Prediction, percent
from grading.values.references import Item
from grading.values.settings import Settings

REWORDED = 0.999
"""The confidence in a response that says just what a reference says."""


class _View:
    """One item as acta-plus reads it: misspellings mended, and the lexicon applied."""

    def __init__(self, lexicon: Lexicon, item: Item) -> None:
        self.reader = Reader(item, lexicon)
        self.item = rewritten_item(item, self.reader)
        self.texts = {reference.text for reference in item.references}
        self.scores = settled_scores(item)
        self.by_terms: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for position, reference in enumerate(self.item.references):
            self.by_terms[parse(reference.text, lexicon.language).outline].append(position)

    def same_as(self, text: str) -> int | None:
        """Find a reference that says just the same, unless people disagree about such answers."""
        outline = self.reader.read(text).outline
        positions = self.by_terms.get(outline, []) if outline else []
        return (
            positions[0]
            if positions and (self.scores[positions] == self.scores[positions[0]]).all()
            else None
        )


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
        self._view = PerItem(partial(_View, lexicon_for(self.settings)))

    @classmethod
    def fit(cls, items: Sequence[Item], settings: Settings, progress: Progress) -> Self:
        return cls.fit_calibrated(items, CalibrationSplit(items, []), settings, progress)

    @classmethod
    def fit_calibrated(
        cls, items: Sequence[Item], split: CalibrationSplit, settings: Settings, progress: Progress
    ) -> Self:
        """Learn without the held-back examinees, calibrate on them, and only then learn from them too."""
        folder = fetch(str(settings.encoder), progress)
        progress("Loading the encoder", 0, 0)
        encoders = Encoder.load(folder), Encoder.load(folder)
        first, second = plus_recipes(settings, sum(len(item.references) for item in items))
        settings = replace(settings, recipe="fast", epochs=first.epochs, learning_rate=first.learning_rate)
        early = cls._learn(encoders, split.learn, first, settings, progress)
        if not split.held_back:
            return early
        progress("Calibrating", 0, 0)
        learnt = {item.item_id: item for item in split.learn}
        pairs = [(learnt[item.item_id], item) for item in split.held_back if item.item_id in learnt]
        weights = blend.calibrate([found for pair in pairs if (found := early._calibration_signals(*pair))])
        del early  # Its embeddings are nearly as large as the final ones.

        def later(stage: str, done: float, total: float) -> None:
            progress(f"{stage}, second round", done, total)

        final = cls._learn(encoders, items, second, settings, later)
        return cls(final._published, final._tuned, final._heads, weights)

    @classmethod
    def _learn(
        cls,
        encoders: tuple[Encoder, Encoder],
        items: Sequence[Item],
        recipe: TrainingRecipe,
        settings: Settings,
        progress: Progress,
    ) -> Self:
        """The second encoder is fine-tuned in place."""
        original, encoder = encoders
        original.origin = settings.encoder
        lexicon, device, rng = lexicon_for(settings), best_device(), random.Random(settings.seed)
        rewritten = [rewritten_item(item, Reader(item, lexicon)) for item in items]
        if lessons := recipe.lessons([with_hard_negatives(item, rng) for item in rewritten], encoder.read):
            fine_tune(encoder, lessons, recipe, device=device, seed=settings.seed, progress=progress)
        spaces, tuned_spaces = (embed_references(each, rewritten, progress) for each in encoders)
        heads = {item.item_id: fit_head(item, spaces[item.item_id].embeddings) for item in rewritten}
        published = UntunedActa(original, spaces, settings, str(device))
        tuned = UntunedActa(encoder, tuned_spaces, settings, str(device))
        return cls(published, tuned, heads, blend.USUAL_WEIGHTS)

    def _calibration_signals(self, learnt: Item, held_back: Item) -> tuple[np.ndarray, np.ndarray] | None:
        """Gather the signals and marks of the held-back answers that the blend would decide."""
        if (head := self._heads[learnt.item_id]) is None:
            return None
        view = self._view(learnt)
        new = [r for r in held_back.references if r.text not in view.texts and view.same_as(r.text) is None]
        if not new:
            return None
        chunks = in_chunks([reference.text for reference in new], learnt)
        found = np.concatenate([self._compare(view, chunk)[1] for chunk in chunks])
        return found, np.array([[dict(r.marks).get(level, 0) for level in head.levels] for r in new])

    def predict(self, item: Item, texts: Sequence[str]) -> Iterator[Prediction]:
        return predict_by_neighbours(self._compare_and_blend, item, texts)

    def _compare_and_blend(self, item: Item, texts: Sequence[str]) -> Comparison:
        view, head = self._view(item), self._heads[item.item_id]
        comparison, found = self._compare(view, texts)
        overrides: list[Override | None] = []
        for text, signals in zip(texts, found, strict=True):
            if text in view.texts:
                overrides.append(None)
            elif (position := view.same_as(text)) is not None:
                score = item.references[position].score
                reason = (
                    f"Apart from spelling and small words, the same as an answer with the score {score:g}."
                )
                overrides.append(Override(Prediction(score, REWORDED, Basis.REWORDED, reason), position))
            else:
                overrides.append(Override(self._blend(head.levels, signals)) if head else None)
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
