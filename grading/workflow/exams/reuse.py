"""Starting an exam from items of earlier ones, and finding those items in its file of responses."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

import pandas as pd
from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.common.quoting import quote, quote_some
from grading.evaluation import attempts
from grading.evaluation.totals import COUNTS
from grading.files.reading.item_names import free_name
from grading.scheme.editable import ITEM_FIELDS, EditableItem, stored_rows
from grading.store import corrections, exams, history, intake, marks, pictures, reuse, schemes
from grading.store.database import staging
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam
from grading.store.history import Action
from grading.store.reuse import Source
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs, needs_site
from grading.workflow.exams import carrying_over, renamed_items, reused_lexicon
from grading.workflow.exams.exams import checked_exam_name
from grading.workflow.marking import possible_scores
from grading.workflow.results import standings
from grading.workflow.schemes import earlier_marks


@dataclass(frozen=True)
class Proposal:
    matches: dict[str, str]
    """For each reused item that nobody has answered yet, the file's item that it seems to be; else empty."""
    candidates: list[str]
    """The file's items that the exam has no responses to."""
    is_certain: bool
    """Whether there is nothing to match, or the file has each item under the same name and question."""


@needs(Role.ADMINISTRATOR)
def items_on_offer(exam: Exam) -> pd.DataFrame:
    """A row for each of the exam's items, with item_id, question, topic, full_marks and:

    difficulty          the mean score as a share of full marks, over every sitting; NaN if nobody has a score
    scored, responses   how many examinees' scores that is the mean of, and how many answered
    marked, wordings    how many distinct answers have a settled mark, and how many wordings markers confirmed
    was_set_aside       whether a sitting withdrew it, or gave everyone its marks
    """
    with reading() as db:
        table = schemes.items(db, exam.id).set_index("item_id")[["question", "topic"]]
        sittings, limits = exams.sittings(db, exam.id), possible_scores.limits(db, exam.id)
        settled = set(carrying_over.settled_marks(db, exam.id).dropna().index)
        marked = [len(settled & set(reuse.answer_ids(db, exam.id, item).values())) for item in table.index]
        held = marks.scheme(db, exam.id)
        wordings = [len(carrying_over.confirmed_rows(held[item])) for item in table.index]
        counting = [attempts.chosen(standings.within(db, sitting).rows) for sitting in sittings]
    none = pd.DataFrame({"item_id": pd.Series(dtype="str"), "score": pd.Series(dtype=float)})
    by_item = pd.concat([none, *counting]).groupby("item_id")["score"]
    full_marks = pd.Series([limits.full_marks(item) for item in table.index], table.index, dtype=float)
    set_aside = {item for s in sittings for item, how in s.standard.treatments.items() if how != COUNTS}
    return table.assign(
        full_marks=full_marks,
        difficulty=by_item.mean() / full_marks.where(full_marks > 0),
        scored=by_item.count().reindex(table.index, fill_value=0),
        responses=by_item.size().reindex(table.index, fill_value=0),
        marked=marked,
        wordings=wordings,
        was_set_aside=table.index.isin(set_aside),
    ).reset_index()


@needs_site
def start_exam(name: str, chosen: Sequence[tuple[Exam, str]]) -> int:
    """Store an exam with these items of earlier exams. It has no team and no responses yet.

    The second item called "Q1" becomes "Q1 (2)".
    """
    if not chosen:
        raise UserError("No item is chosen. Tick the items that the new exam will have.")
    names: dict[Exam, dict[str, str]] = {}
    for source, item_id in dict.fromkeys(chosen):
        taken = [new for own in names.values() for new in own.values()]
        names.setdefault(source, {})[item_id] = free_name(item_id, taken)
    with staging.stage(), writing() as db:
        exam_id = exams.add_exam(db, checked_exam_name(db, name))
        items = [item for source, own in names.items() for item in _add_items(db, source, own, exam_id)]
        schemes.replace(db, exam_id, stored_rows(items))
        reused_lexicon.copy(db, {source.id: own for source, own in names.items()}, exam_id)
    return exam_id


@needs(Role.ADMINISTRATOR)
def propose_matches(exam: Exam, rows: pd.DataFrame) -> Proposal:
    """The same question counts first. The same name counts unless the two have different questions."""
    with reading() as db:
        awaiting, answered = _awaiting(db, exam.id), reuse.answered_items(db, exam.id)
    if not awaiting:
        return Proposal({}, [], is_certain=True)
    asked = rows[~rows["item_id"].isin(answered)].groupby("item_id", sort=False)["question"].first()
    theirs = {str(item_id): question.casefold().split() for item_id, question in asked.items()}
    ours = {item_id: question.casefold().split() for item_id, question in awaiting.items()}
    found = dict.fromkeys(ours, "")
    for item_id, words in ours.items():
        alike = [name for name, other in theirs.items() if words and other == words]
        if item_id in alike or (len(alike) == 1 and list(ours.values()).count(words) == 1):
            found[item_id] = item_id if item_id in alike else alike[0]
    is_certain = not theirs or all(item_id == name for item_id, name in found.items())
    for item_id in (theirs.keys() & ours.keys()) - set(found.values()):
        if not found[item_id] and not (ours[item_id] and theirs[item_id]):
            found[item_id] = item_id
    return Proposal(found, list(theirs), is_certain)


@needs(Role.ADMINISTRATOR)
def match_items(exam: Exam, matches: Mapping[str, str], uploaded: Collection[str]) -> None:
    """Give reused items the names that a file has for them. `uploaded` are all of that file's items.

    An item whose match is empty gives up its name if the file uses that for something else.
    """
    names = {item_id: name for item_id, name in matches.items() if name}
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise UserError(f"{quote_some(twice)} in the file is matched with two items. Choose it for one only.")
    with writing() as db:
        exams.check_is_here(db, exam)
        if not matches.keys() <= _awaiting(db, exam.id).keys():
            raise UserError(
                "The exam's items have changed meanwhile, so nothing was saved. Match them again."
            )
        known = exams.questions(db, exam.id)
        if taken := [name for name in names.values() if name in known and name not in matches]:
            raise UserError(
                f"This exam has another item called {quote_some(taken)}. Choose a different match."
            )
        for item_id in sorted((matches.keys() - names.keys()) & set(uploaded)):
            names[item_id] = free_name(item_id, {*known, *uploaded, *names.values()})
        renamed_items.follow_in_exam(db, exam.id, names)
        # Two items may swap names, so each steps aside first.
        moves = [(old, uuid4().hex, new) for old, new in names.items() if old != new]
        for old, aside, _ in moves:
            corrections.rename_item(db, exam.id, old, aside)
        for old, aside, new in moves:
            corrections.rename_item(db, exam.id, aside, new)
            detail = f"Renamed from {quote(old)} to match a file of responses"
            history.add(db, exam.id, people.marker_name(), Action.KEY, item_id=new, detail=detail)


def _awaiting(db: Connection, exam_id: int) -> dict[str, str]:
    waiting = {link.item_id for link in reuse.links(db, exam_id)} - reuse.answered_items(db, exam_id)
    return {item_id: asked for item_id, asked in exams.questions(db, exam_id).items() if item_id in waiting}


def _add_items(db: Connection, source: Exam, names: Mapping[str, str], exam_id: int) -> list[EditableItem]:
    """Store each item under its new name, and return their schemes as staff wrote them.

    The wordings that markers added are examinees' words, so they wait for `carrying_over`.
    """
    exams.check_is_here(db, source)
    held, limits = marks.scheme(db, source.id), possible_scores.limits(db, source.id)
    if gone := [item_id for item_id in names if item_id not in held]:
        raise UserError(f"{quote(source.name)} no longer has {quote_some(gone)}. Choose the items again.")
    rules, links, added = earlier_marks.rules(db, source.id), reuse.links(db, source.id), []
    intake.add_items(db, exam_id, pd.DataFrame({"item_id": list(names.values()), "question": ""}))
    for item_id, name in names.items():
        item, full_marks = held[item_id], limits.full_marks(item_id)
        rows = tuple(row for row in item.rows if not row.decision_id)
        item = replace(item, item_id=name, rows=rows)
        item = item if item.full_marks == full_marks else replace(item, max_score=full_marks)
        schemes.set_item(db, exam_id, name, **{field: getattr(item, field) for field in ITEM_FIELDS})
        pictures.copy(db, source.id, item_id, exam_id, name)
        reuse.add_link(db, exam_id, name, Source(source.name, source.created_at, item_id, rules[item_id]))
        for link in (link for link in links if link.item_id == item_id):
            reuse.add_link(db, exam_id, name, link.source)
        detail = f"Reused from {quote(source.name)}, where it is {quote(item_id)}"
        history.add(db, exam_id, people.marker_name(), Action.KEY, item_id=name, detail=detail)
        added.append(item)
    return added
