"""An exam's language and vocabularies, and the settings that its answers are read with."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection

from grading.common.cache import Cache
from grading.language.lexicon import shipped
from grading.language.registry import with_languages
from grading.language.vocabulary import with_vocabulary
from grading.store import exams, wording
from grading.values.references import Item, Reference
from grading.values.settings import Settings

_ANSWERS_AN_ITEM = 20
_LANGUAGES = Cache(16)


def reading_settings(db: Connection, exam_id: int, answers: Iterable[tuple[str, str]] = ()) -> Settings:
    """The exam's languages and lexicon, and the concepts that bear on `answers`: pairs of item id and text."""
    own = exams.lexicon(db, exam_id)
    settings = _languages(db, exam_id, wording.language(db, exam_id))
    settings = replace(settings, lexicon=shipped() if own is None else own)
    return with_vocabulary(settings, wording.vocabulary(db, exam_id), answers)


def _languages(db: Connection, exam_id: int, chosen: str) -> Settings:
    """Settings with only the languages filled in. With none chosen, the exam's is detected."""
    questions = exams.questions(db, exam_id)

    def detect() -> Settings:
        items = []
        for item_id, question in questions.items():
            texts = wording.first_answers(db, exam_id, item_id, _ANSWERS_AN_ITEM)
            items.append(Item(item_id, question, tuple(Reference(text, text, ()) for text in texts)))
        return with_languages(Settings(language=chosen), items)

    return _LANGUAGES.get((exam_id, chosen), detect, as_of=(questions, exams.revisions(db, exam_id)))
