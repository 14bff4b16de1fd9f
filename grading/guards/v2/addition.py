"""The key says "vitamin K". "Stop vitamin K" goes to a person, even where "stop warfarin" is credited.

A further word passes only if a credited answer has it with another word of the response, or the question asks in those
words. So no list of negations is needed.
"""

from collections.abc import Iterator

from grading.guards.protocol import Finding
from grading.guards.v2.case import Case
from grading.guards.v2.quoting import NOT_CLOSE, quoted
from grading.language.definition import Kind
from grading.language.drugs import might_be_a_drug
from grading.language.terms import Statement, Term

RARE = 0.005
"""Among hundreds of credited answers nearly any word turns up. One in no more than this share of them is no support."""
_ROOT = 6
"""Words that share so many first letters are taken for forms of one, as "colonial" and "colonies" are."""
_DOUBTING = (Kind.NEGATION, Kind.HEDGE)
_GUARDS = {
    Kind.NEGATION: "negation",
    Kind.HEDGE: "list",
    Kind.WORD: "unsupported",
    Kind.DIRECTION: "opposite",
}


def check(case: Case) -> Finding | None:
    doubts_first = sorted(further_terms(case), key=lambda pair: pair[0].kind not in _DOUBTING)
    first = next((term for term, clause in doubts_first if is_unsupported(case, term, clause)), None)
    if first is None:
        return None
    if first.key == "?":
        return Finding("list", "It hedges with a question mark.")
    if first.kind == Kind.SIGN:
        return Finding("sign", f"It adds the sign {first.shown} to a marked answer.")
    marked, words = case.credited.typed[case.covered[0]], quoted([first], case.text, case.reader)
    reason = f'It adds {words} to the marked answer "{marked}".' if words else NOT_CLOSE
    return Finding(_GUARDS.get(first.kind, first.kind.value), reason)


def further_terms(case: Case) -> Iterator[tuple[Term, Statement]]:
    """A clause may give one credited answer, or a part of the fullest. Yield each further term, with its clause."""
    for clause in case.response.clauses:
        if not clause.keys <= case.covered[0].keys:
            given = next((answer.keys for answer in case.covered if answer.keys <= clause.keys), frozenset())
            yield from ((term, clause) for key, term in clause.content.items() if key not in given)


def is_unsupported(case: Case, term: Term, clause: Statement) -> bool:
    return not (_is_supported(case, term, clause) or _is_harmless(case, term, clause))


def _is_harmless(case: Case, term: Term, clause: Statement) -> bool:
    """Where markers credit wordy answers, an ordinary word may stand amid the answer, or be a form of a known one.

    "Declare formal independence" passes. Words that undo an answer, as "anything but" does, stand around it.
    """
    if term.kind != Kind.WORD or not case.marked.credits_wordy_answers(case.score):
        return False
    if term.key in case.refused.having and term.key not in case.credited.having:
        return False
    is_in_place = _is_amid_answer(case, term, clause) or _is_form_of_known(case, term)
    return is_in_place and not might_be_a_drug(term.shown)


def _is_amid_answer(case: Case, term: Term, clause: Statement) -> bool:
    places = clause.places
    spans = ([places[key] for key in answer.keys if key in places] for answer in case.covered)
    return case.reader.language.is_word(term.shown) and any(
        span and min(span) < places[term.key] < max(span) for span in spans
    )


def _is_form_of_known(case: Case, term: Term) -> bool:
    known = (case.covered_keys | case.marked.asking_words) - {term.key}
    return len(term.key) > _ROOT and any(
        term.key[:_ROOT] == key[:_ROOT] and case.reader.language.is_word(key) for key in known
    )


def _is_supported(case: Case, term: Term, clause: Statement) -> bool:
    is_covered = term.key in case.covered_keys
    if term.kind in _DOUBTING and not is_covered:
        return term.key == "?" and "?" in case.credited.having and case.text.endswith("?")
    if term.key in case.marked.asking_words and (clause.keys & case.covered_keys) - {term.key}:
        return True
    needed = 0 if term.key in case.covered[0].keys else RARE * len(case.credited.typed)
    if len(case.credited.having.get(term.key, ())) <= needed:
        return False
    beside = clause.keys - {term.key}
    companions = case.credited.companions(frozenset({term.key})) - {term.key}
    # A dose or a side is supported only for the thing that it was written about.
    if term.kind != Kind.WORD and not is_covered and companions.isdisjoint(case.covered_keys):
        return False
    if term.key in case.covered[0].keys or not beside & case.covered[0].keys:
        return not companions.isdisjoint(beside or case.covered_keys)
    # "The opposite of X" is no "X, so the opposite": the word must have stood on the same side of the answer.
    ours = _sides(clause, term.key, case.covered[0].keys)
    alike = (
        each
        for each in case.credited.clauses_with(term.key)
        if not ours.isdisjoint(_sides(each, term.key, case.covered[0].keys))
    )
    return any(count > needed for count, _ in enumerate(alike, start=1))


def _sides(statement: Statement, key: str, others: frozenset[str]) -> set[tuple[str, bool]]:
    """Pair each of the other terms that the statement has with whether `key` comes before it."""
    places = statement.places
    return {(other, places[key] < places[other]) for other in others & statement.keys}
