"""The key says "fluid in the lung". "Fluid on the lung" and "!fluid in the lung" go to a person.

A model and the other guards read a response with one parser, and would overlook the same things. This guard compares
the characters as typed, and lets nothing go unexplained.
"""

import re
from collections import Counter

from grading.guards.protocol import Finding
from grading.guards.v2.case import Case

_PIECE = re.compile(r"[^\W\d_]+|[^\w\s]")
_PUNCTUATION = frozenset(""",;:.()"'&-—/¡""")


def check(case: Case) -> Finding | None:
    if not case.twins:
        return None
    found = [_unexplained(case, twin.text, twin.response) for twin in case.twins]
    return found[0] if all(found) else None


def _unexplained(case: Case, marked: str, as_typed: str) -> Finding | None:
    language = case.reader.language
    ours, theirs = (Counter(_PIECE.findall(language.fold(text).rstrip("!"))) for text in (case.text, marked))
    added, dropped = set(ours - theirs), set(theirs - ours)
    small = language.distinct_fillers
    if added & small and dropped & small:
        said, instead = min(added & small), min(dropped & small)
        return Finding(
            "small word", f'It says "{said}" where the marked answer "{as_typed}" says "{instead}".'
        )
    # A sign may stand for a word or belong to a number, as "→" and "%" do. By itself it is something more.
    signs = {piece for piece in added ^ dropped if not piece.isalpha()} - _PUNCTUATION
    words = {piece for piece in added | dropped if piece.isalpha()} - language.fillers
    if (
        signs
        and not words
        and not any(letter.isnumeric() or letter in "+*×^" for letter in case.text + marked)
    ):
        return Finding("sign", f'It differs from the marked answer "{as_typed}" by the sign {min(signs)}.')
    return None
