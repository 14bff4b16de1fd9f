"""What a model says about a response. Predictions know no threshold.

A predictions frame has one row for each response asked about, and these columns:

suggested_score     NaN when the model has nothing to suggest
confidence          what a threshold is compared with; for ACTA, the cosine. NaN when there is no suggestion
basis               what decided the suggestion: a `Basis` value
reason              that, as a sentence for users
hold                why a person must mark it whatever the threshold, as a sentence; empty when nothing holds it
guard               the guard that it trips, if any; a policy decides whether that sends it to a human
guard_reason        that, as a sentence which quotes users' text
nearest_response    the closest reference, as someone typed it; empty when there is none
nearest_similarity  NaN when there is none
evidence            an `Evidence`, as JSON
map_x, map_y        a place on the item's map, the same in every call; NaN when there is none
"""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

COLUMNS = [
    "suggested_score",
    "confidence",
    "basis",
    "reason",
    "hold",
    "guard",
    "guard_reason",
    "nearest_response",
    "nearest_similarity",
    "evidence",
    "map_x",
    "map_y",
]


class Basis(StrEnum):
    NONE = "none"
    BLANK = "blank"
    IDENTICAL = "identical"
    NEAREST = "nearest"
    LEXICON = "lexicon"
    FUZZY = "fuzzy"
    MAJORITY = "majority"
    CLASSIFIER = "classifier"
    BLEND = "blend"
    REWORDED = "reworded"


NEIGHBOUR_DECIDED = frozenset({Basis.IDENTICAL, Basis.NEAREST, Basis.LEXICON, Basis.FUZZY, Basis.REWORDED})
"""Only with these may the first neighbour be shown as the reason for a score."""


@dataclass(frozen=True)
class Neighbour:
    """A reference, seen from one response."""

    response: str
    similarity: float
    score: float
    examinees: int
    """How many marked responses have this text; 0 for an entry that only the answer key has."""
    dissent: int = 0
    """How many of those were given another score than `score`."""
    in_key: bool = False


@dataclass(frozen=True)
class Evidence:
    neighbours: tuple[Neighbour, ...] = ()
    """Nearest first."""
    rival: Neighbour | None = None
    """The nearest reference whose score is not the suggested one."""
    probabilities: tuple[tuple[float, float], ...] = ()
    """From a classifier: each score, ascending, with its probability."""
    words: tuple[tuple[str, float], ...] = ()
    """From a classifier: the words that moved it most, strongest first; above 0 is towards the suggestion."""

    def to_json(self) -> str:
        return json.dumps(self, default=vars, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(
            neighbours=tuple(Neighbour(**neighbour) for neighbour in fields["neighbours"]),
            rival=Neighbour(**fields["rival"]) if fields["rival"] else None,
            probabilities=tuple(map(tuple, fields.get("probabilities", ()))),
            words=tuple(map(tuple, fields.get("words", ()))),
        )
