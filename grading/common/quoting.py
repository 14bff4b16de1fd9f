"""How messages quote users' text and point to rows."""

from collections.abc import Collection
from itertools import islice

FIRST_FEW = 5


def quote(text: str) -> str:
    """Text on one short, printable line, in quotation marks."""
    shown = "".join(character if character.isprintable() else " " for character in text[:60])
    return f'"{shown}..."' if len(text) > 60 else f'"{shown}"'


def quote_some(texts: Collection[str], *, limit: int = FIRST_FEW) -> str:
    return ", ".join(map(quote, islice(texts, limit))) + _and_more(len(texts) - limit)


def name_rows(rows: Collection[int]) -> str:
    """Such as "row 4", or "rows 2, 3, 5, 7, 11 and 20 more"."""
    numbers = ", ".join(map(str, islice(rows, FIRST_FEW)))
    return f"row{'s' if len(rows) > 1 else ''} {numbers}{_and_more(len(rows) - FIRST_FEW)}"


def _and_more(count: int) -> str:
    return f" and {count:,} more" if count > 0 else ""
