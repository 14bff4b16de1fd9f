"""Answers that are nothing but a number or a range."""

import re

import pandas as pd

from grading.language.quantities.units import unit_named

_NUMBER = r"-?(?:\d*[.,])?\d+"
QUANTITY = re.compile(
    rf"\s*(?P<amount>{_NUMBER}(?:\s*(?:to|bis|à|a|[-–])\s*{_NUMBER})?)\s*(?P<unit>[^\s\d.,]\S*)?\s*"
)
"""A number or a range, with or without a unit."""
_RANGE_WITH_UNITS = re.compile(rf"\s*{_NUMBER}\s*[^\W\d]+\s+(?:to|bis|à|a|[-–])\s*{_NUMBER}\s*[^\s\d]*\s*")


def with_tolerances(rows: pd.DataFrame) -> pd.DataFrame:
    """Give a tolerance of 0 to each credited number or range that has none, so that other numbers score 0.

    A plain key is left without, since its "7.35 to 7.45" is an answer to be given whole.
    """
    is_number = [_is_quantity(text) for text in rows["response"]]
    lacks_one = (rows["tolerance"] == "") & (rows["point"] == "") & (rows["score"] > 0)
    return rows.assign(
        tolerance=rows["tolerance"].mask(lacks_one & pd.Series(is_number, rows.index, bool), "0")
    )


def _is_quantity(text: str) -> bool:
    """Like "441mg", the names "3rd" and "5-FU" start with a number. What follows it must be a unit, or stand apart."""
    found = QUANTITY.fullmatch(text)
    if found and found["unit"] and found.start("unit") == found.end("amount"):
        return bool(unit_named(found["unit"].casefold().partition("/")[0]))
    return bool(found or _RANGE_WITH_UNITS.fullmatch(text))
