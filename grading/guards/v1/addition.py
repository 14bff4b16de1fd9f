"""The key says "gout". A response that says "gout, sepsis" goes to a person, unless a credited answer has sepsis.

The question supports nothing: a vignette names the wrong drugs as well as the right one.
"""

from grading.guards.protocol import Finding
from grading.guards.v1.case import Case
from grading.guards.v1.differences import added
from grading.language.definition import Kind


def check(case: Case) -> Finding | None:
    for term in case.extras:
        # A dose or a side is supported only for the thing that it was written about.
        if term.key not in case.credited.having or (
            term.kind != Kind.WORD
            and case.covered_keys.isdisjoint(case.credited.companions(frozenset({term.key})))
        ):
            return added(term)
    return None
