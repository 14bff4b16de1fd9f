"""Scores as people write them."""

import math
import re

import pandas as pd

from grading.errors import UserError
from grading.files.table import Table
from grading.files.wording import name_rows, quote, quote_some

_WORDS = {
    **dict.fromkeys(["correct", "right", "yes", "y", "true"], 1.0),
    **dict.fromkeys(["incorrect", "wrong", "no", "n", "false"], 0.0),
    "½": 0.5,
}
_UNMARKED = ("-", "na", "n/a", "null", "unmarked", "not marked")
_NUMBER = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?"
_SCORE = re.compile(rf"([+-]?{_NUMBER})(?:\s*(?:/|out of)\s*{_NUMBER})?")


def read_scores(table: Table, cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """The scores in some or all of one column's cells, NaN where unmarked, and any warning."""
    texts = cells.str.strip()
    distinct = texts.drop_duplicates()
    # Among "0/2" and "2/2" it is one mark; among "0" and "1" it is probably a half.
    half_is_ambiguous = distinct.str.contains("/").sum() == 1
    scores = {}
    for row, text in distinct.items():
        try:
            if text == "1/2" and half_is_ambiguous:
                raise ValueError("could mean a half, or one out of two. Write 0.5 or 1.")
            scores[text] = _parse(text.casefold())
        except ValueError as error:
            raise UserError(
                f"{table.where(row, str(cells.name))}: the score {quote(text)} {error}"
            ) from error
    placeholders = texts[texts.str.lower().isin(_UNMARKED)]
    warning = (
        f"The score {quote_some(placeholders.unique())} was taken to mean not marked, "
        f"in {name_rows(placeholders.index)}."
    )
    return texts.map(scores).astype("float64"), [warning] if len(placeholders) else []


def _parse(text: str) -> float:
    if not text or text in _UNMARKED:
        return math.nan
    if (word := text.removesuffix(".")) in _WORDS:
        return _WORDS[word]
    found = _SCORE.fullmatch(text)
    score = float(found[1].replace(",", ".")) if found else math.nan
    if not math.isfinite(score):
        raise ValueError("is not a number. Write one such as 1, 0.5 or 0, or leave it empty if not marked.")
    if score < 0:
        raise ValueError("is negative. Write 0 for no credit, or leave it empty if not marked.")
    return abs(score)  # "-0" is 0
