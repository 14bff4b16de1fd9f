"""How messages quote users' text and point to rows."""

from collections.abc import Callable, Collection
from itertools import islice
from typing import Any

FIRST_FEW = 5


def quote(text: str) -> str:
    """Text on one short, printable line, in quotation marks."""
    shown = "".join(character if character.isprintable() else " " for character in text[:60])
    return f'"{shown}..."' if len(text) > 60 else f'"{shown}"'


def list_some(names: Collection[Any], *, limit: int = FIRST_FEW, show: Callable[[Any], str] = str) -> str:
    """The first few names, as in "a, b, c and 20 more"."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(show, islice(names, limit))) + more


def quote_some(texts: Collection[str], *, limit: int = FIRST_FEW) -> str:
    return list_some(texts, limit=limit, show=quote)


def name_rows(rows: Collection[int]) -> str:
    """A phrase such as "row 4", or "rows 2, 3, 5, 7, 11 and 20 more"."""
    return f"row{'s' if len(rows) > 1 else ''} {list_some(rows)}"
