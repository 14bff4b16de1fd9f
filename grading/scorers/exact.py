"""Exact match: the score of the marked answer with the same normalised text, or none."""

from collections.abc import Sequence
from dataclasses import replace

from grading.references import Item
from grading.scorers.baseline import Baseline, no_suggestion
from grading.scorers.protocol import Comparison
from grading.scorers.spelling import compare_spelling

NOT_IDENTICAL = "It is not identical to any marked answer."


class Exact(Baseline):
    def predict(self, item: Item, texts: Sequence[str]) -> Comparison:
        known = {reference.text for reference in item.references}
        verdicts = [None if text in known else no_suggestion(NOT_IDENTICAL) for text in texts]
        return replace(compare_spelling(item, texts), verdicts=verdicts)
