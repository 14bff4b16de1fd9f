"""Offering to add the answer that was just credited to the exam's lexicon."""

import streamlit as st

from grading.ui.common import controls, layout, text
from grading.ui.marking import card_address
from grading.workflow.marking import decisions, synonyms
from grading.workflow.marking.decisions import Kind
from grading.workflow.marking.desk import Desk


def offer_synonym(desk: Desk) -> None:
    if card_address.tab() != card_address.MARK:
        return  # A blind card must not show what colleagues have credited.
    sitting = desk.now.sitting
    last = decisions.last_step(sitting, desk.who)
    if not last or last.kind != Kind.MARK or not last.score or last.workbook or last.answer_ids[1:]:
        return
    answer_id = last.answer_ids[0]
    if not (offer := synonyms.offer(sitting, answer_id)):
        return

    def confirm(credited: str) -> None:
        with layout.errors_remembered():
            synonyms.confirm(sitting, answer_id, credited, who=desk.who)

    def withdraw() -> None:
        with layout.errors_remembered():
            synonyms.withdraw(sitting, answer_id, who=desk.who)

    if offer.confirmed:
        said = f'In this item, "{offer.response}" counts as "{offer.confirmed}" once the machine next learns.'
        with controls.notice_row("success", said):
            st.button("Remove the synonym", on_click=withdraw)
        return
    with st.container(gap="xsmall"):
        text.quiet(
            f'Is "{offer.response}" another name for a credited answer? If so, it can join the lexicon.'
        )
        for credited in offer.credited:
            # A button's label is Markdown, so the answer stands beside it.
            with controls.row(gap="xsmall"):
                st.button("Same as", f"same-{answer_id}-{credited}", on_click=confirm, args=[credited])
                text.heading(credited)
