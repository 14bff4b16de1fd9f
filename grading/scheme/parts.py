"""Splitting a response into parts, and finding the scheme's wording for each."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from grading.language.definition import Kind
from grading.language.meaning import MeaningReader
from grading.language.terms import Statement, Term
from grading.scheme.critical import denies
from grading.scheme.rows import ItemScheme, Wording
from grading.scheme.wordings import ReadWording, Run, WordingIndex, is_break, is_content

_DOUBTING = (Kind.NEGATION, Kind.HEDGE)
_QUALIFYING = (Kind.DIRECTION, Kind.SIDE, Kind.SIGN, Kind.LINK)
_LONGEST_QUALIFIER = 2


class Part(NamedTuple):
    places: tuple[int, ...]
    """Where its terms stand in the response. A dose and its route may stand apart."""
    terms: Run
    wordings: tuple[Wording, ...] = ()
    """There are none for an unknown part."""
    is_given: bool = False
    """Whether it gives those wordings, and neither denies them nor has the wrong amount."""

    @property
    def shown(self) -> str:
        return " ".join([term.shown for term in self.terms])

    @property
    def points(self) -> tuple[str, ...]:
        return tuple({w.point: None for w in self.wordings if w.point}) if self.is_given else ()

    @property
    def casts_doubt(self) -> bool:
        """Whether it has a negation or a hedge that is not the scheme's own."""
        return not self.points and any(term.kind in _DOUBTING or denies(term) for term in self.terms)


class Splitter:
    """It splits responses to one item that has points."""

    def __init__(self, scheme: ItemScheme, wordings: Sequence[ReadWording], reader: MeaningReader) -> None:
        parts = [each for each in wordings if each.wording.point or not each.wording.score]
        self._reader, self._is_list = reader, scheme.is_list
        self._all = WordingIndex(parts, reader)
        # That "withdrawal" earned nothing says nothing of "alcohol withdrawal", so it is matched only whole.
        self._anywhere = WordingIndex(
            (e for e in parts if e.wording.point or not e.wording.from_marking), reader
        )
        self._has_dose = any(e.wording.point and e.quantities and len(e.terms) > 1 for e in parts)

    def split(self, response: Statement) -> list[Part]:
        pieces = list(self._pieces(response.terms))
        clauses = [list(group) for ends, group in groupby(pieces, _is_break) if not ends]
        return [part for clause in clauses for part in self._parts_of(clause)]

    def doses_in(self, parts: Sequence[Part]) -> list[Part]:
        """Find the amounts and routes that make no point where they stand, if the item has a point for a dose."""
        loose = (part for part in parts if self._has_dose and not part.points)
        return [part for part in loose if any(term.kind in (Kind.NUMBER, Kind.ROUTE) for term in part.terms)]

    def joined(self, parts: Sequence[Part]) -> Part:
        places = tuple([place for part in parts for place in part.places])
        terms = tuple([term for part in parts for term in part.terms])
        return Part(places, terms, *self._all.find(terms))

    def _pieces(self, terms: Run) -> Iterator[Part]:
        """Yield the wordings, longest first, and each other term by itself. A wording may span a comma."""
        start = 0
        while start < len(terms):
            piece = Part((start,), (terms[start],))
            for length in self._anywhere.lengths if self._anywhere.may_start_with(terms[start]) else ():
                run = terms[start : start + length]
                if len(run) == length and (found := self._anywhere.find(run))[0]:
                    piece = Part(tuple(range(start, start + length)), run, *found)
                    break
            yield piece
            start += len(piece.terms)

    def _parts_of(self, clause: list[Part]) -> list[Part]:
        whole = self.joined(clause)
        if whole.wordings:
            return [whole]
        parts: list[Part] = []
        for is_known, group in groupby(clause, lambda piece: bool(piece.wordings)):
            pieces = list(group)
            parts += pieces if is_known else [self.joined(pieces)]
        parts = parts[1:] if self._is_mere_link(parts[0]) else parts
        others = [part for part in parts if not self._anywhere.find(part.terms)[0]]
        known = len(parts) - len(others)
        if not (known and others):
            return parts
        first = parts[0]
        if len(parts) == 2 and first in others and len(first.terms) == 1 and first.terms[0].kind in _DOUBTING:
            return [whole._replace(wordings=parts[1].wordings, is_given=False)]
        # "Alcohol abstinence" is one entry, and "no sign of" or "less" could undo the point beside it.
        is_one_entry = self._is_list and known == 1
        return [whole] if is_one_entry or any(map(_could_undo, others)) else parts

    def _is_mere_link(self, part: Part) -> bool:
        """The "from" of "from the aorta" says nothing, but the "before" of "before meals" does."""
        small = self._reader.language.place_links
        return not part.wordings and all(term.kind == Kind.LINK and term.key in small for term in part.terms)


def _is_break(piece: Part) -> bool:
    return not piece.wordings and is_break(piece.terms[0])


def _could_undo(part: Part) -> bool:
    content: list[Term] = list(filter(is_content, part.terms))
    is_qualifier = len(content) <= _LONGEST_QUALIFIER and any(
        t.kind in _QUALIFYING for t in content or part.terms
    )
    return part.casts_doubt or is_qualifier
