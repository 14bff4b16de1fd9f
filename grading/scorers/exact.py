"""Exact match: the score of the marked answer with the same normalised text, or none."""

from collections.abc import Sequence
from dataclasses import replace

from grading.scorers.baseline import Baseline, no_suggestion
from grading.scorers.per_item import PerItem
from grading.scorers.protocol import Comparison
from grading.scorers.spelling import compare_spelling
from grading.values.references import Item

NOT_IDENTICAL = "It is not identical to any marked answer."

_texts_of = PerItem(lambda item: {reference.text for reference in item.references})


class Exact(Baseline):
    def predict(self, item: Item, texts: Sequence[str]) -> Comparison:
        known = _texts_of(item)
        verdicts = [None if text in known else no_suggestion(NOT_IDENTICAL) for text in texts]
        return replace(compare_spelling(item, texts), verdicts=verdicts)
