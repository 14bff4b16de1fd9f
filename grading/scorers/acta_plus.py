"""acta-plus: ACTA on mended text, taught with hard negatives, with a calibrated blend as its confidence."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load, save

from grading.lexicon import Lexicon
from grading.predictions import Basis
from grading.progress import Progress
from grading.references import Item
from grading.scorers import blend
from grading.scorers.acta import UntunedActa, embed_references
from grading.scorers.heads import Head
from grading.scorers.protocol import Comparison, Rehearsal, Verdict
from grading.scorers.rules import NOT_QUITE_ONE
from grading.settings import Settings
from grading.training.contrastive import fine_tune
from grading.training.device import best_device
from grading.training.download import fetch
from grading.training.encoder import Encoder
from grading.training.negatives import with_hard_negatives
from grading.training.recipes import TrainingRecipe, plus_recipes
from grading.wording.reader import Reader

REWORDED = 0.999
"""The confidence in a response that says just what a reference says."""


class _View:
    """One item as acta-plus reads it: misspellings mended, and the lexicon applied."""

    def __init__(self, item: Item, lexicon: Lexicon) -> None:
        self.reader = Reader(item, lexicon)
        rewritten = (replace(r, text=self.reader.rewrite(r.text)) for r in item.references)
        self.item = replace(item, references=tuple(rewritten))
        self.texts = {reference.text for reference in item.references}
        self.scores = np.array([r.score if r.is_settled else np.nan for r in item.references])
        self.by_terms: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for position, reference in enumerate(item.references):
            self.by_terms[self.reader.read(reference.text).outline].append(position)

    def same_as(self, text: str) -> int | None:
        """The position of a reference that says just the same, unless people disagree about such answers."""
        outline = self.reader.read(text).outline
        positions = self.by_terms.get(outline, []) if outline else []
        return (
            positions[0]
            if positions and (self.scores[positions] == self.scores[positions[0]]).all()
            else None
        )


class ActaPlus:
    """It keeps the encoder as published beside the tuned one. Tuning makes all right answers look alike,
    and the published encoder still tells how far from any of them a response is."""

    def __init__(
        self,
        views: dict[str, _View],
        published: UntunedActa,
        tuned: UntunedActa,
        heads: dict[str, Head],
        weights: np.ndarray,
    ) -> None:
        self.settings, self.device = tuned.settings, tuned.device
        self.weights = weights
        self._views, self._published, self._tuned, self._heads = views, published, tuned, heads

    @classmethod
    def fit(cls, items: Sequence[Item], settings: Settings, progress: Progress) -> Self:
        return cls.fit_rehearsed(items, Rehearsal(items, []), settings, progress)

    @classmethod
    def fit_rehearsed(
        cls, items: Sequence[Item], rehearsal: Rehearsal, settings: Settings, progress: Progress
    ) -> Self:
        """Learn without the held-back examinees, calibrate on them, and only then learn from them too."""
        folder = fetch(str(settings.encoder), progress)
        progress("Loading the encoder", 0, 0)
        encoders = Encoder.load(folder), Encoder.load(folder)
        first, second = plus_recipes(settings, sum(len(item.references) for item in items))
        settings = replace(settings, recipe="fast", epochs=first.epochs, learning_rate=first.learning_rate)
        early = cls._learn(encoders, rehearsal.items, first, settings, progress)
        if not rehearsal.held_back:
            return early
        progress("Calibrating", 0, 0)
        weights = blend.calibrate([found for item in rehearsal.held_back if (found := early._rehearse(item))])

        def later(stage: str, done: float, total: float) -> None:
            progress(f"{stage}, second round", done, total)

        final = cls._learn(encoders, items, second, settings, later)
        return cls(final._views, final._published, final._tuned, final._heads, weights)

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
        views, device, rng = _views_of(items, settings), best_device(), random.Random(settings.seed)
        rewritten = [view.item for view in views.values()]
        if lessons := recipe.lessons([with_hard_negatives(item, rng) for item in rewritten], encoder.read):
            fine_tune(encoder, lessons, recipe, device=device, seed=settings.seed, progress=progress)
        spaces, tuned_spaces = (embed_references(each, rewritten, progress) for each in encoders)
        heads = {}
        for item_id, view in views.items():
            settled = ~np.isnan(view.scores)
            if len(set(view.scores[settled])) > 1:
                texts = [r.text for r in view.item.references if r.is_settled]
                heads[item_id] = Head.fit(texts, spaces[item_id].embeddings[settled], view.scores[settled])
        published = UntunedActa(original, spaces, settings, str(device))
        tuned = UntunedActa(encoder, tuned_spaces, settings, str(device))
        return cls(views, published, tuned, heads, blend.USUAL_WEIGHTS)

    def _rehearse(self, held_back: Item) -> tuple[np.ndarray, np.ndarray] | None:
        """The signals and marks of the held-back answers that the blend would decide."""
        if held_back.item_id not in self._heads:
            return None
        view, levels = self._views[held_back.item_id], self._heads[held_back.item_id].levels
        new = [r for r in held_back.references if r.text not in view.texts and view.same_as(r.text) is None]
        if not new:
            return None
        _, found = self._compare(view, [reference.text for reference in new])
        return found, np.array(
            [[dict(reference.marks).get(level, 0) for level in levels] for reference in new]
        )

    def predict(self, item: Item, texts: Sequence[str]) -> Comparison:
        view = self._views[item.item_id]
        comparison, found = self._compare(view, texts)
        verdicts: list[Verdict | None] = []
        for text, signals in zip(texts, found, strict=True):
            if text in view.texts:
                verdicts.append(None)
            elif (position := view.same_as(text)) is not None:
                score = item.references[position].score
                reason = (
                    f"Apart from spelling and small words, the same as an answer with the score {score:g}."
                )
                verdicts.append(Verdict(score, REWORDED, Basis.REWORDED, reason, reference=position))
            else:
                verdicts.append(
                    self._blend(self._heads[item.item_id].levels, signals) if signals.size else None
                )
        return replace(comparison, verdicts=verdicts)

    def _compare(self, view: _View, texts: Sequence[str]) -> tuple[Comparison, np.ndarray]:
        rewritten = [view.reader.rewrite(text) for text in texts]
        plain, embeddings = self._published.compare(view.item, rewritten)
        comparison = self._tuned.predict(view.item, rewritten)
        comparison = replace(comparison, similarity=(comparison.similarity + plain.similarity) / 2)
        head = self._heads.get(view.item.item_id)
        if head is None:
            return comparison, np.empty((len(texts), 0))
        chances = head.log_probabilities(rewritten, embeddings)
        return comparison, blend.signals(chances, comparison.similarity, view.scores, head.levels)

    def _blend(self, levels: np.ndarray, signals: np.ndarray) -> Verdict:
        chances = np.minimum(
            np.exp(blend.log_probabilities(signals[None], self.weights))[0].round(6), NOT_QUITE_ONE
        )
        best = int(chances.argmax())
        rival = np.delete(signals[:, 1], best).max()
        reason = (
            f"It is {_percent(chances[best])} sure of {levels[best]:g}. Its similarity is "
            f"{signals[best, 1]:.2f} to the closest answer with that score and {rival:.2f} to the closest with "
            f"another. Judged by its wording against all the item's marks, that score is "
            f"{_percent(np.exp(signals[best, 0]))} likely."
        )
        probabilities = tuple(zip(levels.tolist(), chances.tolist(), strict=True))
        return Verdict(
            float(levels[best]), float(chances[best]), Basis.BLEND, reason, probabilities=probabilities
        )

    def save(self, folder: Path) -> None:
        for name, matcher in [("published", self._published), ("tuned", self._tuned)]:
            matcher.save(folder / name)
        arrays = {
            f"{number}.{name}": array
            for number, item_id in enumerate(self._views)
            if item_id in self._heads
            for name, array in vars(self._heads[item_id]).items()
        }
        (folder / "blend.safetensors").write_bytes(save(arrays | {"weights": self.weights}))

    @classmethod
    def load(cls, folder: Path, items: Sequence[Item], settings: Settings, device: str) -> Self:
        arrays = load((folder / "blend.safetensors").read_bytes())
        heads = {
            item.item_id: Head(*(arrays[f"{number}.{name}"] for name in Head.__dataclass_fields__))
            for number, item in enumerate(items)
            if f"{number}.levels" in arrays
        }
        published, tuned = (
            UntunedActa.load(folder / name, items, settings, device) for name in ("published", "tuned")
        )
        return cls(_views_of(items, settings), published, tuned, heads, arrays["weights"])


def _views_of(items: Sequence[Item], settings: Settings) -> dict[str, _View]:
    lexicon = Lexicon(settings.lexicon or ())
    return {item.item_id: _View(item, lexicon) for item in items}


def _percent(chance: float) -> str:
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"
