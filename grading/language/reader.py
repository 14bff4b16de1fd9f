"""Reading texts in the light of one item's references: misspellings mended, and the lexicon applied."""

import re
from collections import Counter, defaultdict
from collections.abc import Set

from grading.language.definition import Kind
from grading.language.lexicon import Lexicon
from grading.language.slips import abbreviations_in
from grading.language.spelling import Spellings, is_slip
from grading.language.terms import Statement, Term, parse, with_arabic_numerals
from grading.values.references import Item

_WORD = re.compile(r"\b[^\W\d_]+\b")
_TWO_WORDS = re.compile(r"\b([^\W\d_]{2,})[ -](?=([^\W\d_]{2,})\b)")


class Reader:
    def __init__(
        self, item: Item, lexicon: Lexicon, *, trust_marks: bool = True, known: Set[str] = frozenset()
    ) -> None:
        """With `trust_marks`, a spelling that people marked differently is taken to be another term."""
        self._item_id = item.item_id
        self._lexicon = lexicon
        self.language = language = lexicon.language
        self._known = lexicon.words(item.item_id) | known
        self._counts: Counter[str] = Counter()
        self._scores: dict[str, set[float]] = defaultdict(set)
        self._apart: dict[str, str] = {}
        """How the references write what someone may run together: "beta blocker" for "betablocker"."""
        for reference in item.references:
            text = language.fold(reference.text)
            for word in _WORD.findall(text):
                self._counts[word] += max(1, reference.examinees) + len(reference.key_scores)
                if trust_marks:
                    self._scores[word].add(reference.score)
            self._apart |= {first + second: f"{first} {second}" for first, second in _TWO_WORDS.findall(text)}
            self._apart |= {f"{name}s": f"{name}'s" for name in re.findall(r"(\w+)'s\b", text)}
        abbreviations = abbreviations_in((reference.response for reference in item.references), language)
        self._targets = Spellings(
            {*self._counts, *self._known} - {w for w in abbreviations if not language.is_word(w)}, language
        )
        self._mended: dict[str, str] = {}

    def respell(self, text: str) -> str:
        """A normalised text with its misspellings of the item's words, and of the lexicon's, mended."""
        joined = _TWO_WORDS.sub(self._join, self.language.fold(text))
        return _WORD.sub(lambda found: self._mend(found[0]), joined)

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

        def source(term: Term) -> Term:
            if term.kind != Kind.WORD or term.shown in typed:
                return term
            runs = (" ".join(typed[at : at + size]) for size in (1, 2, 3) for at in range(len(typed)))
            found = (run for run in runs if term.key in self.read(run).keys)
            return term._replace(shown=next(found, term.shown))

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
            is_right = word in self._known or self.language.is_word(word)
            self._mended[word] = word if is_right else self._apart.get(word) or self._intended(word)
        return self._mended[word]

    def _intended(self, typed: str) -> str:
        """The word closest to a misspelling. One that lies between two different meanings is left alone."""
        slips = [
            (distance, word)
            for word, distance in self._targets.near(typed)
            if self._may_stand_for(typed, word)
        ]
        closest = [word for distance, word in slips if distance == min(slips)[0]]
        meanings = {self._meaning(word) for word in closest}
        return self._mend(max(closest, key=self._standing)) if len(meanings) == 1 else typed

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
