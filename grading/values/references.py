"""An item, and the marked answers that its responses are matched against."""

from dataclasses import dataclass
from typing import Any, Self

ENOUGH_MARKS = 20
"""With fewer marks than this, an item shows nothing of how markers treat a new wording."""
CLEAR_MAJORITY = 0.8
"""The share of marks that settles a text which people marked differently: one slip in five marks."""


@dataclass(frozen=True)
class Reference:
    text: str
    """The normalised text, which is what models match."""
    response: str
    """The commonest way it was typed."""
    marks: tuple[tuple[float, int], ...]
    """Each score that people gave it and how often; commonest first, and the lower score on a tie."""
    key_scores: tuple[float, ...] = ()
    """What the answer key gives it, lowest first."""
    held_back: bool = False
    """Whether a scorer calibrates on it, and so must not learn from it. It still counts as a marked answer."""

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
    """They are sorted by text, so that the order of a file's rows changes nothing. None is blank."""
    blank_scores: tuple[float, ...] = ()
    """The scores that blank responses were given."""

    @property
    def full_credit(self) -> float:
        return max([*self.blank_scores, *(max(reference.every_score) for reference in self.references)])

    @property
    def has_few_marks(self) -> bool:
        return sum(reference.examinees for reference in self.references) < ENOUGH_MARKS

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Rebuild an item from a model folder's references.json."""
        references = tuple(
            Reference(
                entry["text"],
                entry["response"],
                tuple((float(score), int(count)) for score, count in entry["marks"]),
                tuple(entry["key_scores"]),
                entry.get("held_back", False),
            )
            for entry in fields["references"]
        )
        return cls(fields["item_id"], fields["question"], references, tuple(fields["blank_scores"]))
