"""Taking out of a response what says nothing for or against it: the working of a sum, and a list's labels."""

import re

_WORKING = re.compile(r"^.*[=≈] ?(?=-?\d)")
_LABEL = re.compile(r"(?:^|[,;.]? )\(?(?:([a-j]|[ivx]{1,4})[.)]|(\d)[.):]?) ", re.IGNORECASE)
_SERIES = ("1 2 3 4 5 6 7 8 9 ", "a b c d e f g h i j ", "i ii iii iv v vi vii viii ix x ")


def without_working(text: str) -> str:
    """Keep what follows the last "=" that has a number after it."""
    return _WORKING.sub("", text)


def without_labels(text: str) -> str:
    """Turn "a) gout b) lupus" into "gout, lupus". The labels must run in order from the start."""
    labels = [(letter or digit).lower() for letter, digit in _LABEL.findall(text)]
    is_in_order = any(series.startswith(f"{' '.join(labels)} ") for series in _SERIES)
    return (
        _LABEL.sub(", ", text).removeprefix(", ")
        if len(labels) > 1 and is_in_order and _LABEL.match(text)
        else text
    )
