"""Which pairs of responses each training step sees: the paper's way, and a far cheaper one."""

import bisect
import itertools
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from grading.training.encoders.batching import Reading, Tokens
from grading.values.references import Item, Reference
from grading.values.settings import Settings

BATCH_SIZE = 32
_PLUS_EXAMPLES = 30_000
"""With more references than this over its epochs, acta-plus runs fewer epochs."""


class Example(NamedTuple):
    tokens: Tokens
    score: float


Lesson = list[Example]
"""One item's examples. Pairs never cross lessons."""


@dataclass(frozen=True)
class Batch:
    examples: Sequence[Example]
    first: np.ndarray
    second: np.ndarray
    """Pair k is `examples[first[k]]` with `examples[second[k]]`."""


@dataclass(frozen=True)
class TrainingRecipe(ABC):
    epochs: int
    learning_rate: float
    shortcuts: ClassVar[bool]
    """Whether to pack rows, freeze the word embeddings and do without dropout."""

    def lessons(self, items: Sequence[Item], read: Callable[[list[str]], list[Reading]]) -> list[Lesson]:
        """An item with one score level is left out: all it could teach is that everything is alike."""
        lessons = []
        for item in items:
            readings = read([reference.text for reference in item.references])
            lesson = [
                Example(reading.tokens, score)
                for reference, reading in zip(item.references, readings, strict=True)
                if not reading.too_long
                for score in self.scores_of(reference)
            ]
            if len({example.score for example in lesson}) > 1:
                lessons.append(lesson)
        return lessons

    @abstractmethod
    def scores_of(self, reference: Reference) -> list[float]:
        """List one score for each example that this reference gives."""

    @abstractmethod
    def steps_per_epoch(self, lessons: Sequence[Lesson]) -> int: ...

    @abstractmethod
    def epoch(self, lessons: Sequence[Lesson], rng: random.Random) -> Iterator[Batch]: ...


class FastRecipe(TrainingRecipe):
    """Encode up to 32 distinct answers to one item once each, and use every pair among them."""

    shortcuts = True

    def scores_of(self, reference: Reference) -> list[float]:
        return [reference.score] if reference.is_settled else []

    def steps_per_epoch(self, lessons: Sequence[Lesson]) -> int:
        return sum(math.ceil(len(lesson) / BATCH_SIZE) for lesson in lessons)

    def epoch(self, lessons: Sequence[Lesson], rng: random.Random) -> Iterator[Batch]:
        groups: list[Lesson] = []
        for lesson in lessons:
            shuffled, count = rng.sample(lesson, len(lesson)), self.steps_per_epoch([lesson])
            groups += [shuffled[start::count] for start in range(count)]
        rng.shuffle(groups)
        for group in groups:
            yield Batch(group, *np.triu_indices(len(group), k=1))


class PaperRecipe(TrainingRecipe):
    """Pair every marked response with every other to its item, repeats too, and take 32 pairs a step."""

    shortcuts = False

    def scores_of(self, reference: Reference) -> list[float]:
        return reference.every_score

    def steps_per_epoch(self, lessons: Sequence[Lesson]) -> int:
        return math.ceil(sum(math.comb(len(lesson), 2) for lesson in lessons) / BATCH_SIZE)

    def epoch(self, lessons: Sequence[Lesson], rng: random.Random) -> Iterator[Batch]:
        pairs = shuffled_pairs(lessons, rng)
        while batch := list(itertools.islice(pairs, BATCH_SIZE)):
            first = np.arange(0, 2 * len(batch), 2)
            yield Batch([example for pair in batch for example in pair], first, first + 1)


def shuffled_pairs(lessons: Sequence[Lesson], rng: random.Random) -> Iterator[tuple[Example, Example]]:
    """Yield every pair within each lesson once, in a scattered order, with no list of them in memory."""
    lessons = [rng.sample(lesson, len(lesson)) for lesson in lessons]
    starts = [0, *itertools.accumulate(math.comb(len(lesson), 2) for lesson in lessons)]
    total = starts[-1]
    # A stride that shares no factor with the total visits every number below it once.
    # One near the golden section keeps any run of visits evenly spread.
    stride = next(step for step in itertools.count(round(total * 0.618034)) if math.gcd(step, total) == 1)
    offset = rng.randrange(total)
    for step in range(total):
        number = (offset + step * stride) % total
        which = bisect.bisect_right(starts, number) - 1
        rank = number - starts[which]
        later = (1 + math.isqrt(1 + 8 * rank)) // 2
        yield lessons[which][rank - math.comb(later, 2)], lessons[which][later]


RECIPES: dict[str, TrainingRecipe] = {
    "fast": FastRecipe(epochs=8, learning_rate=2e-4),
    "paper": PaperRecipe(epochs=1, learning_rate=2e-5),
}


def recipe_for(settings: Settings) -> TrainingRecipe:
    recipe = RECIPES[settings.recipe]
    return replace(
        recipe,
        epochs=int(settings.epochs or recipe.epochs),
        learning_rate=settings.learning_rate or recipe.learning_rate,
    )


def plus_recipe(settings: Settings, references: int) -> TrainingRecipe:
    """acta-plus takes fewer epochs where there are many marks."""
    usual = RECIPES["fast"]
    epochs = settings.epochs or min(usual.epochs, max(4, round(_PLUS_EXAMPLES / max(references, 1))))
    return recipe_for(replace(settings, recipe="fast", epochs=epochs))
