"""The key says "left lung". A response that says "left and right lung" goes to a person."""

from grading.guards.protocol import Finding
from grading.guards.v1.case import Case
from grading.guards.v1.differences import contrast


def check(case: Case) -> Finding | None:
    marked = (term for answer in case.covered for term in answer.content.values())
    return contrast(case.extras, marked, case.reader.language, look_alikes=False)
