"""The marked answers that an encoder is fine-tuned on, where an exam has more than it needs. Imports no torch.

The others are still references: they are matched against, and teach the item's classifier and the guards.
"""

import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from grading.values.references import Item, Reference

MOST_ANSWERS = 7_500
"""Fine-tuning reads no more distinct answers than this, however many examinees and items there are."""
TUNED_ON_A_SAMPLE = (
    f"With so many marks, the language model is fine-tuned on a sample of {MOST_ANSWERS:,} distinct answers at most. "
    "Responses are still compared with every marked answer."
)
FEWEST_AN_ITEM = 16
"""Fewer answers than this make few pairs. If there is no room for this many of every item, some items are left out."""
_MOST_COMPARED = 2_000
"""Near misses are sought among this many of an item's answers."""


def needs_sampling(items: Sequence[Item]) -> bool:
    return sum(len(_teaching(item)) for item in items) > MOST_ANSWERS


def tuning_sample(items: Sequence[Item], seed: int) -> list[Item]:
    """Give the items in order, each with its share of `MOST_ANSWERS`; or as they are, if they have no more."""
    if not needs_sampling(items):
        return list(items)
    rng, teaching = random.Random(seed), [_teaching(item) for item in items]
    shares = _shares([len(references) for references in teaching], rng)
    return [
        replace(item, references=_most_telling(references, share, rng))
        for item, references, share in zip(items, teaching, shares, strict=True)
    ]


def _teaching(item: Item) -> list[Reference]:
    """A disputed or held-back answer teaches nothing, and nor does an item with one score."""
    references = [r for r in item.references if r.is_settled and not r.held_back]
    return references if len({reference.score for reference in references}) > 1 else []


def _shares(sizes: Sequence[int], rng: random.Random) -> list[int]:
    """Share the answers out equally. What a small item cannot use goes to the others."""
    order = rng.sample(range(len(sizes)), len(sizes))
    needed = list(accumulate(min(sizes[place], FEWEST_AN_ITEM) for place in order))
    kept = np.array(sizes)
    kept[order[bisect_right(needed, MOST_ANSWERS) :]] = 0
    most = bisect_right(range(1, MOST_ANSWERS + 1), MOST_ANSWERS, key=lambda n: np.minimum(kept, n).sum())
    return np.minimum(kept, most).tolist()


def _most_telling(references: Sequence[Reference], count: int, rng: random.Random) -> tuple[Reference, ...]:
    """Take by turns the commonest answer, the nearest miss and one at random. The first two go score by score."""
    if count in (0, len(references)):
        return tuple(references[:count])
    shuffled = rng.sample(references, len(references))
    commonest = _scores_by_turns(sorted(shuffled, key=lambda r: (not r.key_scores, -r.examinees)))
    hardest = _scores_by_turns(_nearest_misses(commonest[:_MOST_COMPARED]))
    every_score = commonest[: len({reference.score for reference in references})]
    turns = chain(every_score, *zip(commonest, hardest, shuffled, strict=False), shuffled)
    chosen = set(list(dict.fromkeys(turns))[:count])
    return tuple(reference for reference in references if reference in chosen)


def _nearest_misses(references: Sequence[Reference]) -> list[Reference]:
    """Put first the answers that are spelt most like one with another score."""
    texts, scores = [r.text for r in references], np.array([r.score for r in references])
    likeness = cdist(texts, texts, scorer=Indel.normalized_similarity) * (scores[:, None] != scores)
    return [references[place] for place in np.argsort(-likeness.max(axis=1), kind="stable")]


def _scores_by_turns(ranked: Iterable[Reference]) -> list[Reference]:
    """Put the first answer with each score first, then the second with each, and so on."""
    seen: Counter[float] = Counter()

    def turn(reference: Reference) -> int:
        seen[reference.score] += 1
        return seen[reference.score]

    return sorted(ranked, key=turn)
