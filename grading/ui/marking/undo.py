"""Undo on the Marking page, which brings the card back."""

from dataclasses import replace

import streamlit as st

from grading.ui.common import navigation
from grading.ui.common.deck import deck, outbox
from grading.ui.marking import card_address, synonyms
from grading.workflow.marking.desk import Desk
from grading.workflow.marking.tasks import Task


def show_undo(desk: Desk) -> None:
    """For when there is no card to have it."""
    deck.show_only_undo(card_address.deck_name(desk.now.sitting), desk.now.sitting)
    synonyms.offer_synonym(desk)


def let_card_go() -> None:
    """The card of an undone decision stays whatever the filters are, until one of them is changed."""
    st.session_state.pop("undone-card", None)


def open_what_was_undone(desk: Desk) -> None:
    """After an undo, this opens the tab and the card. Call it before the tabs are drawn."""
    state, sitting = st.session_state, desk.now.sitting
    step = outbox.undone()
    with st.container():
        if step is None or step.workbook:
            return
        if step.on_phrases:
            step = replace(step, answer_ids=step.answer_ids[:1])
        queues = {card_address.MARK: desk.waiting(Task.MARK), card_address.CHECK: desk.to_check}
        for tab in sorted(queues, key=lambda tab: tab != state.get("task")):
            if set(step.answer_ids) <= set(queues[tab].index):
                state.update({"task": tab, "undone-card": step.answer_ids})
                card_address.put(step.answer_ids)
                return
        rows = desk.now.rows
        for response_id in rows.loc[rows["answer_id"] == step.answer_ids[0], "response_id"].head(1):
            here = {"exam": sitting.exam_id, "sitting": sitting.id}
            navigation.AUDIT.link("See that answer on Audit", **here, response=response_id)
