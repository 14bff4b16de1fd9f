"""Reading every answer that a sitting gave to one item, once."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from grading.language.meaning import MeaningReader
from grading.language.registry import lexicon_for
from grading.language.vocabulary import concepts_for
from grading.scheme.rows import Wording
from grading.scheme.scoring import as_item
from grading.scheme.wordings import arranged, trimmed
from grading.values.references import Item, Reference
from grading.values.settings import Settings


class Answer(NamedTuple):
    answer_id: int
    response: str
    examinees: int


class CohortReader(MeaningReader):
    """It mends a slip towards the scheme's words, or failing that towards a word that other examinees wrote.

    So "salbutamool" reads as "salbutamol" though the scheme has neither, and what matches the examiners' own
    wordings never depends on who else sat the exam.
    """

    def __init__(
        self, item_id: str, wordings: Sequence[Wording], answers: Sequence[Answer], settings: Settings
    ) -> None:
        item, lexicon = as_item(item_id, wordings, settings), lexicon_for(settings, item_id)
        super().__init__(item, lexicon, concepts_for(settings, item), more_texts=len(answers))
        self.answers = answers
        self.texts = {answer.answer_id: self.language.normalise(answer.response) for answer in answers}
        # That reader needs only how often each spelling occurs, so all have the same score.
        written = tuple(
            Reference(self.texts[a.answer_id], a.response, ((0.0, a.examinees),)) for a in answers
        )
        self._among_cohort = MeaningReader(Item(item_id, references=written), lexicon)

    @cached_property
    def meanings(self) -> dict[int, int]:
        """For each answer, the id of the first that differs from it only in spelling and small words."""
        first: dict[object, int] = {}
        return {
            answer_id: first.setdefault(self._meaning_of(text), answer_id)
            for answer_id, text in self.texts.items()
        }

    def _meaning_of(self, text: str) -> object:
        read = self.read(text)
        if not read.keys or self.rules_out_a_rival(text):
            return text
        return tuple(term.key for term in arranged(trimmed(read.terms), self)), self.small_words(text)

    def _intended(self, typed: str) -> str:
        word = super()._intended(typed)
        if word != typed or typed in self._counts:
            return word
        other = self._among_cohort._intended(typed)
        leads_to_scheme = other in self._counts or other in self._known or super()._intended(other) != other
        return typed if leads_to_scheme else other
