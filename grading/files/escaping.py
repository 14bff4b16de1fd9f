"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula, put on and taken off."""

from collections.abc import Iterable

import pandas as pd

_EXPORT_COLUMNS = frozenset({"examinee_id", "item_id", "response", "status", "reason"})
# Text that already has apostrophes before the sign gets one more, so that taking one off is exact.
_RISKY = r"'*(?:[\t\r\n]| *[=+\-@＝＋－＠])"


def is_export(headers: Iterable[str]) -> bool:
    """Whether these are the headers of Second Marker's own export of scores."""
    return _EXPORT_COLUMNS.issubset(headers)


def escape(texts: pd.Series) -> pd.Series:
    return texts.mask(texts.str.match(_RISKY), "'" + texts)


def unescape(texts: pd.Series) -> pd.Series:
    return texts.mask(texts.str.match("'" + _RISKY), texts.str.slice(1))
