"""Reading texts in the light of one item's references: misspellings mended, and the lexicon applied."""

import re
from collections import Counter, defaultdict
from collections.abc import Set
from functools import cached_property
from operator import add

from grading.language.definition import Kind
from grading.language.lexicon import Lexicon
from grading.language.slips import abbreviations_in
from grading.language.spelling import Spellings, is_slip
from grading.language.terms import Statement, Term, parse, with_arabic_numerals
from grading.values.references import Item

_WORD = re.compile(r"\b([^\W\d_]+)\b")
_POSSESSIVE = re.compile(r"\b(\w+)'s\b")
_TWO_WORDS = re.compile(r"\b([^\W\d_]{2,})[ -](?=([^\W\d_]{2,})\b)")


class Reader:
    def __init__(
        self, item: Item, lexicon: Lexicon, *, trust_marks: bool = True, known: Set[str] = frozenset()
    ) -> None:
        """With `trust_marks`, a spelling that people marked differently is taken to be another term."""
        self._item, self._item_id = item, item.item_id
        self._lexicon = lexicon
        self.language = language = lexicon.language
        self._known = lexicon.words(item.item_id) | known
        self._counts: Counter[str] = Counter()
        self._scores: dict[str, set[float]] = defaultdict(set)
        self._apart: dict[str, str] = {}
        """How the references write what someone may run together: "beta blocker" for "betablocker"."""
        for reference in item.references:
            text = language.fold(reference.text)
            count, score = max(1, reference.examinees) + len(reference.key_scores), reference.score
            for word in _WORD.findall(text):
                self._counts[word] += count
                if trust_marks:
                    self._scores[word].add(score)
            self._apart |= {first + second: f"{first} {second}" for first, second in _TWO_WORDS.findall(text)}
            if "'s" in text:
                self._apart |= {f"{name}s": f"{name}'s" for name in _POSSESSIVE.findall(text)}
        self._mended: dict[str, str] = {}

    @cached_property
    def _targets(self) -> Spellings:
        """The words that a misspelling may be mended to."""
        responses = (reference.response for reference in self._item.references)
        barred = {
            word for word in abbreviations_in(responses, self.language) if not self.language.is_word(word)
        }
        return Spellings({*self._counts, *self._known} - barred, self.language)

    def respell(self, text: str) -> str:
        """A normalised text with its misspellings of the item's words, and of the lexicon's, mended."""
        text = self.language.fold(text)
        pieces = _WORD.split(text)  # Every second piece is a word.
        if not self._counts.keys().isdisjoint(map(add, pieces[1::2], pieces[3::2])):
            pieces = _WORD.split(_TWO_WORDS.sub(self._join, text))
        pieces[1::2] = [self._mended.get(word) or self._mend(word) for word in pieces[1::2]]
        return "".join(pieces)

    def rewrite(self, text: str) -> str:
        return self._lexicon.canonical(with_arabic_numerals(self.respell(text), self.language), self._item_id)

    def read(self, text: str) -> Statement:
        return parse(self.rewrite(text), self.language)

    def how_alike(self, text: str, other: str) -> str:
        """Open a sentence that says why two texts read the same."""
        return "Apart from spelling and small words"

    def as_typed(self, read: Statement, text: str) -> Statement:
        """What was read in `text`, with each word shown as written, so that a reason quotes "pth", not "hormone"."""
        typed = _WORD.findall(text)
        written = set(typed)
        runs = (" ".join(typed[at : at + size]) for size in (1, 2, 3) for at in range(len(typed)))
        first_runs: dict[str, str] = {}

        def source(term: Term) -> Term:
            if term.kind != Kind.WORD or term.shown in written:
                return term
            while term.key not in first_runs and (run := next(runs, None)):
                first_runs.update({key: run for key in self.read(run).keys if key not in first_runs})
            return term._replace(shown=first_runs.get(term.key, term.shown))

        return Statement(tuple(map(source, read.terms)))

    def _join(self, found: re.Match[str]) -> str:
        """Close up "hyper kalaemia" where the item's references write it as one word."""
        whole = found[1] + found[2]
        return (
            found[1]
            if whole in self._counts and (self.language.is_word(whole) or whole not in self._apart)
            else found[0]
        )

    def _mend(self, word: str) -> str:
        if word not in self._mended:
            self._mended[word] = self._corrected(word)
        return self._mended[word]

    def _corrected(self, word: str) -> str:
        is_right = word in self._known or self.language.is_word(word)
        return word if is_right else self._apart.get(word) or self._intended(word)

    def _intended(self, typed: str) -> str:
        """The word closest to a misspelling. One that lies between two different meanings is left alone."""
        for edits in (1, 2):
            if closest := [w for w in self._targets.near(typed, edits) if self._may_stand_for(typed, w)]:
                is_clear = len(closest) == 1 or len(set(map(self._meaning, closest))) == 1
                return self._mend(max(closest, key=self._standing)) if is_clear else typed
        return typed

    def _meaning(self, word: str) -> frozenset[str]:
        return parse(self._lexicon.canonical(self._mend(word), self._item_id), self.language).keys

    def _may_stand_for(self, typed: str, word: str) -> bool:
        if self._standing(word) <= self._standing(typed) or not is_slip(typed, word, self.language):
            return False
        return (
            typed not in self._scores or word not in self._scores or self._scores[typed] <= self._scores[word]
        )

    def _standing(self, word: str) -> tuple[bool, int, str]:
        """Mending goes only towards better attested spellings, so it cannot go round in a circle."""
        return word in self._known or self.language.is_word(word), self._counts[word], word
