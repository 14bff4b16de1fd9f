"""Keeping examinees' identifiers out of text that people typed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

HIDDEN = "[examinee]"

_WORD = re.compile(r"\w+")
_SHORTEST_UNMISTAKABLE = 4
_INTRODUCED = r"\b(?:examinee|candidate|student|id|appeal (?:by|from|of|for))\W+(?:(?:no|number|id)\W+)?"


def hider(identifiers: Iterable[str]) -> Callable[[str], str]:
    """`hide_identifiers` for many texts. It tries only the identifiers that share a word with a text."""
    by_word = defaultdict(list)
    for identifier in identifiers:
        by_word[max(_WORD.findall(identifier.lower()), key=len, default="")].append(identifier)

    def hide(text: str) -> str:
        words = dict.fromkeys(["", *_WORD.findall(text.lower())])
        return hide_identifiers([identifier for word in words for identifier in by_word.get(word, ())], text)

    return hide


def hide_identifiers(identifiers: Iterable[str], text: str) -> str:
    """A short identifier, such as 12 or LV, is also a dose or a word. It is hidden only after "student" or the like."""
    folded = text.lower()
    for identifier in sorted((i for i in identifiers if i and i.lower() in folded), key=len, reverse=True):
        mixed = re.search(r"\d", identifier) and re.search(r"[^\W\d]", identifier)
        lead = "" if mixed or len(identifier) >= _SHORTEST_UNMISTAKABLE else _INTRODUCED
        text = re.sub(
            rf"({lead})(?<!\w){re.escape(identifier)}(?!\w)", rf"\1{HIDDEN}", text, flags=re.IGNORECASE
        )
    return text
