"""What an explanation must say, and which items ask for one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import ceil
from statistics import fmean, median
from typing import Any, Self

from grading.language.symbols import normalise_keeping_symbols
from grading.scheme.rows import Wording

CLAUSE_WORDS, SENTENCE_WORDS, PARAGRAPH_WORDS = 4, 7, 15
"""The median lengths, in words, from which wordings or answers count as clauses, sentences or paragraphs."""


@dataclass(frozen=True)
class Rubric:
    """An item's creditable wordings. A plain key is one point, which any of its accepted answers makes."""

    wordings: tuple[str, ...]
    """The wordings as staff typed them. `texts` has them normalised."""
    points: tuple[str, ...]
    """The point that each wording makes; empty for a whole answer."""
    point_score: float
    """What a point earns, on average."""
    full_marks: float

    @property
    def texts(self) -> list[str]:
        return [normalise_keeping_symbols(wording) for wording in self.wordings]

    @property
    def has_points(self) -> bool:
        return any(self.points)

    @property
    def points_needed(self) -> int:
        return self.points_for(self.full_marks)

    def points_for(self, score: float) -> int:
        return min(ceil(round(score / self.point_score, 6)), len(set(self.points)))

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        return cls(**{**fields, "wordings": tuple(fields["wordings"]), "points": tuple(fields["points"])})


def rubric_for(rows: Iterable[Wording], full_marks: float, answers: Mapping[str, int]) -> Rubric | None:
    """Make an item's rubric from the rows that staff wrote, unless it is a short-answer item.

    `answers` says how many examinees gave each. Their length shows what kind of item it is.
    """
    own = (
        row
        for row in rows
        if row.score > 0 and row.response.strip() and not (row.critical or row.from_marking)
    )
    earning = sorted({(row.point, row.response, row.score) for row in own})
    kept = [row for row in earning if row[0]] or [row for row in earning if row[2] >= full_marks]
    if not kept:
        return None
    points, wordings, scores = zip(*kept, strict=True)
    lengths = [words for text, count in answers.items() if (words := len(text.split())) for _ in range(count)]
    if not lengths:
        return None
    wording, answer = median(len(text.split()) for text in wordings), median(lengths)
    in_sentences = wording >= CLAUSE_WORDS and max(wording, answer) >= SENTENCE_WORDS
    if not (in_sentences or (any(points) and answer >= PARAGRAPH_WORDS)):
        return None
    return Rubric(wordings, points, fmean(dict(zip(points, scores, strict=True)).values()), full_marks)
