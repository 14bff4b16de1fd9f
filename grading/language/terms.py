"""A normalised text, taken apart into the terms that carry its meaning."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import chain, groupby
from typing import NamedTuple

from grading.language.definition import Kind, Language

_WITHOUT_CONTENT = (Kind.LINK, Kind.BREAK)
_ROMAN_LETTERS = re.compile(r"\b[ivx]+\b")


class Term(NamedTuple):
    key: str
    """What is compared: "two" and "2" have the same key."""
    kind: Kind
    shown: str


@dataclass(unsafe_hash=True)
class Statement:
    """Statements are shared and hashed, so never change one. Freezing them would slow every reading."""

    terms: tuple[Term, ...]
    """Every term in order. `content` and `keys` leave out the links and breaks."""
    content: dict[str, Term] = field(init=False, compare=False, repr=False)
    keys: frozenset[str] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        self.content = {term.key: term for term in self.terms if term.kind not in _WITHOUT_CONTENT}
        self.keys = frozenset(self.content)

    @cached_property
    def places(self) -> dict[str, int]:
        """The keys of `content`, numbered in the order that they first come."""
        return {key: place for place, key in enumerate(self.content)}

    @cached_property
    def clauses(self) -> list["Statement"]:
        return self.split(lambda term: term.kind == Kind.BREAK)

    @property
    def outline(self) -> tuple[str, ...]:
        """Texts have the same outline if they differ only in spelling, small words and closing punctuation."""
        keys = [term.key for term in self.terms]
        while keys and keys[-1] in (".", ",", ";"):
            keys.pop()
        return tuple(keys) if self.keys else ()

    def split(self, at: Callable[[Term], bool]) -> list["Statement"]:
        parts = (Statement(tuple(terms)) for is_cut, terms in groupby(self.terms, at) if not is_cut)
        return [part for part in parts if part.keys]


def with_arabic_numerals(text: str, language: Language) -> str:
    """Turn "type iv" into "type 4", before a lexicon can read "iv" as intravenous."""

    def convert(found: re.Match[str]) -> str:
        # "Mobitz i" as a whole answer is a numeral. Only version 1, whose language has no code, reads "heparin iv" so.
        is_whole_answer = found[0] == text != "iv" and not (language.code and found[3] == "iv")
        is_numeral = found[1] in language.labelled or is_whole_answer
        return f"{found[1] or ''}{found[2]}{language.numbers[found[3]]}" if is_numeral else found[0]

    return _roman_numeral(language).sub(convert, text) if _ROMAN_LETTERS.search(text) else text


@cache
def _roman_numeral(language: Language) -> re.Pattern[str]:
    """The language's pattern, kept from trying again at every letter of a long word."""
    return re.compile(rf"(?!\B\w){language.roman_numeral.pattern}")


def parse(text: str, language: Language) -> Statement:
    """Read "give 5 mg daily" as the terms "5 mg" and "daily". The text is one that a `Reader` rewrote."""
    tokens = [
        language.same.get(token, token) for token in language.token.findall(language.apply_rewrites(text))
    ]
    terms: list[Term] = []
    for at, token in enumerate(tokens):
        before, after = tokens[at - 1] if at else "", tokens[at + 1] if at + 1 < len(tokens) else ""
        last = terms[-1] if terms else Term("", Kind.BREAK, "")
        if last.kind == Kind.NUMBER and (unit := _unit(token, before, after, language)):
            terms[-1] = Term(last.key + unit, Kind.NUMBER, last.shown + unit)
        elif term := read_token(token, before, after, language):
            terms.append(term)
    return Statement(tuple(scope_negations(terms)))


def _unit(token: str, before: str, after: str, language: Language) -> str:
    """What this token adds to the quantity before it, as in "1 mg/kg"; empty if it is no part of it."""
    if token in language.per:
        return " /" if before in language.units and after in language.units else ""
    if token not in language.units or (token, after) in language.not_units:
        return ""
    is_apart = before in language.fillers or (language.kind_of.get(before) == Kind.BREAK and before != "/")
    return "" if is_apart else f" {language.units[token]}"


def read_token(token: str, before: str, after: str, language: Language) -> Term | None:
    if token in language.labels and _is_label(token, before, after, language):
        return Term(token, Kind.WORD, token)
    if language.fillers_unless_before.get(token, after) != after:
        return None
    if (before, token) in language.negating_phrases:
        return Term(token, Kind.NEGATION, f"{before} {token}")
    term = _read_alone(token, language)
    for ending, word in language.passives:
        if after == word and term and term.kind == Kind.WORD and token.endswith(ending):
            return Term(f"{term.key} {after}", Kind.WORD, f"{token} {after}")
    return term


def _is_label(token: str, before: str, after: str, language: Language) -> bool:
    """The "a" of "hepatitis a" is no article."""
    ends_clause = (
        not after or language.kind_of.get(after) == Kind.BREAK or (token, after) in language.label_phrases
    )
    return ends_clause or after in ("+", "-") or (len(token) == 1 and before in language.labelled)


@lru_cache(maxsize=50_000)
def _read_alone(token: str, language: Language) -> Term | None:
    if token in language.fillers:
        return None
    if token in language.numbers and (len(token) > 1 and token != "iv"):
        return Term(language.numbers[token], Kind.NUMBER, token)
    if token in language.ordinals or token[0].isdecimal():
        key = language.ordinals.get(token, token)
        return Term(
            key.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d\d?", key) else key, Kind.NUMBER, token
        )
    if token in language.kind_of:
        return Term(token, language.kind_of[token], token)
    if not token[0].isalnum():
        return Term(token, Kind.SIGN, token)
    return None if token in language.optional else Term(language.stem(token), Kind.WORD, token)


def negations_in(terms: Sequence[Term]) -> list[int]:
    negation = Kind.NEGATION  # Looking up an enum's member costs more than comparing with it.
    return [at for at, term in enumerate(terms) if term.kind is negation]


def scope_negations(terms: list[Term]) -> list[Term]:
    """Tie each negation to the term that it denies, so that "no fluids" does not pass for "no antibiotics"."""
    scoped, denials = list(terms), set()
    for at in negations_in(terms):
        nearby = chain(terms[at + 1 : at + 2], (terms[earlier] for earlier in reversed(range(at))))
        denied = next((other for other in nearby if other.kind != Kind.BREAK), terms[at])
        key = f"not {denied.key}"
        # A second denial of the same thing may undo the first.
        scoped[at] = terms[at]._replace(key=f"not {key}" if key in denials else key)
        denials.add(scoped[at].key)
    return scoped
