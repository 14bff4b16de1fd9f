"""An item has ten marks, and "it is in the same path" was credited once. "In the same path" goes to a person.

People often mark near-copies of a sentence differently. With so few marks, nothing shows that they do not here.
"""

import re

from grading.guards.protocol import Finding
from grading.guards.v2.case import Case
from grading.language.definition import Kind

_SENTENCE = 5
"""An answer with fewer words, or with no small ones, is a name or a phrase."""


def check(case: Case) -> Finding | None:
    if not case.marked.has_few_marks or not (case.twins or (case.score > 0 and case.covered)):
        return None
    alike = case.twins or [
        reference
        for reference, statement in case.marked.read
        if statement.keys == case.response.keys and reference.score >= case.score
    ]
    # A fragment that lost marks may have lost them for the very words that this response adds.
    is_full = case.score >= case.marked.full_credit
    if is_full and any(r.key_scores or not _is_sentence(case, r.text) for r in alike):
        return None
    if case.twins and _words(case, case.text) == _words(case, case.twins[0].text):
        return None
    return Finding(
        "few marks", "This item has too few marks to show that such a wording deserves the same score."
    )


def _is_sentence(case: Case, text: str) -> bool:
    return len(text.split()) >= _SENTENCE and not case.reader.language.fillers.isdisjoint(text.split())


def _words(case: Case, text: str) -> list[str]:
    """List the words with their spelling mended, and without the quantities, which may be written in any way."""
    language, mended = case.reader.language, case.reader.rewrite(text)
    counted = language.fillers if _is_sentence(case, text) else language.fillers - language.articles
    small = [word for word in re.findall(r"\w+", mended) if word in counted]
    return small + [
        term.key if term.key in case.reader.concepts else term.shown
        for term in case.reader.read(text).content.values()
        if term.kind != Kind.NUMBER
    ]
