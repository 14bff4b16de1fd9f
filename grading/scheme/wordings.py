"""Whether a run of a response's terms gives one of the scheme's wordings."""

import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from grading.language.definition import Kind
from grading.language.meaning import MeaningReader
from grading.language.quantities.numbers import Quantity
from grading.language.terms import Statement, Term
from grading.scheme.rows import Wording

Run = tuple[Term, ...]
Shape = tuple[str, ...]

_BULLETS = frozenset("•·*")
_MOVABLE = frozenset({Kind.ROUTE, Kind.FREQUENCY, Kind.SIDE, Kind.NUMBER})
_LIMITS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}
_MISSING_SCALES = (100, 0.01, 1000, 0.001)
"""A number without a unit may be a percentage, or be in grams where the scheme has milligrams."""


def is_break(term: Term) -> bool:
    return term.kind == Kind.BREAK or term.key in _BULLETS


def is_content(term: Term) -> bool:
    return term.kind != Kind.LINK and not is_break(term)


def trimmed(terms: Sequence[Term]) -> Run:
    """Leave out the punctuation at either end."""
    start, end = 0, len(terms)
    while start < end and is_break(terms[start]):
        start += 1
    while start < end and is_break(terms[end - 1]):
        end -= 1
    return tuple(terms[start:end])


def arranged(run: Run, reader: MeaningReader) -> Run:
    """Put a run in a standard order, so that "IM 0.5 mg adrenaline" is "adrenaline 0.5 mg IM".

    Only a route, frequency, side or measurement moves, from either end, and only if it is the one of its kind.
    """
    if len(run) < 2 or (run[0].kind not in _MOVABLE and run[-1].kind not in _MOVABLE):
        return run
    kinds = [term.kind for term in run]
    is_linked = Kind.LINK in kinds or Kind.BREAK in kinds

    def can_move(term: Term) -> bool:
        quantity = reader.quantities.get(term)
        qualifies = term.kind == Kind.SIDE or bool(quantity and quantity.dimension)
        return kinds.count(term.kind) == 1 and (
            term.kind in (Kind.ROUTE, Kind.FREQUENCY) or (qualifies and not is_linked)
        )

    start, end = 0, len(run)
    while start < end and can_move(run[start]):
        start += 1
    while start < end and can_move(run[end - 1]):
        end -= 1
    return (*run[start:end], *sorted([*run[:start], *run[end:]], key=lambda term: term.kind))


def shape_of(run: Run, reader: MeaningReader) -> Shape:
    """Runs have one shape if they differ only in the order that `arranged` evens out, and in their amounts."""

    def without_amount(term: Term) -> str:
        if term.kind != Kind.NUMBER:
            return plain_key(term)
        quantity = reader.quantities.get(term)
        return f"# {quantity.dimension if quantity else ''}"

    return tuple(map(without_amount, arranged(run, reader)))


def plain_key(term: Term) -> str:
    """A negation's own key names its neighbour, which may lie outside the run."""
    return "not" if term.kind == Kind.NEGATION else term.key


@dataclass(frozen=True)
class ReadWording:
    wording: Wording
    statement: Statement
    reader: MeaningReader

    @cached_property
    def terms(self) -> Run:
        return arranged(trimmed(self.statement.terms), self.reader)

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        """Its quantities by key, in its own units, which are those of its tolerance."""
        text = self.reader.language.normalise(self.wording.response)
        return {quantity.key: quantity for quantity in self.reader.quantities_in(text)}

    @property
    def rules_out_other_amounts(self) -> bool:
        """A dose of 1 mg makes 10 mg wrong. "Type 1 diabetes" says nothing about type 2."""
        wording = self.wording
        if len(self.quantities) != 1:
            return False
        if wording.tolerance:
            return bool(wording.score or wording.from_marking)
        is_measurement = any(q.dimension for q in self.quantities.values()) or len(self.terms) == 1
        return bool(wording.point) and is_measurement and not wording.from_marking

    def match(self, run: Run) -> bool | None:
        """For a run of this wording's shape: True if it gives it, False if its amount is wrong, else None."""
        found = [
            self.compare(ours, theirs)
            for ours, theirs in zip(arranged(run, self.reader), self.terms, strict=True)
        ]
        if None in found:
            return None
        return all(found) or (False if self.rules_out_other_amounts else None)

    def compare(self, ours: Term, theirs: Term) -> bool | None:
        """Return False only for a quantity of the right kind that is outside the tolerance."""
        if plain_key(ours) == plain_key(theirs):
            return True
        said, wanted = self.reader.quantities.get(ours), self.quantities.get(theirs.key)
        if not (said and wanted) or said.form or said.dimension != wanted.dimension:
            return None
        wording = self.wording
        if wording.critical and wanted.form in _LIMITS:  # Such as "adrenaline over 1 mg".
            return _LIMITS[wanted.form](said.values[0], wanted.values[0])
        is_span = wanted.form == "range" and (wording.tolerance or wording.point or wording.critical)
        if wanted.form and not is_span:
            return None
        if self._is_within(said.values[0], wanted):
            return True
        scaled = (said.values[0] * scale for scale in _MISSING_SCALES)
        return (
            None if not said.dimension and any(self._is_within(value, wanted) for value in scaled) else False
        )

    def _is_within(self, value: float, wanted: Quantity) -> bool:
        tolerance = self.wording.tolerance
        amount = float(tolerance.removesuffix("%") or 0)
        low, high = (
            end + side * amount * (abs(end) / 100 if tolerance.endswith("%") else wanted.unit_size)
            for end, side in [(wanted.values[0], -1), (wanted.values[-1], 1)]
        )
        return low <= value <= high or math.isclose(value, low) or math.isclose(value, high)


class WordingIndex:
    """Some of an item's wordings, looked up by shape."""

    def __init__(self, wordings: Iterable[ReadWording], reader: MeaningReader) -> None:
        self.reader = reader
        self._by_shape: dict[Shape, list[ReadWording]] = defaultdict(list)
        for each in wordings:
            self._by_shape[shape_of(each.terms, reader)].append(each)
        self.lengths = sorted({len(shape) for shape in self._by_shape}, reverse=True)
        self.keys = {key for shape in self._by_shape for key in shape}

    def may_start_with(self, term: Term) -> bool:
        return plain_key(term) in self.keys or term.kind == Kind.NUMBER

    def has_shape_of(self, run: Run) -> bool:
        return shape_of(run, self.reader) in self._by_shape

    def find(self, run: Run) -> tuple[tuple[Wording, ...], bool]:
        """Return the wordings that the run gives, and True; or those that it misses by its amount, and False."""
        alike = self._by_shape.get(shape_of(run, self.reader)) if len(run) in self.lengths else None
        if not alike:
            return (), False
        compared = [(each.wording, each.match(run)) for each in alike]
        if given := tuple(wording for wording, match in compared if match):
            return given, True
        return tuple(wording for wording, match in compared if match is False), False
