"""Splitting a response into parts, and finding the scheme's wording for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from grading.language.definition import Kind
from grading.language.meaning import MeaningReader
from grading.language.quantities.numbers import Quantity
from grading.language.terms import Statement, Term
from grading.scheme.rows import Wording

_BULLETS = frozenset("•·*")
_MOST_REORDERED = 4


class Part(NamedTuple):
    terms: tuple[Term, ...]
    wording: Wording | None
    """It is None for an unknown part."""
    earns: bool = False
    """Whether it gives the wording, and neither denies it nor has the wrong quantity."""

    @property
    def shown(self) -> str:
        return " ".join(term.shown for term in self.terms)


@dataclass(frozen=True)
class ReadWording:
    wording: Wording
    statement: Statement
    reader: MeaningReader

    @property
    def terms(self) -> list[Term]:
        return content_of(self.statement)

    @property
    def has_quantity(self) -> bool:
        return any(term.key in self.reader.quantities for term in self.terms)

    def match(self, run: Sequence[Term]) -> bool | None:
        """Return True if these terms give the wording, False if they do but for a wrong quantity, else None."""
        if len(run) != len(self.terms):
            return None
        # "Adrenaline IM" is "IM adrenaline". In a longer wording, or one with "to" or "of", order carries meaning.
        is_linked = any(term.kind == Kind.LINK for term in self.statement.terms)
        is_free = not is_linked and len(run) <= (_MOST_REORDERED if self.has_quantity else 2)
        for order in permutations(run) if is_free else [run]:
            found = [self.compare(ours, theirs) for ours, theirs in zip(order, self.terms, strict=True)]
            if None not in found:
                return all(found)
        return None

    def compare(self, ours: Term, theirs: Term) -> bool | None:
        """Return False only for a quantity of the right kind that is outside the tolerance."""
        if ours.key == theirs.key:
            return True
        said, wanted = (self.reader.quantities.get(term.key) for term in (ours, theirs))
        if (
            not (said and wanted)
            or said.form
            or wanted.form not in ("", "range")
            or said.dimension != wanted.dimension
        ):
            return None
        if self._is_within(said.values[0], wanted):
            return True
        # "25" for 0.25 may be a percentage without its sign.
        is_unclear = not said.dimension and any(
            self._is_within(said.values[0] * k, wanted) for k in (100, 0.01)
        )
        return None if is_unclear else False

    def _is_within(self, value: float, wanted: Quantity) -> bool:
        tolerance = self.wording.tolerance
        amount = float(tolerance.removesuffix("%") or 0)
        low, high = (
            end + side * amount * (abs(end) / 100 if tolerance.endswith("%") else wanted.unit_size)
            for end, side in [(wanted.values[0], -1), (wanted.values[-1], 1)]
        )
        return low <= value <= high or math.isclose(value, low) or math.isclose(value, high)


def content_of(statement: Statement) -> list[Term]:
    return [term for term in statement.terms if term.key in statement.keys and term.key not in _BULLETS]


def clauses_of(response: Statement) -> list[list[Term]]:
    clauses = response.split(lambda term: term.kind == Kind.BREAK or term.key in _BULLETS)
    return [content_of(clause) for clause in clauses]


def split_into_parts(response: Statement, wordings: Sequence[ReadWording]) -> list[Part]:
    """Each clause gives wordings one after another, the longest first. A dose and its route may stand apart."""
    longest_first = sorted(wordings, key=lambda each: -len(each.terms))
    parts = [part for clause in clauses_of(response) for part in _parts_of_clause(clause, longest_first)]
    unknown = tuple(term for part in parts if part.wording is None for term in part.terms)
    joined = _known_part(unknown, [each for each in longest_first if each.has_quantity]) if unknown else None
    return [*(part for part in parts if part.wording), joined] if joined else parts


def _parts_of_clause(clause: list[Term], wordings: Sequence[ReadWording]) -> list[Part]:
    parts: list[Part] = []
    start = 0
    while start < len(clause):
        runs = (tuple(clause[start : start + len(each.terms)]) for each in wordings)
        part = next(filter(None, (_known_part(run, wordings) for run in dict.fromkeys(runs))), None)
        # A negation is understood only where it denies all the rest of its clause.
        if (
            not part
            and clause[start].kind == Kind.NEGATION
            and (denied := _known_part(tuple(clause[start + 1 :]), wordings))
        ):
            part = Part(tuple(clause[start:]), denied.wording)
        part = part or Part((clause[start],), None)
        start += len(part.terms)
        if part.wording is None and parts and parts[-1].wording is None:
            part = Part(parts.pop().terms + part.terms, None)
        parts.append(part)
    return parts


def _known_part(run: tuple[Term, ...], wordings: Sequence[ReadWording]) -> Part | None:
    found = [Part(run, each.wording, match) for each in wordings if (match := each.match(run)) is not None]
    return max(found, key=lambda part: (part.earns, part.wording and part.wording.score), default=None)
