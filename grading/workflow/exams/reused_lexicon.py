"""Giving a new exam the lexicon, language and vocabularies by which its reused items were read."""

from collections.abc import Mapping

from sqlalchemy import Connection

from grading.language import lexicon as lexicons
from grading.store import exams, history, wording
from grading.store.history import Action
from grading.values.settings import Concept, LexiconEntry

NewNames = Mapping[str, str]
"""The new exam's name for each item of an earlier one."""


def copy(db: Connection, sources: Mapping[int, NewNames], exam_id: int) -> None:
    """`sources` are by exam id. A language is copied only if the exams that have one agree on it."""
    if any(exams.lexicon(db, source_id) is not None for source_id in sources):
        exams.replace_lexicon(db, exam_id, _merged(db, sources))
    if len(languages := {wording.language(db, source_id) for source_id in sources} - {""}) == 1:
        wording.set_language(db, exam_id, languages.pop())
    by_title = {each.title: each for source_id in sources for each in wording.vocabularies(db, source_id)}
    for title, each in by_title.items():
        concepts = [Concept(tuple(names), title) for names in wording.names_in(db, each.exam_id, each.id)]
        wording.add_vocabulary(db, exam_id, concepts)


def _merged(db: Connection, sources: Mapping[int, NewNames]) -> list[LexiconEntry]:
    """An entry that not all the exams share is kept for its own exam's items, so each is read as it was."""
    written = {source_id: written_by_staff(db, source_id) for source_id in sources}
    shared = {each for each in set.intersection(*map(set, written.values())) if not each.item_id}
    merged = [each for each in next(iter(written.values())) if each in shared]
    for source_id, entries in written.items():
        general = [each for each in entries if not each.item_id and each not in shared]
        for item_id, name in sources[source_id].items():
            own = [each for each in entries if each.item_id == item_id]
            overridden = {each.variant.casefold() for each in own}
            own += [e for e in general if overridden.isdisjoint([e.term.casefold(), e.variant.casefold()])]
            merged += [each._replace(item_id=name) for each in own]
    lexicons.check_entries(merged)
    return merged


def written_by_staff(db: Connection, exam_id: int) -> list[LexiconEntry]:
    """A synonym that a marker confirmed is an examinee's answer. Its mark carries over in its place."""
    own, lines = exams.lexicon(db, exam_id), history.lines(db, exam_id)
    lines = lines[(lines["action"] == Action.LEXICON) & lines["answer_id"].notna()]
    # The line has the term and the variant, of which an erasure may have taken one.
    named = {(row.item_id, text) for row in lines.itertuples() for text in (row.detail, row.response)}
    entries = lexicons.own_or_shipped(own)
    return [e for e in entries if named.isdisjoint([(e.item_id, e.term), (e.item_id, e.variant)])]
