"""Which card comes next, and keeping it from colleagues while one person has it open."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from typing import cast

import pandas as pd

from grading.marking.order import next_card
from grading.scheme.applied import OpenPhrase
from grading.store import claims, marks
from grading.store.database.transactions import reading, writing
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.marking.cards import Card, card_for
from grading.workflow.marking.desk import Desk
from grading.workflow.marking.suggestions import Advice
from grading.workflow.marking.tasks import Task

LARGEST_GROUP = 6
LONGEST_SHEET = 12
CARDS_AHEAD = 8
"""Enough for the fastest marker to go on while their last marks are saved."""


@needs(Role.MARKER)
def take_card(
    desk: Desk,
    waiting: pd.DataFrame,
    advice: Advice,
    *,
    wanted: Sequence[int] = (),
    insist: bool = False,
    item_in_view: str | None = None,
    grouped: bool = False,
) -> Card | None:
    """The `wanted` answers or else the next, claimed so that others get different ones.

    None when colleagues have all that waits in view. With `insist`, the wanted answers are given even so.
    """
    sitting, holder = desk.now.sitting, people.card_holder(desk.who)
    with writing() as db:
        decided = {new.answer_id for new in marks.changes_since(db, sitting, desk.seen)}
        held = claims.held_by_others(db, sitting, holder)
        free = _without(desk, waiting, held).drop(index=list(decided), errors="ignore")
        card = card_for(desk, waiting if insist else free, wanted, advice)
        if card is None and len(free):
            offered = _sparing(desk, free, claims.reserved_by_others(db, sitting, holder))
            answer_ids = next_answers(desk, offered, advice, item_in_view, grouped=grouped)
            card = card_for(desk, free, answer_ids, advice)
        claims.hold(db, sitting, holder, card.answer_ids if card else ())
    return card


@needs(Role.MARKER)
def reserve_cards(
    desk: Desk, waiting: pd.DataFrame, advice: Advice, in_view: Card, *, grouped: bool = False
) -> list[Card]:
    """The cards that would follow the one in view. A colleague is dealt one of them only if nothing else is left.

    Only blind cards follow a blind one, since another kind shows what it must not.
    """
    sitting, holder = desk.now.sitting, people.card_holder(desk.who)
    with reading() as db:
        taken = [*claims.held_by_others(db, sitting, holder), *claims.reserved_by_others(db, sitting, holder)]
    free = _without(desk, waiting, [*taken, *in_view.answer_ids])
    following = islice(_in_order(desk, free, advice, in_view.item_id, grouped=grouped), CARDS_AHEAD)
    dealt = filter(None, (card_for(desk, free, answer_ids, advice) for answer_ids in following))
    cards = list(takewhile(lambda card: card.task.is_blind == in_view.task.is_blind, dealt))
    with writing() as db:
        claims.reserve(db, sitting, holder, [answer_id for card in cards for answer_id in card.answer_ids])
    return cards


@needs(Role.MARKER)
def take_sheet(desk: Desk, item_id: str) -> list[OpenPhrase]:
    """The item's commonest open phrases that no colleague has in view, claimed as a card is."""
    sitting, holder = desk.now.sitting, people.card_holder(desk.who)
    with writing() as db:
        held = claims.held_by_others(db, sitting, holder)
        taken = list(filter(None, map(desk.asked_phrases.get, held)))
        free = [phrase for phrase in desk.open_phrases(item_id) if phrase not in taken]
        sheet = sorted(free, key=lambda phrase: -phrase.examinees)[:LONGEST_SHEET]
        claims.hold(db, sitting, holder, {phrase.answer_ids[0] for phrase in sheet})
    return sheet


@open_to_all
def next_answers(
    desk: Desk, waiting: pd.DataFrame, advice: Advice, item_in_view: str | None, *, grouped: bool
) -> list[int]:
    """The answers for the next card."""
    return next(_in_order(desk, waiting, advice, item_in_view, grouped=grouped))


def _in_order(
    desk: Desk, waiting: pd.DataFrame, advice: Advice, item_in_view: str | None, *, grouped: bool
) -> Iterator[list[int]]:
    """The answers of each card, task by task. What this person put off comes last, the longest ago first."""
    put_off: dict[int, int] = {}
    for name in waiting["task"].unique():
        task, rows = Task(name), waiting[waiting["task"] == name]
        put_off |= {each: when for each, when in desk.put_off(task).items() if each in rows.index}
        fresh = rows.drop(index=list(put_off), errors="ignore")
        if task == Task.BLIND_CHECK:
            yield from ([int(answer_id)] for answer_id in fresh.index)
        else:
            yield from _by_worth(desk, task, fresh, advice, item_in_view, grouped=grouped)
    yield from ([int(answer_id)] for answer_id in sorted(put_off, key=put_off.__getitem__))


def _by_worth(
    desk: Desk, task: Task, fresh: pd.DataFrame, advice: Advice, item_id: str | None, *, grouped: bool
) -> Iterator[list[int]]:
    """Only the first card can move the marker away from an item that has more, since each mark changes the order."""
    advised = advice.rows[["worth", "group", "suggestion"]].reindex(fresh.index)
    worth = advised["worth"] if task == Task.MARK and advised["worth"].notna().any() else fresh["examinees"]
    asked = desk.asked_phrases if task == Task.MARK else {}
    left = fresh.assign(
        worth=_worth_by_phrases(desk, worth) if asked else worth,
        group=advised["group"] if grouped and task.offers_a_score else None,
        suggestion=advised["suggestion"],
    )
    while len(left):
        item_id = left.loc[cast(int, next_card(left, item_id)), "item_id"]
        is_here = left["item_id"] == item_id
        yield from _cards_of_item(left[is_here], asked)
        left = left[~is_here]


def _cards_of_item(rows: pd.DataFrame, asked: Mapping[int, OpenPhrase]) -> Iterator[list[int]]:
    """Similar answers with the same suggestion share a card, and a phrase is asked about on one card only."""
    facts = rows[["group", "suggestion", "machine"]].astype(float).fillna(-1)
    likeness = dict(zip(rows.index, facts.itertuples(index=False), strict=True))
    commonest = rows.index[(-rows["examinees"]).argsort(kind="stable")].tolist()
    dealt: set[int] = set()
    for first in rows.index[(-rows["worth"].fillna(0)).argsort(kind="stable")].tolist():
        if first in dealt:
            continue
        dealt.update(asked[first].answer_ids if first in asked else [first])
        can_share = first not in asked and likeness[first].group >= 0
        alike = (other for other in commonest if likeness[other] == likeness[first])
        free = (other for other in alike if other not in dealt and other not in asked)
        others = list(islice(free, LARGEST_GROUP - 1)) if can_share else []
        dealt.update(others)
        yield [first, *others]


def _without(desk: Desk, waiting: pd.DataFrame, taken: Collection[int]) -> pd.DataFrame:
    gone = _sharing_a_phrase(desk, taken) if (waiting["task"] == Task.MARK).any() else taken
    return waiting[~waiting.index.isin(gone)]


def _sparing(desk: Desk, free: pd.DataFrame, reserved: Sequence[int]) -> pd.DataFrame:
    """What no colleague has reserved; or if that is nothing, the answer that they would come to last."""
    if len(unreserved := _without(desk, free, reserved)):
        return unreserved
    return free.loc[[next((each for each in reserved if each in free.index), free.index[0])]]


def _sharing_a_phrase(desk: Desk, answer_ids: Collection[int]) -> set[int]:
    """These answers, and those that have the phrase which is asked about in any of them."""
    asked = filter(None, map(desk.asked_phrases.get, answer_ids))
    return {*answer_ids, *(other for phrase in asked for other in phrase.answer_ids)}


def _worth_by_phrases(desk: Desk, worth: pd.Series) -> pd.Series:
    """A phrase's best example is worth all who wrote the phrase, and its other answers wait for that."""
    asked = {answer_id: phrase for answer_id, phrase in desk.asked_phrases.items() if answer_id in worth}
    examples = {
        next(other for other in phrase.answer_ids if asked.get(other) is phrase): phrase.examinees
        for phrase in {id(phrase): phrase for phrase in asked.values()}.values()
    }
    return pd.Series(dict.fromkeys(asked, 0) | examples, dtype=float).reindex(worth.index).fillna(worth)
