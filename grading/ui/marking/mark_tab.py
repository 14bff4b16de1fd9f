"""The Mark tab: first marks, and letting the machine learn from them."""

import streamlit as st

from grading.ui.common import controls, layout, navigation, text
from grading.ui.marking import card_address, cards, demo_marks, machine_scores, takeover, undo
from grading.workflow.access import rights
from grading.workflow.exams.exams import Exam
from grading.workflow.marking.desk import Desk
from grading.workflow.marking.tasks import Task


def show_mark(exam: Exam, desk: Desk, *, busy: bool) -> None:
    now, waiting, administers = desk.now, desk.waiting(Task.MARK), rights.administers(exam.id)
    if administers and "machine" in st.query_params:
        machine_scores.show_machine(exam, now, busy=busy)
        return
    if administers:
        takeover.show_takeover(desk, busy=busy)
    if waiting.empty:
        _show_end(exam, desk)
    else:
        if administers:
            demo_marks.offer_demo_marks(exam, now.sitting)
        with controls.row():
            cards.show_progress(desk, waiting)
            suggest = st.toggle("Suggestions", True, "suggest", bind="query-params")
            grouped = st.toggle("Group similar answers", True, "group", bind="query-params")
            narrowed = cards.choose_item(desk, waiting)
        cards.show_queue(desk, waiting, suggest=suggest, grouped=grouped, narrowed=narrowed)
    if administers and now.policy and not now.policy.is_takeover:
        st.button(
            "Update the machine", type="tertiary", icon=":material/sync:", on_click=machine_scores.open_panel
        )


def _show_end(exam: Exam, desk: Desk) -> None:
    sitting = desk.now.sitting
    if flagged := desk.held_by_flags():
        text.notice(
            "warning", f"Not finished: an adjudicator must settle {text.count(flagged, 'flagged answer')}."
        )
        navigation.MARKING.link(
            "Next: settle the flags", exam=exam.id, sitting=sitting.id, task=card_address.CHECK
        )
    else:
        if len(desk.for_sample):
            text.notice("info", "Nothing waits here, but the blind sample is not finished.")
        else:
            text.notice("success", "Nothing waits for a first mark.")
        layout.link_to_next_step(exam, sitting)
    undo.show_undo(desk)
