"""Finding a response's parts in the text as it was typed, for highlighting."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from grading.language.meaning import MeaningReader
from grading.language.terms import Term
from grading.scheme.wordings import is_break, plain_key

Span = tuple[int, int]

_TOKEN = re.compile(r"(?:[^\W\d_]\.){2,}|\w+(?:[.,:'’]\w+(?<=\d)|['’]\w+)*|\S")
_LONGEST_TERM, _FURTHEST = 7, 12
"""How many tokens one term may take, and how many may lie before it."""


class State(StrEnum):
    PLAIN = "plain"
    """Text between the parts."""
    EARNS = "earns"
    NOTHING = "earns nothing"
    UNKNOWN = "unknown"
    CRITICAL = "dangerous"


class Segment(NamedTuple):
    text: str
    state: State = State.PLAIN
    points: tuple[str, ...] = ()
    phrase: tuple[str, ...] = ()
    """For an unknown part, the `OpenPhrase.key` that it is asked about under."""


def spans_of(terms: Sequence[Term], typed: str, reader: MeaningReader) -> list[Span | None]:
    """Say where in `typed` each of its terms was read. Both terms of "DKA" have the span of that one word."""
    tokens = [found.span() for found in _TOKEN.finditer(typed)]
    spans: list[Span | None] = []
    cursor = 0
    unspent: list[str] = []
    """The other terms of the last span."""

    def keys_in(start: int, end: int) -> list[str]:
        piece = reader.language.normalise(typed[tokens[start][0] : tokens[end - 1][1]])
        return [plain_key(term) for term in reader.read(piece).terms]

    last: Span | None = None
    for term in terms:
        key = plain_key(term)
        if key in unspent:
            unspent = unspent[unspent.index(key) + 1 :]
            spans.append(last)
            continue
        ends = range(cursor + 1, min(len(tokens), cursor + _FURTHEST) + 1) if not is_break(term) else ()
        runs = (
            (start, end) for end in ends for start in range(end - 1, max(cursor, end - _LONGEST_TERM) - 1, -1)
        )
        for start, end in runs:
            if key in (keys := keys_in(start, end)):
                cursor, unspent = end, keys[keys.index(key) + 1 :]
                last = (tokens[start][0], tokens[end - 1][1])
                spans.append(last)
                break
        else:
            spans.append(None)
    return spans


def stretches(places: Sequence[int], spans: Sequence[Span | None]) -> list[Span]:
    """Join the spans of a part's terms, where they follow each other."""
    joined: list[Span] = []
    starts_anew = True
    for before, place in zip([-2, *places], places, strict=False):
        starts_anew |= place != before + 1
        if span := spans[place]:
            joined.append(span if starts_anew else (joined.pop()[0], span[1]))
            starts_anew = False
    return joined


def cut(typed: str, marked: Sequence[tuple[Span, Segment]]) -> list[Segment]:
    """Give each segment the text of its span, and fill the gaps. The pieces add up to `typed`."""
    pieces, done = [], 0
    for (start, end), segment in sorted(marked):
        start = max(start, done)
        pieces += [Segment(typed[done:start]), segment._replace(text=typed[start:end])]
        done = max(done, end)
    return [piece for piece in [*pieces, Segment(typed[done:])] if piece.text]
