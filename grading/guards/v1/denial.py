"""The key says "warfarin". A response that says "not warfarin" or "maybe warfarin" goes to a person."""

from grading.guards.protocol import Finding
from grading.guards.v1.case import Case
from grading.guards.v1.differences import added
from grading.language.definition import Kind


def check(case: Case) -> Finding | None:
    return next((added(term) for term in case.extras if term.kind in (Kind.NEGATION, Kind.HEDGE)), None)
