"""The key says "aspirin". A response that says "Disprin" goes to a person: being unfamiliar is not being wrong."""

from math import inf, nextafter

from grading.guards.protocol import Finding
from grading.guards.v2.case import Case
from grading.guards.v2.quantity import is_plainly_different
from grading.language.definition import Kind
from grading.language.drugs import might_be_a_drug


def check(case: Case) -> Finding | None:
    if case.score >= case.marked.full_credit > 0 or case.twins or is_plainly_different(case):
        return None
    may_infer = not (case.marked.has_few_marks or might_deserve_more(case))
    if may_infer and case.marked.left_out.bear_out(case.text, case.score):
        return None
    return Finding(
        "unfamiliar", "No marked answer is close enough, and an unfamiliar answer may still be right."
    )


def might_deserve_more(case: Case) -> bool:
    """The other marks say nothing about a response that holds a better answer, nearly so, or a new drug's name."""
    better, lower = case.marked.sides(nextafter(case.score, inf))
    response, closest = case.response, better.closest(case.response)
    # The words of a rival that it rules out make a right answer look like a wrong one.
    if better.within(response) or case.reader.rules_out_a_rival(case.text):
        return True
    if closest and any(term.kind == Kind.NEGATION for term in response.terms):
        return True
    if closest and all(closest.content[key].kind == Kind.NUMBER for key in closest.keys - response.keys):
        return True
    new = (term for key, term in response.content.items() if key not in lower.having)
    return any(might_be_a_drug(term.shown) for term in new)
