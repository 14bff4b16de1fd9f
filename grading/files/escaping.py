"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula, put on and taken off."""

import re
from collections.abc import Iterable

import pandas as pd

_SCORES = {"examinee_id", "item_id", "response", "status", "reason"}
_OTHER_DOWNLOADS = {
    "totals": {"examinee_id", "total", "lowest", "highest"},
    "examinees by items": {"examinee_id", "total", "needing_a_human"},
    "history": {"when", "who", "action", "why"},
    "lexicon": {"term", "variant", "item_id"},
    "vocabulary": {"term", "synonym"},
    "study": {"model", "seed"},
    "Canvas gradebook": {"Student", "ID", "Section"},
}
# Where the list separator is a semicolon, Excel overlooks the quotation marks of a file with commas, and
# starts a cell after any semicolon or line break. Text that already has apostrophes before the sign gets one
# more, so that taking one off is exact.
_START = r"(?<![^;\t\r\n])"
_SIGN = r"""(?='*(?:"|[^\S\t\r\n])*[=+\-@＝＋－＠])"""
_BREAK = r"(?='*[\t\r\n])"
_NEEDED = re.compile(rf"{_START}{_SIGN}|\A{_BREAK}")
_ADDED = re.compile(rf"{_START}'{_SIGN}|\A'{_BREAK}")


def is_export(headers: Iterable[str]) -> bool:
    """Whether the file is Second Marker's own export of scores."""
    return _SCORES.issubset(headers)


def is_escaped(headers: Iterable[str]) -> bool:
    """Whether these are the headers of any of Second Marker's downloads that may hold added apostrophes."""
    return any(map(set(headers).issuperset, [_SCORES, *_OTHER_DOWNLOADS.values()]))


def escape(texts: pd.Series) -> pd.Series:
    return _replace(texts, _NEEDED, "'", among=r"[=+\-@＝＋－＠\t\r\n]")


def unescape(texts: pd.Series) -> pd.Series:
    return _replace(texts, _ADDED, "", among="'")


def _replace(texts: pd.Series, pattern: re.Pattern[str], new: str, *, among: str) -> pd.Series:
    """Python's regular expressions are slow, so only the cells that hold `among` go through them."""
    likely, replaced = texts.str.contains(among, na=False).to_numpy(), texts.copy()
    replaced.iloc[likely] = [pattern.sub(new, text) for text in texts[likely].tolist()]
    return replaced
