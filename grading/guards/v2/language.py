"""In a language whose negations cannot be read, only exact matches and vocabulary entries are scored."""

from grading.guards.protocol import Finding
from grading.guards.v2.case import Case


def check(case: Case) -> Finding | None:
    if case.reader.language.code or case.twins:
        return None
    return Finding("language", "The guards cannot read this language, and no marked answer is just the same.")
