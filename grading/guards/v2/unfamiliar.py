"""The key says "aspirin". A response that says "Disprin" goes to a person: being unfamiliar is not being wrong."""

from math import inf, nextafter

from grading.guards.protocol import Finding
from grading.guards.v2.case import Case
from grading.guards.v2.quantity import is_plainly_different


def check(case: Case) -> Finding | None:
    if case.score >= case.marked.full_credit or case.twins or is_plainly_different(case):
        return None
    better, _ = case.marked.sides(nextafter(case.score, inf))
    if not better.within(case.response) and case.marked.left_out.bear_out(case.text, case.score):
        return None
    return Finding(
        "unfamiliar", "No marked answer is close enough, and an unfamiliar answer may still be right."
    )
