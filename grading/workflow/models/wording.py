"""An exam's language and vocabularies, and the settings that its answers are read with."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from http.client import HTTPException
from urllib.request import urlopen

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import Cache
from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.files.vocabulary import read_obo
from grading.language.lexicon import own_or_shipped
from grading.language.registry import with_languages
from grading.language.vocabulary import with_vocabulary
from grading.language.vocabulary_of_drugs import drug_concepts
from grading.store import exams, history, wording
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam
from grading.store.history import Action
from grading.store.wording import VocabularyRecord
from grading.values.references import Item, Reference
from grading.values.settings import Concept, Settings
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.exams import versions
from grading.workflow.models import batch

LANGUAGES = {
    "en": "English",
    "de": "German",
    "fr": "French",
    "es": "Spanish",
    batch.OTHER_LANGUAGE: "Another language",
}
DISEASES = "Human Disease Ontology"
DISEASES_ADDRESS = "https://purl.obolibrary.org/obo/doid.obo"

_PATIENCE_SECONDS = 30
_LARGEST_DOWNLOAD = 100_000_000
_ANSWERS_AN_ITEM = 20
_DETECTED = Cache(16)

language_warning = open_to_all(batch.language_warning)


def reading_settings(db: Connection, exam_id: int, answers: Iterable[tuple[str, str]] = ()) -> Settings:
    """The exam's languages and lexicon, and the concepts that bear on `answers`: pairs of item id and text."""
    own = exams.lexicon(db, exam_id)
    settings = _languages(db, exam_id, wording.language(db, exam_id))
    settings = replace(settings, lexicon=own_or_shipped(own))
    answers = list(answers)
    return with_vocabulary(settings, wording.vocabulary(db, exam_id), answers) if answers else settings


@needs(Role.ADMINISTRATOR)
def languages(exam: Exam) -> Settings:
    """Settings with only the languages filled in: the exam's, and those of items that are in another."""
    with reading() as db:
        return _languages(db, exam.id, wording.language(db, exam.id))


@needs(Role.ADMINISTRATOR)
def chosen_and_detected_language(exam: Exam) -> tuple[str, str]:
    """The chosen one is "" until someone chooses."""
    with reading() as db:
        return wording.language(db, exam.id), _languages(db, exam.id, "").language


@needs(Role.ADMINISTRATOR)
def set_language(exam: Exam, code: str, *, seen: int | None = None) -> None:
    """With "", the language is detected again."""
    code, who = batch.language_code(code), people.marker_name()
    with writing() as db:
        exams.check_is_here(db, exam)
        versions.refuse_if_changed(db, exam.id, seen, [Action.LANGUAGE])
        wording.set_language(db, exam.id, code)
        detail = LANGUAGES.get(code, code) or "Detect it"
        history.add(db, exam.id, who, Action.LANGUAGE, detail=detail)


@needs(Role.ADMINISTRATOR)
def vocabularies(exam: Exam) -> tuple[VocabularyRecord, ...]:
    with reading() as db:
        return wording.vocabularies(db, exam.id)


@needs(Role.ADMINISTRATOR)
def vocabulary_table(exam: Exam, record: VocabularyRecord) -> pd.DataFrame:
    """A row for each synonym, in the form that can be uploaded again."""
    with reading() as db:
        concepts = wording.names_in(db, exam.id, record.id)
    rows = [(term, synonym) for term, *synonyms in concepts for synonym in synonyms or [""]]
    return pd.DataFrame(rows, columns=["term", "synonym"])


@needs(Role.ADMINISTRATOR)
def add_vocabulary(exam: Exam, concepts: Sequence[Concept]) -> None:
    title, who = concepts[0].source, people.marker_name()
    with writing() as db:
        exams.check_is_here(db, exam)
        if any(record.title == title for record in wording.vocabularies(db, exam.id)):
            raise UserError(
                f"This exam already has a vocabulary named {quote(title)}. Remove that one first, or rename the file."
            )
        wording.add_vocabulary(db, exam.id, concepts)
        history.add(db, exam.id, who, Action.VOCABULARY, detail=f"Added {title}")


@needs(Role.ADMINISTRATOR)
def add_drugs(exam: Exam) -> None:
    add_vocabulary(exam, drug_concepts())


@needs(Role.ADMINISTRATOR)
def download_diseases(exam: Exam) -> None:
    """Fetch the Human Disease Ontology from its makers. The request carries nothing of the exam."""
    try:
        with urlopen(DISEASES_ADDRESS, timeout=_PATIENCE_SECONDS) as reply:
            declared = int(reply.headers.get("Content-Length", 0))
            data = reply.read(_LARGEST_DOWNLOAD)
        if not declared <= len(data) < _LARGEST_DOWNLOAD:
            raise OSError("the file is cut short")
        concepts = read_obo(DISEASES, data)
    except (OSError, HTTPException, ValueError, UserError) as error:
        raise UserError(
            f"The {DISEASES} could not be downloaded from {DISEASES_ADDRESS}. Check the connection and try again, "
            "or save that address on another computer and upload the file here."
        ) from error
    add_vocabulary(exam, concepts)


@needs(Role.ADMINISTRATOR)
def remove_vocabulary(exam: Exam, record: VocabularyRecord) -> None:
    """Models that were trained with it keep the concepts that they took."""
    who = people.marker_name()
    with writing() as db:
        if record in wording.vocabularies(db, exam.id):
            wording.remove_vocabulary(db, record)
            history.add(db, exam.id, who, Action.VOCABULARY, detail=f"Removed {record.title}")


def _languages(db: Connection, exam_id: int, chosen: str) -> Settings:
    """Settings with only the languages filled in. With none chosen, the exam's is detected."""
    questions = exams.questions(db, exam_id)

    def detect() -> Settings:
        items = []
        for item_id, question in questions.items():
            texts = wording.first_answers(db, exam_id, item_id, _ANSWERS_AN_ITEM)
            items.append(Item(item_id, question, tuple(Reference(text, text, ()) for text in texts)))
        return with_languages(Settings(language=chosen), items)

    return _DETECTED.get((exam_id, chosen), detect, as_of=(questions, exams.revisions(db, exam_id)))
