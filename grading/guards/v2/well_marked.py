"""The guards for a model that has proved itself on an item's own marks.

"Declared independence" and "freed us from Britain" are credited. "Declared us free from Britain" then passes, though it
holds neither. A negation, hedge, quantity, side, drug, wrong entry or new word still goes to a person.
"""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from grading.guards.protocol import Finding
from grading.guards.v1 import contradiction, listing, order, pairing, swap
from grading.guards.v1.answers import Answers
from grading.guards.v2 import GUARDS, addition, repetition, sequence, unfamiliar
from grading.guards.v2.case import Case
from grading.language.definition import Kind
from grading.language.drugs import drugs_by_name
from grading.language.terms import Statement, Term

_ONLY_WORDING = ("unfamiliar", "unsupported")
"""The findings that say only that nobody has marked such a wording."""


def check(case: Case) -> Finding | None:
    found = next(filter(None, (guard(case) for guard in GUARDS)), None)
    if found is None or found.guard not in _ONLY_WORDING or case.twins:
        return found
    if case.score < case.marked.full_credit and unfamiliar.might_deserve_more(case):
        return found
    return None if case.score == 0 or _rewords_credited_answers(case) else found


def _rewords_credited_answers(case: Case) -> bool:
    if case.covered and (repetition.check(case) or sequence.check(case)):
        return False
    if not case.covered:
        closest = case.credited.closest(case.response)
        if (
            closest is None
            or case.response.keys < closest.keys
            or not all(_is_ordinary(closest.content[key]) for key in closest.keys - case.response.keys)
        ):
            return False
        extras = [term for key, term in case.response.content.items() if key not in closest.keys]
        case = replace(case, covered=[closest], covered_keys=closest.keys, extras=extras)
    if any(guard.check(case) for guard in (listing, contradiction, order, swap, pairing)):
        return False
    return all(
        _is_ordinary(term) and _is_in_usual_company(case, term, clause)
        for term, clause in addition.further_terms(case)
        if addition.is_unsupported(case, term, clause)
    )


def _is_ordinary(term: Term) -> bool:
    return term.kind == Kind.WORD and term.shown not in drugs_by_name()


def _is_in_usual_company(case: Case, term: Term, clause: Statement) -> bool:
    """A word of "stop warfarin" does not pass in "stop vitamin K", since no credited clause has it there."""
    company, beside = _company(case.credited).get(term.key), clause.keys - {term.key}
    return company is not None and (not company.isdisjoint(beside) or not beside)


@lru_cache(maxsize=4)
def _company(credited: Answers) -> dict[str, set[str]]:
    """For each term, the terms that share a clause of a credited answer with it."""
    company: dict[str, set[str]] = defaultdict(set)
    for clause in (clause for answer in credited.typed for clause in answer.clauses):
        for key in clause.keys:
            company[key] |= clause.keys
    return dict(company)
