"""A normalised text, taken apart into the terms that carry its meaning."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from grading.language import cues
from grading.language.cues import Kind
from grading.language.spelling import is_word

# A hyphen is a sign before a number or at the end of a word, as in Rh-; anywhere else it only joins or parts.
_TOKEN = re.compile(
    r"""\d+(?:[.,:/]\d+)+|\w+|<=|>=|->|<-|(?<![\w)])-(?=\d|ve\b)|(?<=\w)-(?![\w-])|-$|[^\w\s"'!*_\[\]{}…—-]"""
)
_APOSTROPHE = re.compile(r"(?<=\w\w)'s\b|(?<=\w)'(?=[^\W\d])")
_ROMAN = re.compile(r"(\w+)?([ -]|^)\b(i|iv|v|x)\b(?!-?ray)")
_ENDINGS = [
    ("ies", "y"),
    ("s", ""),
    ("es", ""),
    ("ied", "y"),
    ("ed", "e"),
    ("ed", ""),
    ("ing", "e"),
    ("ing", ""),
    ("ence", "ent"),
    ("ation", "ate"),
]
_NO_PLURAL = ("ss", "us", "is")
_CUES = [
    (Kind.NEGATION, cues.NEGATIONS),
    (Kind.HEDGE, cues.HEDGES),
    (Kind.BREAK, cues.BREAKS),
    (Kind.LINK, cues.FORWARD_LINKS | cues.BACKWARD_LINKS),
    *cues.CLASSES.items(),
]
_KINDS = {word: kind for kind, words in reversed(_CUES) for word in words}


class Term(NamedTuple):
    key: str
    """The same for terms that mean the same."""
    kind: Kind
    shown: str


@dataclass(frozen=True)
class Statement:
    terms: tuple[Term, ...]
    """In order, links and breaks too."""

    @cached_property
    def content(self) -> dict[str, Term]:
        return {term.key: term for term in self.terms if term.kind not in (Kind.LINK, Kind.BREAK)}

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(self.content)

    @cached_property
    def outline(self) -> tuple[str, ...]:
        """The same for texts that differ only in spelling, small words and closing punctuation."""
        keys = [term.key for term in self.terms]
        while keys and keys[-1] in (".", ",", ";"):
            keys.pop()
        return tuple(keys) if self.keys else ()

    def split(self, at: Callable[[Term], bool]) -> list["Statement"]:
        parts: list[list[Term]] = [[]]
        for term in self.terms:
            if at(term):
                parts.append([])
            else:
                parts[-1].append(term)
        return [statement for part in parts if (statement := Statement(tuple(part))).keys]


def with_arabic_numerals(text: str) -> str:
    """For the Roman numerals that could be something else. This must come before a lexicon reads "iv"."""

    def convert(found: re.Match[str]) -> str:
        is_numeral = found[1] in cues.LABELLED or found[0] == text != "iv"
        return f"{found[1] or ''}{found[2]}{cues.NUMBERS[found[3]]}" if is_numeral else found[0]

    return _ROMAN.sub(convert, text)


def parse(text: str) -> Statement:
    """`text` is normalised, respelt and rewritten by the lexicon."""
    spaced = _APOSTROPHE.sub("", text).replace(" + ", " & ").replace("n't", "nt")
    tokens = [cues.SAME.get(token, token) for token in _TOKEN.findall(spaced)]
    terms: list[Term] = []
    for at, token in enumerate(tokens):
        before, after = tokens[at - 1] if at else "", tokens[at + 1] if at + 1 < len(tokens) else ""
        last = terms[-1] if terms else Term("", Kind.BREAK, "")
        if last.kind == Kind.NUMBER and (unit := _unit(token, before, after)):
            terms[-1] = Term(last.key + unit, Kind.NUMBER, last.shown + unit)
        elif term := _term(token, before, after):
            terms.append(term)
    return Statement(tuple(_scope_negations(terms)))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Plurals, tenses and two noun endings only. A full stemmer would make hepatic and hepatitis one word."""
    for ending, replacement in _ENDINGS if not word.endswith(_NO_PLURAL) else ():
        base = word.removesuffix(ending) + replacement
        is_plural_term = ending == "s" and len(base) >= 6 and not is_word(word)
        if word.endswith(ending) and len(base) >= 4 and (is_word(base) or is_plural_term):
            return stem(base) if ending == "s" else base
    return word


def _unit(token: str, before: str, after: str) -> str:
    """What this token adds to the quantity before it, as in "1 mg/kg"; empty if it is no part of it."""
    if token in ("/", "per"):
        return " /" if before in cues.UNITS and after in cues.UNITS else ""
    if token not in cues.UNITS or (token, after) == ("second", "degree"):
        return ""
    return f" {cues.UNITS[token]}" if before not in cues.BREAKS | cues.FILLERS or before == "/" else ""


def _term(token: str, before: str, after: str) -> Term | None:
    ends_clause = not after or after in cues.BREAKS or (token == "a" and after in cues.VERBS)
    if token in cues.LABELS and (
        ends_clause or after in ("+", "-") or (len(token) == 1 and before in cues.LABELLED)
    ):
        return Term(token, Kind.WORD, token)
    if token in cues.FILLERS or (token == "could" and after != "be"):
        return None
    if token in cues.NUMBERS and (len(token) > 1 and token != "iv"):
        return Term(cues.NUMBERS[token], Kind.NUMBER, token)
    if token in cues.ORDINALS or token[0].isdecimal():
        key = cues.ORDINALS.get(token, token)
        return Term(
            key.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d\d?", key) else key, Kind.NUMBER, token
        )
    if (before, token) in cues.NEGATING_PHRASES:
        return Term(token, Kind.NEGATION, f"{before} {token}")
    if token in _KINDS:
        return Term(token, _KINDS[token], token)
    if not token[0].isalnum():
        return Term(token, Kind.SIGN, token)
    if token in cues.SOFT:
        return None
    if after == "by" and token.endswith("ed"):  # "Inhibited by" says the reverse of "inhibits".
        return Term(f"{stem(token)} by", Kind.WORD, f"{token} by")
    return Term(stem(token), Kind.WORD, token)


def _scope_negations(terms: list[Term]) -> list[Term]:
    """Tie each negation to the term that it denies, so that "no fluids" does not pass for "no antibiotics"."""
    scoped = list(terms)
    for at, term in enumerate(terms):
        if term.kind == Kind.NEGATION:
            nearby = (
                other for other in [*terms[at + 1 : at + 2], *terms[:at][::-1]] if other.kind != Kind.BREAK
            )
            key = f"not {next(nearby, term).key}"
            # A second denial of the same thing may undo the first.
            scoped[at] = term._replace(key=f"not {key}" if any(other.key == key for other in scoped) else key)
    return scoped
