"""Reading what a text says, for version 2 of the guards: its quantities, formulae, vocabulary and words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from grading.language.definition import Kind, Language
from grading.language.drugs import drugs_by_name, is_medicine
from grading.language.languages.shared import spell_out_greek
from grading.language.lexicon import Lexicon
from grading.language.quantities.formulae import structure_of
from grading.language.quantities.numbers import (
    Quantity,
    split_at_quantities,
    with_digits,
    with_plain_exponents,
)
from grading.language.quantities.units import unit_named
from grading.language.reader import Reader
from grading.language.terms import Statement, Term, negations_in, read_token, scope_negations
from grading.values.references import Item
from grading.values.settings import Concept

FORMULA = "formula "
CONCEPT = "concept "
"""The keys of those two kinds of term start with these."""
_REMEMBERED = 4096
_LONG_WORD = 8
_WORD = re.compile(r"\w+")
_STROKE = re.compile(r"\b(\w+)/(\w+)")
_DOTTED = re.compile(r"\b(?:[^\W\d]\.){2,}[^\W\d]\b")
_SHORT_ROUTE = re.compile(r"(?<![\w/])(?:[A-Z]{2}|[a-z]/[a-z])(?![\w/])")
_LIST_NUMBER = re.compile(r"(?:^|[,;.]? )\(?(\d)[.)] ")


class MeaningReader(Reader):
    """It reads texts in the light of one item's marked answers, the lexicon and the exam's vocabulary."""

    def __init__(
        self, item: Item, lexicon: Lexicon, vocabulary: Sequence[Concept] = (), *, more_texts: int = 0
    ) -> None:
        """It remembers how it read the last few thousand texts, and `more_texts` besides."""
        language = lexicon.language
        names = (language.fold(language.normalise(name)) for concept in vocabulary for name in concept.names)
        super().__init__(item, lexicon, known={word for name in names for word in _WORD.findall(name)})
        self.quantities: dict[Term, Quantity] = {}
        """The quantity behind each term that has been read. A Roman numeral is a label, and has none."""
        self.concepts = {f"{CONCEPT}{number}": concept for number, concept in enumerate(vocabulary)}
        # Terms alone take a fifth of a statement's memory.
        self._whole_terms = lru_cache(_REMEMBERED + more_texts)(self._read_whole)

    def rewrite(self, text: str) -> str:
        if not self.language.code:
            return self._lexicon.canonical(text, self._item_id)
        # The numbers of a list say nothing only if they run 1, 2, 3 from its start.
        if _LIST_NUMBER.match(text) and "123456789".startswith("".join(_LIST_NUMBER.findall(text))):
            text = _LIST_NUMBER.sub(", ", text).removeprefix(", ")
        if "." in text:
            text = _DOTTED.sub(self._without_dots, text)
        if "/" in text or not text.islower():
            text = _SHORT_ROUTE.sub(self._as_route, text)
        return super().rewrite(spell_out_greek(with_plain_exponents(text)))

    def read(self, text: str) -> Statement:
        terms = self._whole_terms(text)
        return self._before_rival(terms) or Statement(terms)

    def rules_out_a_rival(self, text: str) -> bool:
        return self._before_rival(self._whole_terms(text)) is not None

    def quantities_in(self, text: str) -> list[Quantity]:
        """Unlike `quantities`, it keeps the unit that this text wrote each in."""
        return [token for token in _tokens(self.rewrite(text), self.language) if isinstance(token, Quantity)]

    def small_words(self, text: str) -> tuple[str, ...]:
        """Find the words that reading drops, though one is not another: "in" and "on"."""
        return tuple(filter(self.language.distinct_fillers.__contains__, _WORD.findall(text.casefold())))

    def how_alike(self, text: str, other: str) -> str:
        differing = set(self.read(text).terms) - set(self.read(other).terms)
        if synonym := min((term for term in differing if term.key in self.concepts), default=None):
            names, source = self.concepts[synonym.key]
            theirs = self.read(other).content.get(synonym.key)
            return f'By {source}, "{synonym.shown}" is "{theirs.shown if theirs else names[0]}". So read'
        if self.rules_out_a_rival(text):
            return "Apart from the answer that it rules out"
        if any(term.kind == Kind.NUMBER for term in differing):
            return "With its quantity written another way"
        return super().how_alike(text, other)

    def _without_dots(self, found: re.Match[str]) -> str:
        """Read "d.k.a" as "dka", if the lexicon or a marked answer has that abbreviation."""
        joined = found[0].replace(".", "")
        is_known = joined in self._known or joined in self._counts
        return joined if is_known and not self.language.is_word(joined) else found[0]

    def _as_route(self, found: re.Match[str]) -> str:
        """Read "SC" and "s/c" as "sc". Otherwise the first would be a formula, and the second two alternatives."""
        plain = found[0].replace("/", "").lower()
        route = self._lexicon.canonical(plain, self._item_id)
        return plain if route in self.language.kinds.get(Kind.ROUTE, ()) else found[0]

    def _read_whole(self, text: str) -> tuple[Term, ...]:
        rewritten = self.rewrite(text)
        if self.language.code and (structure := structure_of(rewritten)):
            return (Term(FORMULA + structure, Kind.SIGN, text),)
        terms = self._terms(rewritten)
        return tuple(scope_negations(list(self._with_concepts(terms)) if self.concepts else terms))

    def _terms(self, rewritten: str) -> list[Term]:
        tokens = list(_tokens(rewritten, self.language))
        words = ["", *(token if isinstance(token, str) else token.shown for token in tokens), ""]
        terms = []
        for before, token, after in zip(words, tokens, words[2:], strict=False):
            if isinstance(token, Quantity):
                terms.append(Term(token.key, Kind.NUMBER, token.shown))
                self.quantities[terms[-1]] = token
            elif term := read_token(token, before, after, self.language):
                terms.append(term)
        return terms

    @cached_property
    def _names(self) -> dict[tuple[str, ...], str]:
        """The concept that each name stands for. A name that two concepts share stands for neither."""
        found = defaultdict(set)
        for key, concept in self.concepts.items():
            for name in concept.names:
                found[_spelling(self._terms(self.rewrite(self.language.normalise(name))))].add(key)
        return {name: keys.pop() for name, keys in found.items() if name and len(keys) == 1}

    @cached_property
    def _longest_name(self) -> int:
        return 2 * max(map(len, self._names), default=0)

    def _with_concepts(self, terms: list[Term]) -> Iterator[Term]:
        """Each name becomes one term, the longest first, so that no part of it passes for another concept."""
        start = 0
        while start < len(terms):
            ends = (
                range(min(len(terms), start + self._longest_name), start, -1)
                if _is_content(terms[start])
                else ()
            )
            runs = (terms[start:end] for end in ends if _is_content(terms[end - 1]))
            if run := next((run for run in runs if _spelling(run) in self._names), None):
                yield Term(self._names[_spelling(run)], Kind.WORD, " ".join(term.shown for term in run))
            else:
                yield terms[start]
            start += len(run) if run else 1

    def _before_rival(self, terms: tuple[Term, ...]) -> Statement | None:
        """Find the "GBS" of "GBS, not MG". "GBS, not likely" has none, since "likely" is no rival answer."""
        denials = negations_in(terms)
        if len(denials) != 1 or terms[denials[0]].shown not in self.language.contrast:
            return None
        end = denials[0]
        while end and terms[end - 1].kind == Kind.BREAK:
            end -= 1
        answer, rival = Statement(terms[:end]), Statement(terms[denials[0] + 1 :])
        is_set_apart = answer.keys and end < denials[0] and not rival.keys <= answer.keys
        return answer if is_set_apart and self._is_rival(rival, answer) else None

    def _is_rival(self, rival: Statement, answer: Statement) -> bool:
        """A rival is a marked answer with another score than the answer's, or the name of a drug or a concept."""
        if rival.keys in self._marked:
            return self._marked[rival.keys] != self._marked.get(answer.keys, {self._item.full_credit})
        if any(not keys.isdisjoint(rival.keys) for keys, scores in self._marked.items() if max(scores) > 0):
            return False
        (key, term), *more = rival.content.items()
        return not more and (key.startswith(CONCEPT) or self._is_surely_a_drug(term.shown))

    @cached_property
    def _marked(self) -> dict[frozenset[str], set[float]]:
        scores = defaultdict(set)
        for reference in self._item.references:
            scores[Statement(self._whole_terms(reference.text)).keys].add(reference.score)
        return scores

    def _is_surely_a_drug(self, word: str) -> bool:
        """The dictionary has both "warfarin" and "water", and so has the list of drugs."""
        return is_medicine(word) if self.language.is_word(word) else word in drugs_by_name()

    def _corrected(self, word: str) -> str:
        """Dictionaries list both "adrenalin" and "adrenaline", which are one substance."""
        is_short_form = word.endswith("in") and len(word) >= _LONG_WORD and word not in self._known
        return super()._corrected(f"{word}e" if is_short_form and f"{word}e" in self._known else word)

    def _intended(self, typed: str) -> str:
        """The name of another drug is never a slip: "hydroxyzine" is not mended to "hydralazine"."""
        word = super()._intended(typed)
        is_drug = word != typed and typed in drugs_by_name()
        return typed if is_drug and not self._is_same_drug(typed, word) else word

    def _is_same_drug(self, typed: str, word: str) -> bool:
        ours, theirs = (
            {self._lexicon.canonical(drug, self._item_id) for drug in [name, *drugs_by_name().get(name, ())]}
            for name in (typed, word)
        )
        return not ours.isdisjoint(theirs)


def _tokens(text: str, language: Language) -> Iterator[str | Quantity]:
    for piece in split_at_quantities(with_digits(text, language), language) if language.code else [text]:
        if isinstance(piece, Quantity):
            yield piece
            continue
        if language.code and "/" in piece:
            piece = _STROKE.sub(_joined_if_units, piece)
        piece = language.apply_rewrites(piece)
        # A hyphen that joins a word to the number after it, as in "type-2", is no minus sign.
        found = language.token.findall(piece if text.endswith(piece) else piece.removesuffix("-"))
        yield from map(language.same.get, found, found)


def _joined_if_units(found: re.Match[str]) -> str:
    """The stroke in "mmol/l" offers no alternatives."""
    return "_".join(found.groups()) if all(map(unit_named, found.groups())) else found[0]


def _is_content(term: Term) -> bool:
    return term.kind not in (Kind.LINK, Kind.BREAK)


def _spelling(terms: Sequence[Term]) -> tuple[str, ...]:
    return tuple(term.key for term in terms if _is_content(term))
