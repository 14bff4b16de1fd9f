"""In the demo, a way past the marking that would take people an hour."""

import streamlit as st

from grading.ui.common import controls, layout, text
from grading.workflow.exams import demo
from grading.workflow.exams.exams import Exam, Sitting


def offer_demo_marks(exam: Exam, sitting: Sitting) -> None:
    def mark() -> None:
        with layout.errors_remembered():
            count = demo.mark_the_rest(exam, sitting)
            layout.remember(f"Marked {text.count(count, 'answer')}, as {demo.MARKER}.")

    if demo.can_mark_the_rest(exam, sitting):
        with controls.notice_row(
            "info", "This is the demo, so model-labelled marks can stand in for people's."
        ):
            st.button("Mark the rest for me", on_click=mark)
