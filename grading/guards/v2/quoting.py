"""Quoting a response in a reason as the examinee wrote it, and never by a stray letter or sign."""

from collections.abc import Sequence

from grading.language.meaning import MeaningReader
from grading.language.terms import Statement, Term

NOT_CLOSE = "No marked answer is close enough."


def quoted(terms: Sequence[Term], text: str, reader: MeaningReader) -> str:
    """Give "mmol/l" for its term "l". The result is empty if there is nothing that a person would quote."""
    found = []
    for term in reader.as_typed(Statement(tuple(terms)), text).terms:
        within = "/" if "_" in term.key else term.shown if len(term.shown) < 3 else None
        around = (word.strip(",;.()") for word in text.split() if within and within in word)
        found.append(next(around, term.shown))
    return " and ".join(f'"{words}"' for words in dict.fromkeys(found) if len(words) > 1)
