"""The Check tab: one queue for every answer that needs a second look."""

import streamlit as st

from grading.ui.common import controls, layout, text
from grading.ui.marking import blind_check, cards, demo_marks, second_marking, undo
from grading.workflow.access import rights
from grading.workflow.exams.exams import Exam
from grading.workflow.marking.desk import Desk
from grading.workflow.marking.tasks import Task

FILTERS = {
    "Blind": [Task.BLIND_CHECK, Task.SECOND],
    "Dangerous, flagged or disputed": [Task.ADJUDICATE],
    "Near the pass mark": [Task.NEAR],
}
SETTINGS = "Blind check and second marking"


def show_check(exam: Exam, desk: Desk) -> None:
    waiting, sitting = desk.to_check, desk.now.sitting
    with st.container():
        blind_check.show_news(desk)
        if rights.administers(exam.id) and (waiting["task"] == Task.NEAR).any():
            demo_marks.offer_demo_marks(exam, sitting)
    if len(waiting):
        with controls.row():
            cards.show_progress(desk, waiting)
            only = st.selectbox(
                "Kind of check",
                FILTERS,
                None,
                key="only",
                placeholder="Every kind of check",
                width=260,
                label_visibility="collapsed",
                bind="query-params",
                on_change=undo.let_card_go,
            )
            narrowed = cards.choose_item(
                desk, waiting[waiting["task"].isin(FILTERS[only])] if only else waiting
            )
        cards.show_queue(desk, waiting, narrowed=narrowed)
    else:
        text.notice("success", "Nothing waits to be checked.")
        if desk.now.standard.pass_mark is None:
            text.quiet("Once there is a pass mark, the machine's scores near it come here.")
        layout.link_to_next_step(exam, sitting)
        undo.show_undo(desk)
    controls.fold(SETTINGS, "check-settings", lambda: _show_settings(exam, desk))


def _show_settings(exam: Exam, desk: Desk) -> None:
    blind_check.show_settings(exam, desk)
    second_marking.choose_share(desk)
    second_marking.show_agreement(desk)
