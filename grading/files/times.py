"""Times of submission. They only put examinees in order, so doubtful ones give way to file order."""

import warnings

import pandas as pd

from grading.files.wording import quote

_DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{2})"
# Without a year, a parser would read "09:20" or "12" as some time today.
_HAS_YEAR = r"\d{4}|\d[./-]\w+[./-]\d\d"


class _DoubtfulTimeError(Exception):
    """A row, and what is wrong with its time."""


def no_times(index: pd.Index) -> pd.Series:
    return pd.Series(pd.NaT, index=index, dtype="datetime64[us]")


def read_times(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Naive times, in UTC where a zone is given, and any warning. If one is in doubt, all are NaT."""
    texts = cells.str.strip()
    distinct = texts[texts != ""].drop_duplicates()
    if distinct.empty:
        return no_times(cells.index), []
    try:
        times = _parse(_month_first(distinct))
    except _DoubtfulTimeError as doubt:
        row, problem = doubt.args
        return no_times(cells.index), [
            f"The time {quote(texts[row])} in row {row}, column {quote(str(cells.name))}, {problem}, so the "
            "file's order is used instead of times. To use them, write them like 2026-03-24 09:30."
        ]
    return times.set_axis(distinct).reindex(texts).set_axis(cells.index), []


def _month_first(texts: pd.Series) -> pd.Series:
    """Swap day and month if the column needs it. pandas' `dayfirst` would swap those of 2026/03/04 too."""
    parts = texts[texts.str.match(_DAY_AND_MONTH)].str.extract(_DAY_AND_MONTH).astype(int)
    day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
    differ = parts[0] != parts[1]
    if day_first == month_first and differ.any():
        raise _DoubtfulTimeError(differ.idxmax(), "is in a column that may have the day or the month first")
    return texts.str.replace(_DAY_AND_MONTH, r"\2/\1/\3", regex=True) if day_first else texts


def _parse(texts: pd.Series) -> pd.Series:
    times = no_times(texts.index)
    dated = texts[texts.str.contains(_HAS_YEAR)]
    # The fast ways first: ISO, then the first value's format, then each value by itself.
    for form in ("ISO8601", None, "mixed"):
        left = dated[times[dated.index].isna()]
        with warnings.catch_warnings(action="ignore"):
            parsed = pd.to_datetime(left, format=form, utc=True, errors="coerce")
        times[left.index] = parsed.dt.tz_localize(None).dt.as_unit("us")
    unreadable = ~times.dt.year.between(1970, 2200)
    if unreadable.any():
        raise _DoubtfulTimeError(unreadable.idxmax(), "cannot be read as a date")
    return times
