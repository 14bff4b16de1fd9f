"""Marks and answer-key entries, gathered into one reference for each distinct text of an item."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from grading.language.definition import Language
from grading.language.languages.english_v1 import ENGLISH
from grading.values.references import Item, Reference


@dataclass
class _Tally:
    spellings: Counter[str] = field(default_factory=Counter)
    marks: Counter[float] = field(default_factory=Counter)
    key_scores: set[float] = field(default_factory=set)

    def as_reference(self, text: str) -> Reference:
        return Reference(
            text,
            response=min(self.spellings, key=lambda spelling: (-self.spellings[spelling], spelling)),
            marks=tuple(sorted(self.marks.items(), key=lambda mark: (-mark[1], mark[0]))),
            key_scores=tuple(sorted(self.key_scores)),
        )


def gather_items(
    marked: pd.DataFrame | None, key: pd.DataFrame | None = None, language: Language = ENGLISH
) -> list[Item]:
    """Every item that has a mark or a key entry, in order of id. Rows without a score are ignored."""
    tallies: dict[str, dict[str, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
    for item_id, response, score, count in _scored_rows(marked):
        tally = tallies[item_id][language.normalise(response)]
        tally.spellings[response] += count
        tally.marks[score] += count
    for item_id, response, score, _ in _scored_rows(key):
        tally = tallies[item_id][language.normalise(response)]
        tally.spellings[response] += 1
        tally.key_scores.add(score)

    questions = _questions(key) | _questions(marked)
    items = []
    for item_id, by_text in sorted(tallies.items()):
        blank = by_text.pop("", _Tally())
        references = tuple(by_text[text].as_reference(text) for text in sorted(by_text))
        blank_scores = tuple(sorted({*blank.marks, *blank.key_scores}))
        items.append(Item(item_id, questions.get(item_id, ""), references, blank_scores))
    return items


def _scored_rows(frame: pd.DataFrame | None) -> Iterator[tuple[str, str, float, int]]:
    if frame is not None:
        counts = frame.dropna(subset="score").value_counts(["item_id", "response", "score"], sort=False)
        for (item_id, response, score), count in counts.items():
            yield item_id, response, float(score), int(count)


def _questions(frame: pd.DataFrame | None) -> dict[str, str]:
    if frame is None or "question" not in frame:
        return {}
    return frame.loc[frame["question"] != ""].groupby("item_id")["question"].first().to_dict()
