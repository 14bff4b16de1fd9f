"""The majority class: everyone gets the commonest mark."""

from collections import Counter
from collections.abc import Iterator, Sequence

from grading.scorers.baseline import Baseline
from grading.scorers.neighbours import with_neighbours
from grading.scorers.spelling import compare_spelling
from grading.values.predictions import Basis, Prediction
from grading.values.references import Item
from grading.values.settings import Settings


class Majority(Baseline):
    def __init__(self, items: Sequence[Item], settings: Settings, device: str) -> None:
        super().__init__(items, settings, device)
        counts = _count_scores(items)
        self._predictions = {item.item_id: _prediction(item, counts) for item in items}

    def predict(self, item: Item, texts: Sequence[str]) -> Iterator[Prediction]:
        return with_neighbours(compare_spelling, item, texts, [self._predictions[item.item_id]] * len(texts))


def _count_scores(items: Sequence[Item]) -> Counter[float]:
    """Count people's marks, or the answer key's scores where there are no marks at all."""
    references = [reference for item in items for reference in item.references]
    marks: Counter[float] = Counter()
    for reference in references:
        marks.update(dict(reference.marks))
    return marks or Counter(score for reference in references for score in reference.key_scores)


def _prediction(item: Item, counts: Counter[float]) -> Prediction:
    possible = {score for reference in item.references for score in reference.every_score}
    score = min(possible, key=lambda score: (-counts[score], score))
    among = "" if counts[score] == max(counts.values()) else " that this item has"
    reason = f"Everyone gets {score:g}, the commonest score{among} ({counts[score]:,} of {counts.total():,})."
    return Prediction(score, counts[score] / counts.total(), Basis.MAJORITY, reason)
