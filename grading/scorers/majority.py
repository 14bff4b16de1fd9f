"""The majority class: everyone gets the commonest mark."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from grading.scorers.baseline import Baseline
from grading.scorers.protocol import Comparison, Verdict
from grading.scorers.spelling import compare_spelling
from grading.values.predictions import Basis
from grading.values.references import Item
from grading.values.settings import Settings


class Majority(Baseline):
    def __init__(self, items: Sequence[Item], settings: Settings, device: str) -> None:
        super().__init__(items, settings, device)
        counts = _count_scores(items)
        self._verdicts = {item.item_id: _verdict(item, counts) for item in items}

    def predict(self, item: Item, texts: Sequence[str]) -> Comparison:
        return replace(compare_spelling(item, texts), verdicts=[self._verdicts[item.item_id]] * len(texts))


def _count_scores(items: Sequence[Item]) -> Counter[float]:
    """People's marks; the answer key's scores only where there are no marks at all."""
    references = [reference for item in items for reference in item.references]
    marks: Counter[float] = Counter()
    for reference in references:
        marks.update(dict(reference.marks))
    return marks or Counter(score for reference in references for score in reference.key_scores)


def _verdict(item: Item, counts: Counter[float]) -> Verdict:
    possible = {score for reference in item.references for score in reference.every_score}
    score = min(possible, key=lambda score: (-counts[score], score))
    among = "" if counts[score] == max(counts.values()) else " that this item has"
    reason = f"Everyone gets {score:g}, the commonest score{among} ({counts[score]:,} of {counts.total():,})."
    return Verdict(score, counts[score] / counts.total(), Basis.MAJORITY, reason)
