"""Exact match: the score of the marked answer with the same normalised text, or none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from grading.scorers.baseline import Baseline
from grading.scorers.neighbours import Comparison, Override, predict_by_neighbours
from grading.scorers.per_item import PerItem
from grading.scorers.spelling import compare_spelling
from grading.values.predictions import Prediction
from grading.values.references import Item

NOT_IDENTICAL = "It is not identical to any marked answer."

_texts_of = PerItem(lambda item: {reference.text for reference in item.references})


class Exact(Baseline):
    def predict(self, item: Item, texts: Sequence[str]) -> Iterator[Prediction]:
        return predict_by_neighbours(self._compare, item, texts)

    def _compare(self, item: Item, texts: Sequence[str]) -> Comparison:
        known = _texts_of(item)
        overrides = [None if text in known else Override(Prediction.none(NOT_IDENTICAL)) for text in texts]
        return replace(compare_spelling(item, texts), overrides=overrides)
