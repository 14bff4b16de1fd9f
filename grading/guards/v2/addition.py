"""The key says "vitamin K". "Stop vitamin K" goes to a person, even where "stop warfarin" is credited.

A further word passes only if a credited answer has it with another word of the response, or the question asks in those
words. So no list of negations is needed.
"""

from grading.guards.protocol import Finding
from grading.guards.v2.case import Case
from grading.guards.v2.quoting import NOT_CLOSE, quoted
from grading.language.definition import Kind
from grading.language.terms import Statement, Term

RARE = 0.005
"""Among hundreds of credited answers nearly any word turns up. One in no more than this share of them is no support."""
_GUARDS = {
    Kind.NEGATION: "negation",
    Kind.HEDGE: "list",
    Kind.WORD: "unsupported",
    Kind.DIRECTION: "opposite",
}


def check(case: Case) -> Finding | None:
    clauses = case.response.split(lambda term: term.kind == Kind.BREAK)
    unsupported = [term for clause in clauses for term in _unsupported(case, clause)]
    if not unsupported:
        return None
    first = min(unsupported, key=lambda term: term.kind not in (Kind.NEGATION, Kind.HEDGE))
    if first.key == "?":
        return Finding("list", "It hedges with a question mark.")
    marked, words = case.credited.typed[case.covered[0]], quoted([first], case.text, case.reader)
    reason = f'It adds {words} to the marked answer "{marked}".' if words else NOT_CLOSE
    return Finding(_GUARDS.get(first.kind, first.kind.value), reason)


def _unsupported(case: Case, clause: Statement) -> list[Term]:
    """A clause may give one credited answer, or a part of the fullest. Each further term of it needs support."""
    fullest = case.covered[0].keys
    if clause.keys <= fullest:
        return []
    given = next((answer.keys for answer in case.covered if answer.keys <= clause.keys), frozenset())
    further = (term for key, term in clause.content.items() if key not in given)
    return [term for term in further if not _is_supported(case, term, clause)]


def _is_supported(case: Case, term: Term, clause: Statement) -> bool:
    beside = clause.keys - {term.key}
    is_covered = term.key in case.covered_keys
    if term.kind in (Kind.NEGATION, Kind.HEDGE) and not is_covered:
        return False
    if term.key in case.marked.asking_words and not beside.isdisjoint(case.covered_keys):
        return True
    needed = 0 if term.key in case.covered[0].keys else RARE * len(case.credited.typed)
    if len(case.credited.having.get(term.key, ())) <= needed:
        return False
    companions = case.credited.companions(frozenset({term.key})) - {term.key}
    # A dose or a side is supported only for the thing that it was written about.
    if term.kind != Kind.WORD and not is_covered and companions.isdisjoint(case.covered_keys):
        return False
    if term.key in case.covered[0].keys or not beside & case.covered[0].keys:
        return not companions.isdisjoint(beside or case.covered_keys)
    # "The opposite of X" is no "X, so the opposite": the word must have stood on the same side of the answer.
    ours = _places(clause, term.key, case.covered[0].keys)
    return (
        sum(
            _places(answer, term.key, case.covered[0].keys) & ours != set()
            for answer in case.credited.having_term(term.key)
        )
        > needed
    )


def _places(statement: Statement, key: str, others: frozenset[str]) -> set[tuple[str, bool]]:
    """Pair each of the other terms that the statement has with whether `key` comes before it."""
    order = list(statement.content)
    return {(other, order.index(key) < order.index(other)) for other in others & statement.keys}
