import itertools
import random
import tracemalloc

import pytest

from grading.model.references import gather_items
from grading.training.contrastive.recipes import RECIPES, Example
from grading.training.encoders.batching import Reading
from tests.scorers.frames import marks


def lessons_of(*sizes):
    return [
        [Example((item, number), number % 2) for number in range(size)] for item, size in enumerate(sizes)
    ]


def pairs_in(batches):
    return sorted(
        tuple(sorted((batch.examples[first], batch.examples[second])))
        for batch in batches
        for first, second in zip(batch.first, batch.second, strict=True)
    )


@pytest.mark.parametrize("sizes", [(2,), (5, 2, 17), (40, 33)])
def test_the_papers_epoch_is_every_same_item_pair_once(sizes):
    lessons = lessons_of(*sizes)
    batches = list(RECIPES["paper"].epoch(lessons, random.Random(0)))
    assert pairs_in(batches) == sorted(pair for each in lessons for pair in itertools.combinations(each, 2))
    assert len(batches) == RECIPES["paper"].steps_per_epoch(lessons)
    assert all(len(batch.first) == 32 for batch in batches[:-1])


def test_the_papers_pairs_are_mixed_and_never_held_in_memory():
    lessons = lessons_of(2000, 2000)
    tracemalloc.start()
    batch = next(RECIPES["paper"].epoch(lessons, random.Random(0)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6
    assert {example.tokens[0] for example in batch.examples} == {0, 1}


def test_the_fast_epoch_encodes_each_answer_once_and_pairs_within_items():
    lessons = lessons_of(2, 33, 100)
    batches = list(RECIPES["fast"].epoch(lessons, random.Random(0)))
    assert sorted(example for batch in batches for example in batch.examples) == [*itertools.chain(*lessons)]
    assert all(first.tokens[0] == second.tokens[0] for first, second in pairs_in(batches))
    assert sorted(len(batch.examples) for batch in batches) == [2, 16, 17, 25, 25, 25, 25]
    assert len(batches) == RECIPES["fast"].steps_per_epoch(lessons)


@pytest.mark.parametrize(("name", "expected"), [("fast", "a1 b0"), ("paper", "a1 a1 b0 c0 c1")])
def test_what_each_recipe_learns_from(name, expected):
    def read(texts):
        return [Reading((ord(text[0]),), too_long=text == "long") for text in texts]

    items = gather_items(marks(("a", 1), ("A", 1), ("b", 0), ("c", 1), ("c", 0), ("long", 1), ("", 0)))
    [lesson] = RECIPES[name].lessons(items, read)
    assert " ".join(f"{chr(tokens[0])}{score:g}" for tokens, score in lesson) == expected
