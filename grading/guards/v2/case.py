"""A response set beside an item's marked answers, which is all that a guard is shown."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, wraps

from grading.guards.protocol import Guard
from grading.guards.v1.answers import Sides
from grading.guards.v1.case import Case as FirstCase
from grading.guards.v2.left_out import LeftOutMarks
from grading.language.definition import Kind
from grading.language.meaning import MeaningReader
from grading.language.registry import meaning_reader
from grading.language.terms import Statement
from grading.values.references import Item, Reference
from grading.values.settings import Settings

_FEWEST_WORDY = 10
_NEARLY_ALL = 0.9


@dataclass
class Case(FirstCase):
    reader: MeaningReader
    text: str
    score: float
    """The score that the model suggests."""
    twins: list[Reference]
    """The marked answers with that score which read just as the response does."""
    marked: "MarkedItem"


class MarkedItem:
    """One item's settled references, as the guards read them. Calling it makes the case for a response."""

    def __init__(self, item: Item, settings: Settings) -> None:
        self.item, self.full_credit, self.has_few_marks = item, item.full_credit, item.has_few_marks
        self.reader = meaning_reader(settings, item)
        self.read = [(r, self.reader.read(r.text)) for r in item.references if r.is_settled]
        self._question = self.reader.read(self.reader.language.normalise(item.question))
        self.sides = Sides(self.read, self.reader.language)
        self._credits_wordy: dict[float, bool] = {}
        self._by_outline = defaultdict(list)
        for reference, statement in self.read:
            self._by_outline[statement.outline].append(reference)

    @cached_property
    def left_out(self) -> LeftOutMarks:
        return LeftOutMarks(self.read)

    @cached_property
    def asking_words(self) -> frozenset[str]:
        """The words that an answer may repeat from a question of one clause, such as "reverses warfarin".

        A vignette or a choice names wrong answers as well as the right one, so it gives none.
        """
        clauses = self._question.split(lambda term: term.kind in (Kind.BREAK, Kind.HEDGE))
        words = (key for key, term in self._question.content.items() if term.kind == Kind.WORD)
        return frozenset(words if len(clauses) == 1 else ())

    def differing_in_numbers(self, response: Statement) -> list[tuple[Reference, Statement]]:
        """The marked answers that have just the response's terms, but for its numbers."""
        return self._by_words.get(_without_numbers(response), [])

    @cached_property
    def _by_words(self) -> dict[frozenset[str], list[tuple[Reference, Statement]]]:
        found = defaultdict(list)
        for reference, statement in self.read:
            found[_without_numbers(statement)].append((reference, statement))
        return found

    def credits_wordy_answers(self, score: float) -> bool:
        """Whether enough marked answers hold a credited one and say more, and nearly all of those were credited."""
        if score not in self._credits_wordy:
            credited, _ = self.sides(score)
            wordy = [
                r for r, said in self.read if any(each.keys < said.keys for each in credited.within(said))
            ]
            share = sum(reference.score >= score for reference in wordy) / max(len(wordy), 1)
            self._credits_wordy[score] = len(wordy) >= _FEWEST_WORDY and share >= _NEARLY_ALL
        return self._credits_wordy[score]

    def __call__(self, text: str, score: float) -> Case | None:
        response = self.reader.read(text)
        alike = self._by_outline.get(response.outline, []) if response.keys else []
        twins = alike if all(reference.score == score for reference in alike) else []
        if any(twin.text == text for twin in alike if twin.score == score):
            return None
        credited, refused = self.sides(score or self.full_credit)
        covered = credited.within(response)
        keys = frozenset().union(*(answer.keys for answer in covered))
        extras = [term for key, term in response.content.items() if key not in keys]
        facts = (response, self._question, credited, refused, covered, keys, extras, self.reader)
        return Case(*facts, text, score, twins, self)


def _without_numbers(statement: Statement) -> frozenset[str]:
    return frozenset(key for key, term in statement.content.items() if term.kind != Kind.NUMBER)


def for_new_credit(check: Guard[Case]) -> Guard[Case]:
    """Ask a guard only about credit for a response that reads as no marked answer does."""
    return wraps(check)(lambda case: check(case) if case.score > 0 and not case.twins else None)
