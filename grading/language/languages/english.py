"""English."""

import re
from dataclasses import replace

from grading.language.definition import Kind, words
from grading.language.languages import english_v1
from grading.language.languages.shared import BASE, COMPARISONS, patterns, with_signs

_ARTICLES = words("a an the this that these those my our your his her its their")
_PREPOSITIONS = words("in on at by for with")


def _stem(word: str) -> str:
    """As in version 1, and also "stop" for "stopped" and "stopping"."""
    stem, doubled = english_v1.ENGLISH.stem(word), re.fullmatch(r"(\w{2,}([bdgmnprt]))\2(?:ed|ing)", word)
    return doubled[1] if stem == word and doubled and english_v1.ENGLISH.is_word(doubled[1]) else stem


ENGLISH = replace(
    BASE,
    code="en",
    name="English",
    dictionary=english_v1.ENGLISH.dictionary,
    stem=_stem,
    rewrites=patterns(
        {
            r"\b(it|he|she|that|there)'s\b": r"\1",
            r"(?<=\w\w)'s\b": " ’s",
            r"n't\b|(?<=\bcan)not\b": " not",
            r"'(re|ve|m|ll)\b": "",
            r"(?<=\w)'(?=\w)": "",
            r" \+ ": " & ",
        }
    ),
    token=re.compile(f"’s|{BASE.token.pattern}"),
    same=english_v1.ENGLISH.same,
    kinds=with_signs(
        {
            Kind.NEGATION: "no not never neither nor non none nothing without",
            Kind.HEDGE: "may might could maybe perhaps possibly either",
            Kind.BREAK: "and or plus vs versus",
            Kind.LINK: "then before prior followed after following to into from than of ’s",
        }
    )
    # These classes only make the guards stricter, and their reasons plainer.
    | {
        kind: english_v1.ENGLISH.kinds[kind]
        for kind in (Kind.FREQUENCY, Kind.ROUTE, Kind.SIDE, Kind.DIRECTION)
    },
    articles=_ARTICLES,
    distinct_fillers=_PREPOSITIONS | words("he him his she her"),
    fillers=_ARTICLES
    | _PREPOSITIONS
    | words(
        """i me we us you he him she it they them itself ourselves themselves there which who whom
        be am is are was were been being have has had having do does did will would
        as so because since"""
    ),
    # Verbs that only say "do it", as in "give aspirin". Any other verb counts.
    optional=frozenset(
        form
        for verb in words("administer prescribe start commence perform")
        for form in (verb, f"{verb.rstrip('e')}ed", f"{verb.rstrip('e')}ing")
    )
    | words("give given giving begin"),
    number_word=english_v1.ENGLISH.number_word,
    ordinals=english_v1.ENGLISH.ordinals,
    not_units=english_v1.ENGLISH.not_units,
    labels=english_v1.ENGLISH.labels,
    label_phrases=english_v1.ENGLISH.label_phrases,
    labelled=english_v1.ENGLISH.labelled,
    passives=english_v1.ENGLISH.passives,
    negating_prefixes=english_v1.ENGLISH.negating_prefixes,
    opposites=english_v1.ENGLISH.opposites,
    alternatives=words("or / vs versus"),
    backward_links=words("after following from of ←"),
    place_links=words("to into from than of ’s"),
    contrast=words("not"),
    asks_for_order=re.compile(r"\b(order|sequence|rank|arrange|first|then|steps?|from\b.+\bto)\b"),
    number_phrases=patterns(
        {
            r"\bhalf an? dozen\b": "6",
            r"\b(an? |one )dozen\b": "12",
            r"\b(an? |one[ -])half\b|^half$": "1/2",
            r"\b(an? |one[ -])quarter\b": "1/4",
            r"\bthree[ -]quarters\b": "3/4",
            r"\bone[ -]third\b|^a third$": "1/3",
            r"\btwo[ -]thirds\b": "2/3",
            r"\ba (?=hundred|thousand|million)": "one ",
            r"\bbetween (\d[\d.,]*(?: \w+)?) and (?=\d)": r"\1 to ",
            r"\bper ?cent\b": "%",
            r"^minus (?=\w)": "-",
        }
    ),
    out_of=("in", "out of"),
    range_words=("to",),
    comparisons=COMPARISONS
    | dict.fromkeys(["less than", "below", "under"], "<")
    | dict.fromkeys(["more than", "greater than", "above", "over"], ">")
    | {"at most": "≤", "at least": "≥"},
    per=words("/ per"),
)
