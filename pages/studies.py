"""Which model, and how much marking? Evidence from the exam's own marks."""

import streamlit as st

from grading.ui.common import encoder_choice, jobs, layout, text
from grading.ui.studies import study_form, study_view
from grading.workflow.exams import exams
from grading.workflow.models import studies

row = layout.title_row("Studies")
exam = layout.require_exam(row)
if not exams.sittings(exam):
    layout.stop_at_next_step(exam, "This exam has no responses yet.")
encoder_choice.time_computer_once(exam)
with st.container():
    jobs.show_jobs(exam)
known = studies.all_studies(exam)

if st.session_state.pop("study-started", False):
    st.session_state["view"] = "Findings"
findings, new = st.tabs(
    ["Findings", "New study"],
    default="Findings" if known else "New study",
    key="view",
    bind="query-params",
    on_change="rerun",
)
if new.open:
    with new, text.errors_shown():
        study_form.show_form(exam)
if findings.open:
    with findings:
        if not known:
            text.notice("info", "No study yet. Start one under New study.")
            st.stop()
        with row:
            study = layout.choose("Study", known, lambda s: f"Study: {s.title}, {text.moment(s.created_at)}")
        study_view.show_study(exam, study)
