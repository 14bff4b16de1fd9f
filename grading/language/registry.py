"""The languages that each version of the guards reads, and the reader that a model uses for an item."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from grading.common.errors import UserError
from grading.language.definition import Language
from grading.language.detection import language_of
from grading.language.languages import english, english_v1, french, german, spanish
from grading.language.languages.shared import OTHER
from grading.language.lexicon import Lexicon, own_or_shipped, shipped
from grading.language.meaning import MeaningReader
from grading.language.reader import Reader
from grading.language.vocabulary import concepts_for
from grading.values.references import Item
from grading.values.settings import LexiconEntry, Settings

SUPPORTED = {
    "en": english.ENGLISH,
    "de": german.GERMAN,
    "fr": french.FRENCH,
    "es": spanish.SPANISH,
}
NEWEST_VERSION = Settings().guards_version
_SAMPLE = 5000
"""An exam's language is told from this many characters."""


def _as_set(settings: Settings, item_id: str | None) -> Language:
    code = next((code for item, code in settings.item_languages if item == item_id), settings.language)
    return SUPPORTED.get(code or "en", OTHER)


LANGUAGE_BY_VERSION: dict[int, Callable[[Settings, str | None], Language]] = {
    1: lambda settings, item_id: english_v1.ENGLISH,
    2: _as_set,
}
"""How each version of the guards chooses an item's language. A released version keeps its entry."""


def language_for(settings: Settings, item_id: str | None = None) -> Language:
    if settings.guards_version not in LANGUAGE_BY_VERSION:
        raise UserError(
            f"This model needs version {settings.guards_version} of the guards, "
            "which this Second Marker does not have. Update Second Marker, or train a new model."
        )
    return LANGUAGE_BY_VERSION[settings.guards_version](settings, item_id)


def with_languages(settings: Settings, items: Sequence[Item]) -> Settings:
    """Fill in the exam's language if it was left open, and that of any question which is plainly in another."""
    if settings.guards_version == 1:
        return replace(settings, language="en")
    written = " ".join(item.question or _answers(item) for item in items)[:_SAMPLE]
    exam = settings.language or language_of(written, english.ENGLISH)
    asked = [item for item in items if item.question and exam in SUPPORTED]
    own = (
        (item.item_id, language_of(item.question, SUPPORTED[exam], answers=_answers(item))) for item in asked
    )
    return replace(settings, language=exam, item_languages=tuple(pair for pair in own if pair[1] != exam))


def lexicon_for(settings: Settings, item_id: str | None = None) -> Lexicon:
    """The lexicon that a model with these settings reads by, which carries the language."""
    entries = own_or_shipped(settings.lexicon)
    return _lexicon(tuple(entries), language_for(settings, item_id))


def reader_for(settings: Settings, item: Item) -> Reader:
    return (
        Reader(item, lexicon_for(settings))
        if settings.guards_version == 1
        else meaning_reader(settings, item)
    )


def meaning_reader(settings: Settings, item: Item) -> MeaningReader:
    return _shared_reader(item, lexicon_for(settings, item.item_id), concepts_for(settings, item))


_shared_reader = lru_cache(maxsize=3)(MeaningReader)
"""A scorer and the guards read the same texts for the item in hand, with its scheme's reader made in between."""


@lru_cache(maxsize=8)
def _lexicon(entries: tuple[LexiconEntry, ...], language: Language) -> Lexicon:
    if language is english_v1.ENGLISH:
        return Lexicon(entries, language)
    # The shipped entries are English: "im" is no injection in German, nor "mi" an infarct in Spanish.
    foreign = frozenset() if language is english.ENGLISH else frozenset(shipped())
    own = [entry for entry in entries if entry not in foreign]

    def folded(text: str) -> str:
        return language.fold(language.normalise(text))

    return Lexicon(
        (LexiconEntry(folded(term), folded(variant), item) for term, variant, item in own), language
    )


def _answers(item: Item) -> str:
    return " ".join(reference.response for reference in item.references[:20])
