"""Scoring a response from its item's marking scheme, with no training."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from typing import NamedTuple

from grading.language.definition import Kind
from grading.language.meaning import MeaningReader
from grading.language.quantities.bare import QUANTITY
from grading.language.registry import language_for, meaning_reader
from grading.language.terms import Statement
from grading.scheme.critical import CriticalFinder
from grading.scheme.parts import Part, Splitter
from grading.scheme.rows import ExtraEntries, ItemScheme, Wording
from grading.scheme.segments import spans_of, stretches
from grading.scheme.wordings import ReadWording, WordingIndex, is_break, trimmed
from grading.scheme.working_and_labels import without_labels, without_working
from grading.values.predictions import Basis, Evidence, Prediction
from grading.values.references import Item, Reference
from grading.values.settings import Settings

_WORD_OR_NUMBER = re.compile(r"[^\W\d]+|\d+(?:[.,]\d+)?")
_MOST_TERMS_QUOTED = 8


class Judgement(NamedTuple):
    prediction: Prediction
    """With a `hold`, it says why the scheme alone cannot settle the response."""
    parts: tuple[Part, ...] = ()
    open_parts: tuple[Part, ...] = ()
    """The unknown parts, if a person's word on those would be enough."""
    lacks_unit: bool = False
    """Whether it is a number whose unit is missing, or is not the scheme's."""
    whole_answer: str | None = None
    """The wording that it was scored by, if it gives one as its whole answer."""

    def gives(self, wording: str) -> bool:
        """Whether the response gives this wording, as its whole answer or as one of its parts."""
        in_parts = any(w.response == wording for part in self.parts if part.is_given for w in part.wordings)
        return in_parts or self.whole_answer == wording

    @property
    def overrules_models(self) -> bool:
        return not self.prediction.hold or self.lacks_unit or bool(self.prediction.evidence.critical)


def as_item(item_id: str, wordings: Sequence[Wording], settings: Settings) -> Item:
    """The item whose references are these wordings, so that a reader mends slips towards their words."""
    normalise = language_for(settings, item_id).normalise
    return Item(
        item_id,
        references=tuple(Reference(normalise(w.response), w.response, (), (w.score,)) for w in wordings),
    )


class SchemeScorer:
    """It scores one item."""

    def __init__(self, scheme: ItemScheme, settings: Settings, reader: MeaningReader | None = None) -> None:
        self._scheme, self._points, self._is_list = scheme, scheme.points, scheme.is_list
        self._question = _words(scheme.question)
        self._as_written = {_words(wording.response) for wording in scheme.wordings}
        self._reader = reader = reader or meaning_reader(
            settings, as_item(scheme.item_id, scheme.wordings, settings)
        )
        read = (
            ReadWording(w, reader.read(reader.language.normalise(w.response)), reader)
            for w in scheme.wordings
        )
        wordings = [each for each in read if each.statement.keys and each.terms]
        wholes = [e for e in wordings if not e.wording.point and (e.wording.score or not self._points)]
        self._wholes = WordingIndex(wholes, reader)
        self._critical = CriticalFinder(wordings, reader)
        self._splitter = Splitter(scheme, wordings, reader)
        self._has_critical = any(wording.critical for wording in scheme.wordings)
        self.calculations = [
            w for w in scheme.wordings if w.tolerance and not w.point and QUANTITY.fullmatch(w.response)
        ]
        """The wordings that are just a number or a range, with any unit."""

    def beside(self, modelled: Prediction, text: str, *, is_marked: bool) -> Prediction:
        """Choose between the scheme and a model. A person's mark comes first, then the scheme, then the model."""
        judged = self.judge(text)
        own = judged.prediction
        if is_marked:
            points = own.evidence.points if own.suggested_score == modelled.suggested_score else ()
            evidence = replace(modelled.evidence, points=points, critical=own.evidence.critical)
            return modelled._replace(evidence=evidence)
        return own if judged.overrules_models or isnan(modelled.suggested_score) else modelled

    def predict(self, text: str) -> Prediction:
        return self.judge(text).prediction

    def essence(self, text: str) -> str:
        """A calculation without its working, or a list without its labels."""
        return without_working(text) if self.calculations else without_labels(text) if self._is_list else text

    def echoes_question(self, text: str) -> bool:
        """To "What does DKA stand for?", the answer "DKA" reads like the right one, and is not."""
        words = _words(text)
        return words in self._question and words not in self._as_written

    def judge(self, text: str) -> Judgement:
        """`text` is normalised, and not blank."""
        text = self.essence(text)
        response = self._reader.read(text)
        if critical := self._critical.find(text):
            reason = f'It gives the dangerous answer "{critical.wording}".'
            found = (
                _scored(0, reason)
                if critical.is_certain
                else Prediction.none(f"{reason} A person must confirm it.")
            )
            return Judgement(found._replace(evidence=Evidence(critical=critical.wording)))
        if whole := self._as_whole_answer(text, response):
            return whole
        if self._points:
            return self._by_parts(text, response)
        is_plain_number = QUANTITY.fullmatch(text.rstrip(".")) and not any(
            term.kind in (Kind.NEGATION, Kind.HEDGE) for term in response.terms
        )
        if self.calculations and is_plain_number and not self._wholes.has_shape_of(trimmed(response.terms)):
            return Judgement(Prediction.none("Its unit is missing, or is not the scheme's."), lacks_unit=True)
        return Judgement(Prediction.none("It is not in the scheme."))

    def _as_whole_answer(self, text: str, response: Statement) -> Judgement | None:
        # "Diabetic ketoacidosis (DKA)" says one thing twice.
        clauses = response.split(is_break)
        is_repeated = len(clauses) == 2 and clauses[0].outline == clauses[1].outline and "(" in text
        wordings, is_given = self._wholes.find(trimmed((clauses[0] if is_repeated else response).terms))
        wordings = tuple(w for w in wordings if not self._differs_in_small_words(text, w.response))
        if not wordings:
            return None
        best = max(wordings, key=lambda wording: wording.score)
        margin = f", give or take {best.tolerance}" if best.tolerance not in ("", "0") else ""
        if not is_given:
            return None if self._points else Judgement(_scored(0, f'It is not "{best.response}"{margin}.'))
        if best.score and self.echoes_question(text):
            return Judgement(Prediction.none("It repeats words of the question."))
        # Bands such as "exactly 24" within "22 to 26" overlap on purpose.
        if any(wording.score != best.score and not wording.tolerance for wording in wordings):
            return Judgement(Prediction.none(f'The scheme gives "{best.response}" more than one score.'))
        reason = f'It gives the scheme\'s answer "{best.response}"{margin}.'
        return Judgement(_scored(best.score, reason), whole_answer=best.response)

    def _differs_in_small_words(self, text: str, wording: str) -> bool:
        """The reader drops both "in" and "on", but one is not the other."""
        ours, theirs = (self._reader.small_words(each) for each in (text, wording))
        return bool(ours and theirs) and ours != theirs

    def _by_parts(self, text: str, response: Statement) -> Judgement:
        parts = self._splitter.split(response)
        doses = self._splitter.doses_in(parts)
        doubt = ""
        if len(doses) > 1:
            loose = {part.places for part in doses}
            others = [part for part in parts if part.places not in loose]
            if len(others) <= 1:
                parts = [*others, self._splitter.joined(doses)]
            else:
                doubt = "It is not clear which drug the dose and route belong to."
        counted = self._counted(parts)
        doubt = doubt or self._doubt(response, parts)
        evidence = Evidence(parts=tuple((part.shown, ";".join(part.points)) for part in parts))
        unknown = tuple(part for part in counted if not part.wordings)
        if doubt or unknown:
            held = Prediction.none(doubt or self._not_in_scheme(unknown, text, response))
            return Judgement(held._replace(evidence=evidence), tuple(parts), () if doubt else unknown)
        made = _points_of(counted)
        reason = _in_words(made, counted)
        scored = _scored(min(self._worth(counted), self._scheme.full_marks), reason)
        return Judgement(scored._replace(evidence=replace(evidence, points=made)), tuple(parts))

    def _not_in_scheme(self, unknown: Sequence[Part], text: str, response: Statement) -> str:
        """Quote the unknown parts in the examinee's own words, unless they are too many to take in."""
        if sum(len(part.terms) for part in unknown) > _MOST_TERMS_QUOTED:
            return "The scheme does not have all that it says."
        quoted = [part.shown for part in unknown]
        if not all(words in text for words in quoted):
            spans = spans_of(response.terms, text, self._reader)
            quoted = [
                " ".join(text[start:end] for start, end in stretches(part.places, spans)) or part.shown
                for part in unknown
            ]
        listed = " or ".join(f'"{words}"' for words in quoted)
        return f"The scheme does not have {listed}."

    def _counted(self, parts: list[Part]) -> list[Part]:
        """Leave out the entries that the item's rule passes over. One that could be dangerous is still read."""
        rule, kept = self._scheme.extra_entries, parts
        if self._is_list and rule == ExtraEntries.FIRST:
            first = _entries(parts)[: self._entries_asked_for]
            kept = [part for part in parts if _entries([part])[0] in first]
        elif self._is_list and rule == ExtraEntries.BEST and self._worth(parts) >= self._scheme.full_marks:
            kept = [part for part in parts if part.wordings]
        places = {part.places for part in kept}
        return [
            p
            for p in parts
            if p.places in places or (not p.wordings and (self._has_critical or p.casts_doubt))
        ]

    def _doubt(self, response: Statement, parts: list[Part]) -> str:
        """Say why a person must read the whole response, if so."""
        if not parts:
            return "The scheme does not have this answer."
        is_list, inside = self._is_list, {place for part in parts for place in part.places}
        alternatives = self._reader.language.alternatives - ({"/"} if is_list else set())
        between = (term for place, term in enumerate(response.terms) if place not in inside)
        if len(_entries(parts)) > 1 and any(term.key in alternatives for term in between):
            return "It offers alternatives."
        if any(part.wordings and not part.is_given and part.casts_doubt for part in parts[:-1]):
            return "It is not clear how much of it the negation or the hedge covers."
        missed = {wording.point for part in parts if not part.is_given for wording in part.wordings}
        if missed.intersection(_points_of(parts)):
            return "It both makes a point and contradicts it."
        if is_list and not self._scheme.extra_entries and len(_entries(parts)) > self._entries_asked_for:
            return "It has more entries than were asked for."
        return ""

    @property
    def _entries_asked_for(self) -> int:
        return round(self._scheme.full_marks / min(filter(None, self._points.values()), default=1))

    def _worth(self, parts: Sequence[Part]) -> float:
        return round(sum(self._points[point] for point in _points_of(parts)), 9)


def _words(text: str) -> str:
    return f" {' '.join(_WORD_OR_NUMBER.findall(text.casefold()))} "


def _points_of(parts: Sequence[Part]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(point for part in parts for point in part.points))


def _in_words(made: Sequence[str], parts: Sequence[Part]) -> str:
    named = ", ".join(f'"{point}"' for point in made)
    earned = (
        f"It makes the point{'s' if len(made) > 1 else ''} {named}."
        if made
        else "It makes none of the points."
    )
    missed = (part.wordings[0] for part in parts if part.wordings and not (part.is_given or part.casts_doubt))
    return " ".join([earned, *dict.fromkeys(f'Its amount is not "{w.response}".' for w in missed if w.point)])


def _entries(parts: Sequence[Part]) -> list[str]:
    """A point that is made twice is one entry."""
    return list(dict.fromkeys(entry for part in parts for entry in part.points or [part.shown]))


def _scored(score: float, reason: str) -> Prediction:
    return Prediction(float(score), 1.0, Basis.SCHEME, reason)
