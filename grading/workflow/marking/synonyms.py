"""A marker's word that an unfamiliar answer is the same as a credited one, which joins the exam's lexicon."""

import re
from dataclasses import dataclass, replace

import pandas as pd
from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.language.registry import lexicon_for
from grading.policy.thresholds import MATCHED
from grading.store import exams, history, marks
from grading.store.database.transactions import reading, writing
from grading.store.exams import Sitting
from grading.store.history import Action
from grading.values.settings import LexiconEntry
from grading.workflow.access.rights import Role, needs
from grading.workflow.marking import possible_scores
from grading.workflow.models import wording
from grading.workflow.results import scores

_MOST_WORDS = 4
_MOST_OFFERED = 3
_CONFIRMED = "Confirmed as a synonym"
_WITHDRAWN = "No longer a synonym"


@dataclass(frozen=True)
class SynonymOffer:
    response: str
    credited: tuple[str, ...] = ()
    """The answers that it may be the same as: the key's first, then the commonest."""
    confirmed: str = ""
    """The answer that a marker has said it is the same as."""


@needs(Role.MARKER)
def offer(sitting: Sitting, answer_id: int) -> SynonymOffer | None:
    """There is one for a short answer that a person gave full marks, after the machine found it unfamiliar."""
    with reading() as db:
        return _offer(db, sitting, answer_id)


@needs(Role.MARKER)
def confirm(sitting: Sitting, answer_id: int, credited: str, *, who: str) -> None:
    """The entry holds only for the answer's item. Confirming twice, as from two tabs, confirms once."""
    with writing() as db:
        found = _offer(db, sitting, answer_id)
        if found and found.confirmed == credited:
            return
        if not found or credited not in found.credited:
            raise UserError("That answer or its mark has changed, so no synonym was added. Look at it again.")
        item_id = _rows_of(db, sitting, answer_id)["item_id"].iloc[0]
        settings = wording.reading_settings(db, sitting.exam_id)
        entries = (LexiconEntry(credited, found.response, item_id), *(settings.lexicon or ()))
        lexicon_for(replace(settings, lexicon=entries), item_id)  # Refuses an entry that contradicts another.
        exams.replace_lexicon(db, sitting.exam_id, entries)
        _record(db, sitting, answer_id, entries[0], who, _CONFIRMED)


@needs(Role.MARKER)
def withdraw(sitting: Sitting, answer_id: int, *, who: str) -> None:
    with writing() as db:
        withdraw_within(db, sitting, answer_id, who)


def withdraw_within(db: Connection, sitting: Sitting, answer_id: int, who: str) -> None:
    """Take out the entry that a marker confirmed for this answer, if there is one."""
    if entry := _confirmed_entry(db, sitting.exam_id, answer_id):
        entries = exams.lexicon(db, sitting.exam_id) or ()
        exams.replace_lexicon(db, sitting.exam_id, [other for other in entries if other != entry])
        _record(db, sitting, answer_id, entry, who, _WITHDRAWN)


def _offer(db: Connection, sitting: Sitting, answer_id: int) -> SynonymOffer | None:
    if entry := _confirmed_entry(db, sitting.exam_id, answer_id):
        return SynonymOffer(entry.variant, confirmed=entry.term)
    rows = _rows_of(db, sitting, answer_id)
    if rows.empty:
        return None
    own = rows.iloc[0]
    item_id, response = own["item_id"], own["response"].strip()
    full = possible_scores.limits(db, sitting.exam_id).full_marks(item_id)
    was_left = own["machine_status"] != MATCHED and own["hold"] not in (
        scores.NO_POLICY,
        scores.NOT_SCORED_YET,
    )
    if not (was_left and (rows["mark"] == full).all() and _is_short(response)):
        return None
    others = _scored_answers(db, sitting, item_id, without=answer_id)
    lexicon = lexicon_for(wording.reading_settings(db, sitting.exam_id), item_id)

    def words(text: str) -> frozenset[str]:
        language = lexicon.language
        return frozenset(
            re.findall(r"\w+", lexicon.canonical(language.fold(language.normalise(text)), item_id))
        )

    # An entry rewrites every answer that holds its words, so "ventricle" must not come to mean "left ventricle".
    # An answer that adds to a marked one, as "insulin drip" does, is no other name for it either.
    ours = words(response)
    if any(ours <= theirs or ours > theirs for theirs in filter(None, map(words, others.index))):
        return None
    credited: dict[frozenset[str], str] = {}
    for other in filter(_is_short, others.index[others == full]):
        credited.setdefault(words(other), other)
    return SynonymOffer(response, tuple(credited.values())[:_MOST_OFFERED]) if credited else None


def _rows_of(db: Connection, sitting: Sitting, answer_id: int) -> pd.DataFrame:
    rows = scores.within(db, sitting).rows
    return rows[rows["answer_id"] == answer_id]


def _scored_answers(db: Connection, sitting: Sitting, item_id: str, *, without: int) -> pd.Series:
    """The lowest score of each of the item's key entries and marked texts: the key's first, then the commonest."""
    key = exams.key(db, sitting.exam_id)
    marked = pd.concat(marks.marked_responses(db, each) for each in exams.sittings(db, sitting.exam_id))
    marked = marked[(marked["item_id"] == item_id) & (marked["answer_id"] != without)].dropna(subset="mark")
    by_text = marked.groupby(marked["response"].str.strip())["mark"].agg(["min", "size"])
    commonest = by_text.sort_values("size", ascending=False, kind="stable")["min"]
    keyed = key[key["item_id"] == item_id].set_index("response")["score"]
    return pd.concat([keyed, commonest]).groupby(level=0, sort=False).min()


def _confirmed_entry(db: Connection, exam_id: int, answer_id: int) -> LexiconEntry | None:
    """The history tells a confirmed entry from one that staff typed, which a marker may not remove."""
    lines = history.lines(db, exam_id, answer_ids=[answer_id])
    lines = lines[lines["action"] == Action.LEXICON]
    if lines.empty or lines["why"].iloc[0] != _CONFIRMED:
        return None
    last = lines.iloc[0]
    entry = LexiconEntry(last["detail"], last["response"], last["item_id"])
    return entry if entry in (exams.lexicon(db, exam_id) or ()) else None


def _record(
    db: Connection, sitting: Sitting, answer_id: int, entry: LexiconEntry, who: str, why: str
) -> None:
    facts = {"item_id": entry.item_id, "response": entry.variant, "detail": entry.term}
    history.add_for(db, sitting, who, Action.LEXICON, answer_id=answer_id, why=why, **facts)


def _is_short(text: str) -> bool:
    return len(text.split()) <= _MOST_WORDS and any(map(str.isalpha, text))
