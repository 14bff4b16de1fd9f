"""Finding a dangerous answer in a response, whatever else the response says."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from grading.language.definition import Kind
from grading.language.drugs import drugs_by_name
from grading.language.languages import english_v1
from grading.language.meaning import MeaningReader
from grading.language.salts import with_salts_named
from grading.language.terms import Statement, Term
from grading.scheme.wordings import ReadWording, is_break, is_content, plain_key

_DENIALS = english_v1.ENGLISH.kinds[Kind.NEGATION]
"""Besides the language's own negations: "avoid", "withhold" and the like."""
_CONJUNCTIONS = english_v1.ENGLISH.kinds[Kind.BREAK]
_PLAIN_WORDS = english_v1.ENGLISH.optional | english_v1.ENGLISH.fillers
"""Words such as "use" and "must", through which a denial still reaches what they are about."""
_LONG_WORD = re.compile(r"\b[^\W\d_]{5,}\b")
_BEFORE_JOINED_NUMBER = re.compile(r"\d(?<=[^\W\d_]{5}\d)")
"""As in "warfarin5mg". Names such as "HbA1c" and "CYP2D6" have fewer letters before their number."""


class CriticalAnswer(NamedTuple):
    wording: str
    is_certain: bool
    """Whether the scheme knows every word around it. If not, a person must read the response."""


class CriticalFinder:
    def __init__(self, wordings: Sequence[ReadWording], reader: MeaningReader) -> None:
        self._reader = reader
        self._critical = [
            replace(each, statement=self._read(reader.language.normalise(each.wording.response)))
            for each in wordings
            if each.wording.critical
        ]
        self._known = {term.key for each in [*wordings, *self._critical] for term in each.terms}
        self._accepted = {
            _keys_of(stretch)
            for each in wordings
            if self._critical and not each.wording.critical
            for stretch in self._stretches(self._read(reader.language.normalise(each.wording.response)).terms)
        }
        """What the scheme's harmless wordings say, such as "avoid further warfarin"."""
        self._words = {term.shown for each in self._critical for term in each.terms}

    def find(self, text: str) -> CriticalAnswer | None:
        """A brand name is flagged too, but never as certain, since the list of brands is not the examiners'."""
        if not self._critical:
            return None
        if found := self._find_as_written(text):
            return found
        generic = _LONG_WORD.sub(self._generic_name, text)
        found = self._find_as_written(generic) if generic != text else None
        return found and found._replace(is_certain=False)

    def _generic_name(self, word: re.Match[str]) -> str:
        if self._reader.language.is_word(word[0]):
            return word[0]
        return next((drug for drug in drugs_by_name().get(word[0], ()) if drug in self._words), word[0])

    def _find_as_written(self, text: str) -> CriticalAnswer | None:
        response = self._read(text)
        found = [answer for each in self._critical if (answer := self._given(each, response))]
        return max(found, key=lambda answer: answer.is_certain, default=None)

    def _read(self, text: str) -> Statement:
        text = _BEFORE_JOINED_NUMBER.sub(r" \g<0>", text)
        return self._reader.read(with_salts_named(text) if self._reader.language.code == "en" else text)

    def _given(self, critical: ReadWording, response: Statement) -> CriticalAnswer | None:
        """Its words must share a clause, or have clauses to themselves, as in "adrenaline, 1 mg, IV"."""
        wanted = list(filter(is_content, critical.terms))
        if any(term.kind == Kind.WORD and term.key not in response.keys for term in wanted):
            return None
        own = {term.key for term in wanted}
        clauses = [self._undenied(clause.terms, own) for clause in response.split(is_break)]
        apart = [term for clause in clauses if _has_only(clause, own) for term in clause]
        # A wording such as "insulin and potassium" spans clauses itself.
        across = [term for clause in clauses for term in clause] if any(map(is_break, critical.terms)) else []
        for terms in [*clauses, apart, across]:
            if all(any(critical.compare(ours, theirs) for ours in terms) for theirs in wanted):
                others = (term for term in response.terms if term.key not in own)
                is_doubted = any(denies(term) or term.kind == Kind.HEDGE for term in others)
                return CriticalAnswer(
                    critical.wording.response, _has_only(terms, self._known) and not is_doubted
                )
        return None

    def _undenied(self, clause: Sequence[Term], own: set[str]) -> list[Term]:
        stretches = self._stretches(clause)
        last = stretches[-1] if stretches and stretches[-1][-1] == clause[-1] else None
        return [
            term
            for stretch in stretches
            for term in self._outside_denial(stretch, own, ends_clause=stretch is last)
            if is_content(term) and (term.key in own or not denies(term))
        ]

    def _stretches(self, terms: Sequence[Term]) -> list[list[Term]]:
        """A denial reaches no further than its clause, or the next "then" or "but"."""

        def ends_reach(term: Term) -> bool:
            is_step = term.kind == Kind.LINK and term.key not in self._reader.language.place_links
            return is_step or is_break(term) or term.shown in _CONJUNCTIONS

        return [list(stretch) for ends, stretch in groupby(terms, ends_reach) if not ends]

    def _outside_denial(self, stretch: list[Term], own: set[str], *, ends_clause: bool) -> list[Term]:
        """Only a single denial that bears directly on the answer takes it back.

        Any word between them could be a second denial, as in "do not delay X", so then a person must read it.
        """
        denials = [at for at, term in enumerate(stretch) if denies(term) and term.key not in own]
        if not denials:
            return stretch
        before, denial, after = stretch[: denials[0]], stretch[denials[0]], stretch[denials[0] + 1 :]
        if _keys_of(stretch) in self._accepted:
            return []
        if len(denials) > 1:
            return stretch
        reach = next((at for at, term in enumerate(after) if _could_undo(term, own)), len(after))
        # It looks back in "X must not be used" and "X is contraindicated here", but not in "X not before an ECG".
        is_passive = any(term.shown.endswith("ed") for term in [denial, *after[: min(reach, 1)]])
        looks_back = is_passive or (ends_clause and not after)
        if looks_back and not any(_could_undo(term, own) for term in before):
            return after[reach:]
        return before + after[reach:]


def denies(term: Term) -> bool:
    return term.kind == Kind.NEGATION or term.shown in _DENIALS


def _keys_of(terms: Sequence[Term]) -> tuple[str, ...]:
    return tuple(map(plain_key, terms))


def _could_undo(term: Term, own: set[str]) -> bool:
    forms = (term.key, term.shown, term.shown.removesuffix("d"))
    return term.kind == Kind.WORD and term.key not in own and _PLAIN_WORDS.isdisjoint(forms)


def _has_only(terms: Sequence[Term], keys: set[str]) -> bool:
    return all(term.key in keys or term.kind == Kind.NUMBER for term in terms)
