"""Scoring a response from its item's marking scheme, with no training."""

import re
from dataclasses import replace
from math import isnan

from grading.language.definition import Kind
from grading.language.registry import language_for, meaning_reader
from grading.language.terms import Statement
from grading.scheme.critical import find_critical
from grading.scheme.parts import Part, ReadWording, content_of, split_into_parts
from grading.scheme.rows import ItemScheme
from grading.values.predictions import Basis, Evidence, Prediction
from grading.values.references import Item, Reference
from grading.values.settings import Settings

_WORKING = re.compile(r".*[=≈] ?(?=-?\d)")
_OTHER_UNIT = "Its unit is missing, or is not the scheme's."


class SchemeScorer:
    """It scores one item. A prediction with a `hold` says why the scheme alone cannot settle the response."""

    def __init__(self, scheme: ItemScheme, settings: Settings) -> None:
        self._scheme = scheme
        normalise = language_for(settings, scheme.item_id).normalise
        references = tuple(
            Reference(normalise(w.response), w.response, (), (w.score,)) for w in scheme.wordings
        )
        self._reader = reader = meaning_reader(settings, Item(scheme.item_id, references=references))
        read = (ReadWording(w, reader.read(normalise(w.response)), reader) for w in scheme.wordings)
        self._wordings = [each for each in read if each.terms]
        self._is_calculation = any(each.has_quantity and len(each.terms) == 1 for each in self._wordings)

    def beside(self, modelled: Prediction, text: str, *, is_marked: bool) -> Prediction:
        """Choose between the scheme and a model. A person's mark comes first, then the scheme, then the model."""
        own = self.predict(text)
        if is_marked:
            points = own.evidence.points if own.suggested_score == modelled.suggested_score else ()
            evidence = replace(modelled.evidence, points=points, critical=own.evidence.critical)
            return modelled._replace(evidence=evidence)
        is_open = own.hold and not own.evidence.critical and own.hold != _OTHER_UNIT
        return modelled if is_open and not isnan(modelled.suggested_score) else own

    def predict(self, text: str) -> Prediction:
        """`text` is normalised, and not blank."""
        response = self._reader.read(_WORKING.sub("", text) if self._is_calculation else text)
        if critical := find_critical(response, self._wordings):
            reason = f'It gives the critical answer "{critical.wording}".'
            found = (
                _scored(0, reason)
                if critical.is_certain
                else Prediction.none(f"{reason} A person must confirm it.")
            )
            return found._replace(evidence=Evidence(critical=critical.wording))
        return self._as_whole_answer(response) or self._by_parts(response)

    def _as_whole_answer(self, response: Statement) -> Prediction | None:
        """Only a number is judged here. A model matches other whole answers, unless the item has points."""
        points, terms = self._scheme.points, content_of(response)
        if any(term.key in self._reader.language.alternatives for term in response.terms):
            return None
        wholes = (
            each for each in self._wordings if not each.wording.point and (each.wording.score or not points)
        )
        compared = [(each.match(terms), each.wording) for each in wholes if points or each.has_quantity]
        if matched := [wording for match, wording in compared if match]:
            best = max(matched, key=lambda wording: wording.score)
            return _scored(
                best.score, f'It gives the scheme\'s answer "{best.response}"{_within(best.tolerance)}.'
            )
        missed = [wording for match, wording in compared if match is False and wording.score]
        if missed and not points and len(terms) == 1:
            return _scored(0, f'It is not "{missed[0].response}"{_within(missed[0].tolerance)}.')
        return None

    def _by_parts(self, response: Statement) -> Prediction:
        points = self._scheme.points
        if not points:
            has_number = (
                self._is_calculation
                and len(response.keys) == 1
                and response.keys <= self._reader.quantities.keys()
            )
            return Prediction.none(_OTHER_UNIT if has_number else "It is not in the scheme.")
        parts = split_into_parts(
            response, [each for each in self._wordings if each.wording.point or not each.wording.score]
        )
        evidence = Evidence(parts=tuple((part.shown, _point_of(part)) for part in parts))
        if doubt := self._doubt(response, parts):
            return Prediction.none(doubt)._replace(evidence=evidence)
        made = list(dict.fromkeys(filter(None, map(_point_of, parts))))
        reason = (
            f"It makes {'the points' if len(made) > 1 else 'the point'} {', '.join(made)}."
            if made
            else "It makes no point."
        )
        scored = _scored(min(sum(points[point] for point in made), self._scheme.full_marks), reason)
        return scored._replace(evidence=replace(evidence, points=tuple(made)))

    def _doubt(self, response: Statement, parts: list[Part]) -> str:
        """Say why a person must decide, if so. Any unknown word could undo a point, so none is passed over."""
        unknown = [f'"{part.shown}"' for part in parts if part.wording is None]
        if unknown or not parts:
            return f"The scheme does not have {' or '.join(unknown) or 'this answer'}."
        points = self._scheme.points
        is_choice = sum(points.values()) > self._scheme.full_marks  # Such as "any three".
        alternatives = self._reader.language.alternatives - ({"/"} if is_choice else set())
        if (
            any(term.key in alternatives for term in response.terms)
            and len({_point_of(part) for part in parts}) > 1
        ):
            return "It offers alternatives."
        denials = [
            at for at, part in enumerate(parts) if part.terms[0].kind == Kind.NEGATION and not part.earns
        ]
        if denials and denials[0] < len(parts) - 1:
            return "It is not clear how much of it the negation covers."
        asked = self._scheme.full_marks / min(filter(None, points.values()), default=1)
        if is_choice and len({_point_of(part) or part.shown for part in parts}) > asked:
            return "It has more entries than were asked for."
        return ""


def _point_of(part: Part) -> str:
    return part.wording.point if part.wording and part.earns else ""


def _within(tolerance: str) -> str:
    return f", give or take {tolerance}" if tolerance else ""


def _scored(score: float, reason: str) -> Prediction:
    return Prediction(float(score), 1.0, Basis.SCHEME, reason)
