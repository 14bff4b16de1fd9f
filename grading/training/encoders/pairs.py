"""A question and a response, as the one sequence of tokens that a classifier reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from grading.training.encoders.backbone import Backbone
from grading.training.encoders.batching import Tokens

MIN_QUESTION_TOKENS = 16
"""A question is shortened to make room for the response, but no further than this."""


@dataclass(frozen=True, slots=True)
class Pair:
    tokens: Tokens
    segments: Tokens
    spans: tuple[tuple[int, int], ...] = field(compare=False)
    """Where in the response each token is; (0, 0) for the others."""
    too_long: bool = field(compare=False)
    """Whether the end of the response was cut off."""


def read_pairs(encoder: Backbone, question: str, responses: Sequence[str]) -> list[Pair]:
    """With no question, each response stands alone."""
    texts = [[question] * len(responses), list(responses)] if question else [list(responses)]
    encodings = encoder.tokenise(*texts, verbose=False)
    return [_fit(encoding, len(texts) - 1, encoder.max_length) for encoding in encodings]


def _fit(encoding: Any, response_part: int, max_length: int) -> Pair:
    parts, tokens, segments, offsets = (
        encoding.sequence_ids,
        encoding.ids,
        encoding.type_ids,
        encoding.offsets,
    )
    controls = [place for place, part in enumerate(parts) if part is None]
    response = [place for place, part in enumerate(parts) if part == response_part]
    question = [place for place, part in enumerate(parts) if part not in (None, response_part)]

    room = max_length - len(controls)
    question = question[: max(room - len(response), min(MIN_QUESTION_TOKENS, room // 2))]
    room -= len(question)
    kept = sorted(controls + question + response[:room])
    return Pair(
        tokens=tuple(tokens[place] for place in kept),
        segments=tuple(segments[place] for place in kept),
        spans=tuple(offsets[place] if parts[place] == response_part else (0, 0) for place in kept),
        too_long=len(response) > room,
    )
