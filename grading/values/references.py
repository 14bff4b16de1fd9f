"""Marks and answer-key entries, gathered into one reference for each distinct text of an item."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from grading.language.normalising import normalise

CLEAR_MAJORITY = 0.8
"""The share of marks that settles a text which people marked differently: one slip in five marks."""


@dataclass(frozen=True)
class Reference:
    text: str
    """Normalised."""
    response: str
    """The commonest way it was typed."""
    marks: tuple[tuple[float, int], ...]
    """Each score that people gave it and how often; commonest first, and the lower score on a tie."""
    key_scores: tuple[float, ...] = ()
    """What the answer key gives it, lowest first."""

    @property
    def score(self) -> float:
        return self.marks[0][0] if self.marks else self.key_scores[0]

    @property
    def examinees(self) -> int:
        return sum(count for _, count in self.marks)

    @property
    def agreeing(self) -> int:
        return self.marks[0][1] if self.marks else 0

    @property
    def is_split(self) -> bool:
        return bool(self.marks) and self.agreeing / self.examinees < CLEAR_MAJORITY

    @property
    def key_disagrees(self) -> bool:
        return any(score != self.score for score in self.key_scores)

    @property
    def is_settled(self) -> bool:
        return not (self.is_split or self.key_disagrees)

    @property
    def every_score(self) -> list[float]:
        """One entry for each mark and each of the key's scores."""
        return [score for score, count in self.marks for _ in range(count)] + list(self.key_scores)


@dataclass(frozen=True)
class Item:
    item_id: str
    question: str = ""
    references: tuple[Reference, ...] = ()
    """In order of text, so that the order of the rows in a file changes nothing. None is blank."""
    blank_scores: tuple[float, ...] = ()
    """The scores that blank responses were given."""

    @property
    def full_credit(self) -> float:
        return max([*self.blank_scores, *(max(reference.every_score) for reference in self.references)])

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """From its fields as JSON holds them."""
        references = tuple(
            Reference(
                entry["text"],
                entry["response"],
                tuple((float(score), int(count)) for score, count in entry["marks"]),
                tuple(entry["key_scores"]),
            )
            for entry in fields["references"]
        )
        return cls(fields["item_id"], fields["question"], references, tuple(fields["blank_scores"]))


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


def gather_items(marked: pd.DataFrame | None, key: pd.DataFrame | None = None) -> list[Item]:
    """Every item that has a mark or a key entry, in order of id. Rows without a score are ignored."""
    tallies: dict[str, dict[str, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
    for item_id, response, score, count in _scored_rows(marked):
        tally = tallies[item_id][normalise(response)]
        tally.spellings[response] += count
        tally.marks[score] += count
    for item_id, response, score, _ in _scored_rows(key):
        tally = tallies[item_id][normalise(response)]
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
