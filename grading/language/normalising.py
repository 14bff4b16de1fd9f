"""The normalised copy of a response that every model matches on.

Normalising never changes meaning. NFKC would turn 10⁹ into 109, and dropping punctuation would merge Rh+ with Rh-,
so neither is used. The database and model folders store this copy: a change here needs a migration of both.
"""

import re
import unicodedata

_LOOK_ALIKES = str.maketrans(
    dict.fromkeys("‘’‚‛`´ʼ", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‐‑–−", "-")
    | dict.fromkeys("\u200b\u2060\ufeff\u00ad", "")
)
_ONLY_WORDS = re.compile(r"[A-Za-z ]*")
_BARE_DECIMAL = re.compile(r"(?<![\w.)])\.(?=\d)")
_NUMBER_AGAINST_UNIT = re.compile(r"\b(\d+)(?!(?:st|nd|rd|th|s)\b)(?=[a-zμM])")
_COMPARISON = re.compile(r"(<=|>=|->|<-|[<>=≤≥])")
_NEEDLESS_SPACE = re.compile(r" (?=[,;:?!%/)]|\.(?: |$))|(?<=[(/]) ")
_PAUSE_AGAINST_WORD = re.compile(r"([,;])(?=[^\W\d])")
_CLOSING_STOP = re.compile(r"(?<=[^.])\.$")


def normalise(response: str) -> str:
    """Remove differences of letter case, spacing, quotes, a leading zero, the mu sign and a closing full stop."""
    # casefold also maps the micro sign onto Greek mu.
    return tidy(response.casefold())


def tidy(text: str) -> str:
    """Do all of `normalise` but for letter case."""
    if _ONLY_WORDS.fullmatch(text):
        return " ".join(text.split())
    text = unicodedata.normalize("NFC", text.translate(_LOOK_ALIKES))
    text = _BARE_DECIMAL.sub("0.", text)
    text = _NUMBER_AGAINST_UNIT.sub(r"\1 ", text)
    text = _PAUSE_AGAINST_WORD.sub(r"\1 ", _COMPARISON.sub(r" \1 ", text))
    text = _NEEDLESS_SPACE.sub("", " ".join(text.split()))
    return _CLOSING_STOP.sub("", text)
