"""A response set beside an item's marked answers, which is all that a guard is shown."""

from dataclasses import dataclass

from grading.guards.v1.answers import Answers, Sides
from grading.language.reader import Reader
from grading.language.registry import lexicon_for
from grading.language.terms import Statement, Term
from grading.values.references import Item
from grading.values.settings import Settings


@dataclass
class Case:
    """If "gout" is credited and the response is "acute gout", it covers "gout" and its one extra is "acute"."""

    response: Statement
    question: Statement
    credited: Answers
    refused: Answers
    covered: list[Statement]
    """The credited answers whose every term the response has, the fullest first."""
    covered_keys: frozenset[str]
    extras: list[Term]
    reader: Reader


class CaseReader:
    def __init__(self, item: Item, settings: Settings) -> None:
        lexicon = lexicon_for(settings)
        self._reader = Reader(item, lexicon)
        read = [(r, self._reader.read(r.text)) for r in item.references if r.is_settled]
        self._question = self._reader.read(lexicon.language.normalise(item.question))
        self._sides = Sides(read, lexicon.language)

    def __call__(self, text: str, score: float) -> Case | None:
        """There is no case against a score of 0, or against a text that reads just as a credited answer does."""
        if not score > 0:
            return None
        credited, refused = self._sides(score)
        response = self._reader.read(text)
        if text in credited.texts or (response in credited.typed and response not in refused.typed):
            return None
        response = self._reader.as_typed(response, text)
        covered = credited.within(response)
        keys = frozenset().union(*(answer.keys for answer in covered))
        extras = [term for key, term in response.content.items() if key not in keys]
        return Case(response, self._question, credited, refused, covered, keys, extras, self._reader)
