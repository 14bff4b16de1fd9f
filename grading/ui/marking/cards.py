"""A queue of cards, one in view at a time."""

import pandas as pd
import streamlit as st

from grading.common.cache import Cache, derived
from grading.ui.common import controls, text
from grading.ui.common.deck import deck, outbox
from grading.ui.common.deck.cards import BrowserCard
from grading.ui.marking import card_address, card_view, phrase_sheet, suggestion_status, synonyms, undo
from grading.ui.marking.card_view import CardView
from grading.workflow.access import people
from grading.workflow.marking import dealing, suggestions
from grading.workflow.marking.cards import Card
from grading.workflow.marking.desk import Desk
from grading.workflow.marking.suggestions import Advice
from grading.workflow.marking.tasks import Task


def show_queue(
    desk: Desk, waiting: pd.DataFrame, *, suggest: bool = True, grouped: bool = True, narrowed: pd.DataFrame
) -> None:
    """The cards come from `narrowed`, which is what the filters leave of all that is `waiting`."""
    sitting, state = desk.now.sitting, st.session_state
    known, chosen = suggestions.latest(sitting), waiting if narrowed.empty else narrowed
    outbox.follow(card_address.deck_name(sitting), card_address.go_to)
    wanted = card_address.answers()[: None if grouped else 1]
    # The card of an undone decision comes back whatever the filters are.
    is_undone = bool(wanted) and wanted == state.get("undone-card") and wanted[0] in waiting.index
    card = dealing.take_card(
        desk,
        waiting if is_undone else chosen,
        known,
        wanted=wanted,
        # A link that was passed round must not give everyone the same card.
        insist=set(wanted) <= set(state.get("answers-in-view", ())),
        item_in_view=state.get("item-in-view"),
        grouped=grouped,
    )
    if card is None:
        _say_taken(chosen)
        undo.show_undo(desk)
        return
    card_address.put(card.answer_ids)
    state["item-in-view"] = card.item_id
    open_phrases = desk.open_phrases(card.item_id) if card.task == Task.MARK else []
    if open_phrases and state.get("sheet-of") == card.item_id:
        _show_sheet(desk, card)
        return
    state.pop("sheet-of", None)

    with st.container():
        if narrowed.empty:
            text.notice("info", "What you chose above is finished. This card is from the rest.")
    deck.show(card_address.deck_name(sitting), sitting, _hand(desk, chosen, known, card, suggest, grouped))
    with controls.row():
        if open_phrases[1:]:
            st.button("Tick many phrases at once", on_click=_open_sheet, args=[card.item_id])
        if card.task == Task.MARK:
            suggestion_status.refresh(desk, card, known)
    synonyms.offer_synonym(desk)


def show_progress(desk: Desk, waiting: pd.DataFrame) -> None:
    counts, pace = desk.now.rows["counts"], desk.seconds_per_answer()
    done = counts & desk.now.rows["score"].notna()
    time = "" if pace is None else f", about {text.duration(len(waiting) * pace)} at your pace"
    scored = f"{done.sum():,} of {text.count(counts.sum(), 'response')} have a score"
    text.quiet(
        f"{text.count(len(waiting), 'answer')} left{time}. Identical responses count as one answer.\n{scored}."
    )


def choose_item(desk: Desk, waiting: pd.DataFrame) -> pd.DataFrame:
    """Returns those of `waiting` that are of the chosen item. The blind check keeps the order drawn."""
    chosen = st.selectbox(
        "Item",
        desk.now.items["item_id"].tolist(),
        None,
        key="item",
        placeholder="Items in the best order",
        width=230,
        label_visibility="collapsed",
        bind="query-params",
        on_change=undo.let_card_go,
    )
    return (
        waiting[(waiting["item_id"] == chosen) & (waiting["task"] != Task.BLIND_CHECK)] if chosen else waiting
    )


def _hand(
    desk: Desk, chosen: pd.DataFrame, advice: Advice, card: Card, suggest: bool, grouped: bool
) -> list[BrowserCard]:
    """The card in view and those that follow. They are dealt again only if something that they rest on changes."""

    def deal() -> tuple[Advice, list[BrowserCard]]:
        dealt = [card, *dealing.reserve_cards(desk, chosen, advice, card, grouped=grouped)]
        # The advice is kept too, so that no later advice can have its id.
        return advice, [CardView(desk, each, suggest).for_browser() for each in dealt]

    asked = (
        card.answer_ids,
        card.task,
        suggest,
        grouped,
        id(advice.rows),
        hash(chosen.index.to_numpy().tobytes()),
    )
    return _hands(desk).get(people.card_holder(desk.who), deal, as_of=asked)[1]


@derived
def _hands(desk: Desk) -> Cache:
    return Cache(8)


def _say_taken(waiting: pd.DataFrame) -> None:
    text.notice("info", "Colleagues have the rest open. A card that they leave comes back in a few minutes.")
    with st.container(horizontal=True):
        st.button("Look again")
        st.button("Take one anyway", on_click=card_address.put, args=[[int(waiting.index[0])]])


def _open_sheet(item_id: str | None) -> None:
    st.session_state["sheet-of"] = item_id


def _show_sheet(desk: Desk, card: Card) -> None:
    with controls.row():
        st.html(card_view.question_html(card))
        st.button("Back to the cards", on_click=_open_sheet, args=[None])
    phrase_sheet.show_sheet(desk, card.item_id)
    undo.show_undo(desk)
