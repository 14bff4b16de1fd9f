"""Keeping examinees' identifiers out of text that people typed."""

import re
from collections.abc import Collection

HIDDEN = "[examinee]"

_SHORTEST_UNMISTAKABLE = 4
_INTRODUCED = r"\b(?:examinee|candidate|student|id|appeal (?:by|from|of|for))\W+(?:(?:no|number|id)\W+)?"


def hide_identifiers(identifiers: Collection[str], text: str) -> str:
    """A short identifier, such as 12 or LV, is also a dose or a word. It is hidden only after "student" or the like."""
    folded = text.lower()
    for identifier in sorted((i for i in identifiers if i and i.lower() in folded), key=len, reverse=True):
        mixed = re.search(r"\d", identifier) and re.search(r"[^\W\d]", identifier)
        lead = "" if mixed or len(identifier) >= _SHORTEST_UNMISTAKABLE else _INTRODUCED
        text = re.sub(
            rf"({lead})(?<!\w){re.escape(identifier)}(?!\w)", rf"\1{HIDDEN}", text, flags=re.IGNORECASE
        )
    return text
