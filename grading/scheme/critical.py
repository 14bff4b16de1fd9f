"""Finding a dangerous answer in a response, whatever else the response says."""

from collections.abc import Sequence
from typing import NamedTuple

from grading.language.definition import Kind
from grading.language.languages import english_v1
from grading.language.terms import Statement, Term
from grading.scheme.parts import ReadWording, clauses_of, content_of

_DENIALS = english_v1.ENGLISH.kinds[Kind.NEGATION]
"""Besides the language's own negations: "avoid", "withhold" and the like."""


class CriticalAnswer(NamedTuple):
    wording: str
    is_certain: bool
    """Whether the scheme knows every word around it. If not, a person must read the response."""


def find_critical(response: Statement, wordings: Sequence[ReadWording]) -> CriticalAnswer | None:
    """Its words must share a clause, or have clauses to themselves, as in "adrenaline, 1 mg, IV"."""
    known = {term.key for each in wordings for term in each.terms}
    for each in (each for each in wordings if each.wording.critical):
        own = {term.key for term in each.terms}
        given = [
            c for c in clauses_of(response) if not any(_denies(term) and term.key not in own for term in c)
        ]
        apart = [term for clause in given if _has_only(clause, own) for term in clause]
        for terms in [*given, apart]:
            if all(any(each.compare(ours, theirs) for ours in terms) for theirs in each.terms):
                is_denied_nearby = any(_denies(term) and term.key not in own for term in content_of(response))
                return CriticalAnswer(each.wording.response, _has_only(terms, known) and not is_denied_nearby)
    return None


def _has_only(terms: Sequence[Term], keys: set[str]) -> bool:
    return all(term.key in keys or term.kind == Kind.NUMBER for term in terms)


def _denies(term: Term) -> bool:
    return term.kind == Kind.NEGATION or term.shown in _DENIALS
