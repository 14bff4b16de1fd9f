"""What a classifier learns from: one example for each distinct answer, and a part set aside to stop by."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from grading.training.classifier.hyperparameters import MIN_VALIDATION, VALIDATION_SHARE
from grading.training.encoders.encoder import Encoder
from grading.training.encoders.pairs import Pair, read_pairs
from grading.values.references import Item


@dataclass(frozen=True)
class Example:
    pair: Pair
    shares: tuple[float, ...]
    """For each score level, the share of this answer's marks that gave it."""
    possible: tuple[bool, ...]
    """The levels that compete for this answer's item."""
    repeated: bool = False
    """Whether several people gave this answer, or the key has it."""


def score_levels(items: Sequence[Item]) -> list[float]:
    return sorted({score for item in items for answer in item.references for score in answer.every_score})


def possible_levels(item: Item, levels: Sequence[float]) -> tuple[bool, ...]:
    """The item's own levels. If it has only one, all compete: it would otherwise be certain of anything."""
    own = score_levels([item])
    return tuple(level in own or len(own) == 1 for level in levels)


def distinct_questions(items: Sequence[Item]) -> dict[str, str]:
    """A question that is missing or shared gets a number, or the classifier could not tell its items apart."""
    uses = Counter(item.question for item in items)
    return {
        item.item_id: item.question if uses[item.question] == 1 else f"{number}. {item.question}".strip()
        for number, item in enumerate(items, start=1)
    }


def gather_examples(encoder: Encoder, items: Sequence[Item]) -> list[Example]:
    """An answer that is too long to read whole is left out: its mark may rest on the part cut off."""
    levels, questions, examples = score_levels(items), distinct_questions(items), []
    for item in items:
        possible = possible_levels(item, levels)
        pairs = read_pairs(encoder, questions[item.item_id], [answer.text for answer in item.references])
        for answer, pair in zip(item.references, pairs, strict=True):
            scores = answer.every_score
            if not pair.too_long:
                shares = tuple(scores.count(level) / len(scores) for level in levels)
                repeated = len(scores) > 1 or bool(answer.key_scores)
                # Spans serve only to explain a prediction, and are much of a pair's size.
                examples.append(Example(replace(pair, spans=()), shares, possible, repeated))
    return examples


def split(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Split into training and validation parts, with a like share of each score.

    Answers that only one person gave are set aside first: they are the most like those yet to be seen.
    """
    order = random.Random(seed).sample(range(len(examples)), len(examples))
    by_level: dict[int, list[int]] = {}
    for index in sorted(order, key=lambda index: examples[index].repeated):
        by_level.setdefault(int(np.argmax(examples[index].shares)), []).append(index)
    aside = {index for group in by_level.values() for index in group[: int(VALIDATION_SHARE * len(group))]}
    if len(aside) < MIN_VALIDATION:
        return list(examples), []
    training = [example for index, example in enumerate(examples) if index not in aside]
    return training, [examples[index] for index in sorted(aside)]


def class_weights(examples: Sequence[Example]) -> np.ndarray:
    """Inverse class frequency, scaled so that the mean example weighs 1. An absent class weighs nothing."""
    counts = np.sum([example.shares for example in examples], axis=0)
    return np.divide(counts.mean(where=counts > 0), counts, out=np.zeros_like(counts), where=counts > 0)
