"""The key says "intima, media, adventitia". A response that says "media, intima, adventitia" goes to a person.

Order counts unless the marks show that it does not, or the question only asks for so many things.
"""

from functools import lru_cache
from itertools import pairwise

from grading.guards.protocol import Finding
from grading.guards.v1.answers import Answers
from grading.guards.v2.case import Case
from grading.language.definition import Kind, Language
from grading.language.terms import Statement


def check(case: Case) -> Finding | None:
    language, fullest = case.reader.language, case.covered[0]
    if len(fullest.terms) == 1:
        return None
    candidates = [answer for answer in case.covered if len(answer.keys) == len(fullest.keys)]
    was_refused = any(answer.keys == fullest.keys for answer in case.refused.within(case.response))
    is_asked = bool(language.asks_for_order.search(case.marked.item.question.casefold()))
    entries = max(len(_entries(each, language)) for each in (fullest, case.response))
    # A list may be written without commas, so each word is an entry where the order is known to matter.
    has_three_words = sum(term.kind == Kind.WORD for term in fullest.content.values()) > 2
    by_word = was_refused or (has_three_words and (is_asked or entries > 2))
    if any(_follows(case.response, answer, language, by_word=by_word) for answer in candidates):
        return None
    if not (was_refused or any(_has_link(answer, language) for answer in candidates)):
        # "Name three causes" asks for a set, and "a and b" or "drug, dose" is no sequence.
        asks_how_many = any(
            term.key in tuple("23456789") and term.shown == term.key for term in case.question.terms
        )
        if _marks_show_any_order(case.credited, language) or (
            not is_asked and (asks_how_many or entries <= 2)
        ):
            return None
    marked = case.credited.typed[fullest]
    return Finding("order", f'It does not give the same order as the marked answer "{marked}".')


def _follows(response: Statement, marked: Statement, language: Language, *, by_word: bool) -> bool:
    """Whether the response has the marked answer's entries in its order, and as separate steps if that has steps."""
    if _has_link(marked, language) and not _has_link(response, language) and "," not in response.outline:
        return False
    keys = [term.key for entry in _entries(response, language) for term in entry.terms]
    entries = [entry.keys for entry in _entries(marked, language)]
    if by_word and len(entries) == 1:
        entries = [frozenset({key}) for key in marked.content]
    own = [entry.difference(*entries[:at], *entries[at + 1 :]) for at, entry in enumerate(entries)]
    places = [min(map(keys.index, entry)) for entry in own if entry]
    return places == sorted(places)


def _entries(statement: Statement, language: Language) -> list[Statement]:
    """Split a list, or a series of steps, in the order that it means: "b after a" is a and then b."""
    if not _has_link(statement, language):
        return statement.clauses
    entries = statement.split(lambda term: term.kind == Kind.BREAK or _is_step(term.key, language))
    later = [term for term in statement.terms[1:] if _is_step(term.key, language)]
    return entries[::-1] if later and all(term.key in language.backward_links for term in later) else entries


def _is_step(key: str, language: Language) -> bool:
    return language.kind_of.get(key) == Kind.LINK and key not in language.place_links


def _has_link(statement: Statement, language: Language) -> bool:
    return any(_is_step(term.key, language) for term in statement.terms if term.key in language.kind_of)


@lru_cache(maxsize=4)
def _marks_show_any_order(credited: Answers, language: Language) -> bool:
    """Whether two credited answers have the same two entries the other way round."""
    lists = ([entry.keys for entry in _entries(answer, language)] for answer in credited.typed)
    pairs = {pair for entries in lists for pair in pairwise(entries) if pair[0] != pair[1]}
    return any((second, first) in pairs for first, second in pairs)
