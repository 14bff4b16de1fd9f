"""The key says "tension pneumothorax". A response that says "pneumothorax" goes to a person.

This guard stops every response that covers no credited answer, so the guards after it can count on one.
"""

from dataclasses import replace

from grading.guards.protocol import Finding
from grading.guards.v1 import addition, denial
from grading.guards.v1.case import Case
from grading.guards.v1.differences import contrast
from grading.language.definition import Kind
from grading.language.terms import Term


def check(case: Case) -> Finding | None:
    if case.covered:
        return None
    language, closest = case.reader.language, case.credited.closest(case.response)
    if closest is None:
        clashes = (contrast([term], case.credited.terms.against(term), language) for term in case.extras)
        found = denial.check(case) or next(filter(None, clashes), None) or addition.check(case)
        return found or Finding("incomplete", "Says nothing that a credited answer to this item says.")
    typed = case.credited.typed[closest]
    marked = case.reader.as_typed(closest, language.normalise(typed))
    extras = [term for term in case.extras if term.key not in marked.keys]
    missing = [term for key, term in marked.content.items() if key not in case.response.keys]
    case = replace(case, covered_keys=marked.keys, extras=extras)
    found = denial.check(case) or contrast(extras, missing, language) or addition.check(case)
    return found or _left_out(missing, typed)


def _left_out(terms: list[Term], marked: str) -> Finding:
    guard = "negation" if any(term.kind == Kind.NEGATION for term in terms) else "incomplete"
    words = ", ".join(dict.fromkeys(term.shown for term in terms))
    return Finding(guard, f'Leaves out "{words}" from the marked answer "{marked}".')
