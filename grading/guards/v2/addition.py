"""The key says "vitamin K". "Stop vitamin K" goes to a person, even where "stop warfarin" is credited.

A further word passes only if a credited answer has it with another word of the response, or the question asks in those
words. So no list of negations is needed.
"""

from grading.guards.protocol import Finding
from grading.guards.v2.case import Case
from grading.guards.v2.quoting import NOT_CLOSE, quoted
from grading.language.definition import Kind
from grading.language.terms import Statement, Term

_GUARDS = {
    Kind.NEGATION: "negation",
    Kind.HEDGE: "list",
    Kind.WORD: "unsupported",
    Kind.DIRECTION: "opposite",
}


def check(case: Case) -> Finding | None:
    clauses = case.response.split(lambda term: term.kind == Kind.BREAK)
    unsupported = [
        term
        for clause in clauses
        for term in clause.content.values()
        if not _is_supported(case, term, clause, alone=len(clauses) == 1)
    ]
    if not unsupported:
        return None
    first = min(unsupported, key=lambda term: term.kind not in (Kind.NEGATION, Kind.HEDGE))
    marked, words = case.credited.typed[case.covered[0]], quoted([first], case.text, case.reader)
    reason = f'It adds {words} to the marked answer "{marked}".' if words else NOT_CLOSE
    return Finding(_GUARDS.get(first.kind, first.kind.value), reason)


def _is_supported(case: Case, term: Term, clause: Statement, *, alone: bool) -> bool:
    beside = clause.keys - {term.key}
    if term.key in case.covered_keys and (
        alone or not beside or term.key in case.covered[0].keys == case.response.keys
    ):
        return True
    if term.kind in (Kind.NEGATION, Kind.HEDGE) and term.key not in case.covered_keys:
        return False
    if term.key in case.marked.asking_words and not beside.isdisjoint(case.covered_keys):
        return True
    if term.key not in case.credited.having:
        return False
    companions = case.credited.companions(frozenset({term.key})) - {term.key}
    if term.key in case.covered_keys:
        return not companions.isdisjoint(beside) or any(answer.keys == {term.key} for answer in case.covered)
    # A dose or a side is supported only for the thing that it was written about.
    if term.kind != Kind.WORD and companions.isdisjoint(case.covered_keys):
        return False
    return not companions.isdisjoint(beside or case.covered_keys)
