"""The question names three drugs. A response that only names all three again goes to a person."""

from grading.guards.protocol import Finding
from grading.guards.v1.case import Case


def check(case: Case) -> Finding | None:
    if len(case.extras) > 1 and case.response.keys <= case.question.keys:
        return Finding("copy", "Only repeats words of the question.")
    return None
