"""What models learn from besides marks: teaching material and the lexicon."""

import hashlib
import re
from collections.abc import Sequence

from sqlalchemy import Connection

from grading.common import paths
from grading.common.whole_files import write_whole
from grading.files.corpus import Document, read_corpus
from grading.language import lexicon as lexicons
from grading.store import exams, history
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam
from grading.store.history import Action
from grading.training.adaptation.record import check_enough
from grading.values.settings import LexiconEntry
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs, needs_anywhere
from grading.workflow.exams import versions


@needs_anywhere(Role.ADMINISTRATOR)
def demo_documents() -> list[Document]:
    return read_corpus([paths.SAMPLE_DATA / "teaching.md"])


@needs_anywhere(Role.ADMINISTRATOR)
def keep_documents(documents: Sequence[Document]) -> tuple[str, ...]:
    """Save the documents as text files that a worker can read. The same text gets the same path."""
    check_enough(documents)
    kept = []
    for document in documents:
        content = document.text.encode()
        name = paths.avoid_device(re.sub(r"[^\w -]", "_", document.name.rpartition(".")[0])[:60])
        file = paths.folder(f"teaching/{hashlib.sha256(content).hexdigest()[:20]}") / f"{name}.txt"
        if not file.exists() or file.read_bytes() != content:
            write_whole(file, content)
        kept.append(str(file))
    return tuple(kept)


@needs(Role.ADMINISTRATOR)
def lexicon(exam_id: int) -> tuple[LexiconEntry, ...]:
    with reading() as db:
        return _lexicon(db, exam_id)


def _lexicon(db: Connection, exam_id: int) -> tuple[LexiconEntry, ...]:
    own = exams.lexicon(db, exam_id)
    return lexicons.own_or_shipped(own)


@needs(Role.ADMINISTRATOR)
def save_lexicon(
    exam: Exam, entries: Sequence[LexiconEntry] | None, *, seen: tuple[LexiconEntry, ...] | None = None
) -> None:
    """With None, the exam goes back to the lexicon that ships with Second Marker. `seen` is the one on screen."""
    if entries is not None:
        lexicons.check_entries(entries)
    who = people.marker_name()
    with writing() as db:
        before = _lexicon(db, exam.id)
        if seen not in (None, before):
            raise versions.refusal("someone else changed the lexicon")
        exams.replace_lexicon(db, exam.id, entries)
        old, new = set(before), set(_lexicon(db, exam.id))
        if old != new:
            detail = f"{len(new - old):,} added, {len(old - new):,} removed"
            history.add(db, exam.id, who, Action.LEXICON, detail=detail)
