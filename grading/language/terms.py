"""A normalised text, taken apart into the terms that carry its meaning."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from grading.language.definition import Kind, Language


class Term(NamedTuple):
    key: str
    """What is compared: "two" and "2" have the same key."""
    kind: Kind
    shown: str


@dataclass(frozen=True)
class Statement:
    terms: tuple[Term, ...]
    """Every term in order. `content` and `keys` leave out the links and breaks."""

    @cached_property
    def content(self) -> dict[str, Term]:
        return {term.key: term for term in self.terms if term.kind not in (Kind.LINK, Kind.BREAK)}

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(self.content)

    @cached_property
    def outline(self) -> tuple[str, ...]:
        """Texts have the same outline if they differ only in spelling, small words and closing punctuation."""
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


def with_arabic_numerals(text: str, language: Language) -> str:
    """Turn "type iv" into "type 4", before a lexicon can read "iv" as intravenous."""

    def convert(found: re.Match[str]) -> str:
        # "Mobitz i" as a whole answer is a numeral. Only version 1, whose language has no code, reads "heparin iv" so.
        is_whole_answer = found[0] == text != "iv" and not (language.code and found[3] == "iv")
        is_numeral = found[1] in language.labelled or is_whole_answer
        return f"{found[1] or ''}{found[2]}{language.numbers[found[3]]}" if is_numeral else found[0]

    return language.roman_numeral.sub(convert, text)


def parse(text: str, language: Language) -> Statement:
    """Read "give 5 mg daily" as the terms "5 mg" and "daily". The text is one that a `Reader` rewrote."""
    for pattern, replacement in language.rewrites:
        text = pattern.sub(replacement, text)
    tokens = [language.same.get(token, token) for token in language.token.findall(text)]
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
    ends_clause = (
        not after or language.kind_of.get(after) == Kind.BREAK or (token, after) in language.label_phrases
    )
    if token in language.labels and (
        ends_clause or after in ("+", "-") or (len(token) == 1 and before in language.labelled)
    ):
        return Term(token, Kind.WORD, token)
    if token in language.fillers or language.fillers_unless_before.get(token, after) != after:
        return None
    if token in language.numbers and (len(token) > 1 and token != "iv"):
        return Term(language.numbers[token], Kind.NUMBER, token)
    if token in language.ordinals or token[0].isdecimal():
        key = language.ordinals.get(token, token)
        return Term(
            key.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d\d?", key) else key, Kind.NUMBER, token
        )
    if (before, token) in language.negating_phrases:
        return Term(token, Kind.NEGATION, f"{before} {token}")
    if token in language.kind_of:
        return Term(token, language.kind_of[token], token)
    if not token[0].isalnum():
        return Term(token, Kind.SIGN, token)
    if token in language.optional:
        return None
    if any(after == word and token.endswith(ending) for ending, word in language.passives):
        return Term(f"{language.stem(token)} {after}", Kind.WORD, f"{token} {after}")
    return Term(language.stem(token), Kind.WORD, token)


def scope_negations(terms: list[Term]) -> list[Term]:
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
