"""Which model, and how much marking? Evidence from the exam's own marks."""

import streamlit as st

from grading.ui.common import controls, encoder_choice, jobs, layout, navigation, text
from grading.ui.studies import study_form, study_view
from grading.workflow.models import studies

row, exam = layout.start_exam_page(navigation.STUDIES)
layout.require_sittings(exam)
encoder_choice.time_computer_once(exam)
jobs.show_jobs(exam)
known = {study.id: study for study in studies.all_studies(exam)}


def show_findings() -> None:
    if not known:
        text.notice("info", "No study yet. Start one under New study.")
        return
    labels = {study.id: f"Study: {study.title}, {text.moment(study.created_at)}" for study in known.values()}
    with row:
        chosen = layout.choose("Study", labels)
    study_view.show_study(exam, known[chosen])


if st.session_state.pop("study-started", False):
    st.session_state["view"] = "Findings"
views = {"Findings": show_findings, "New study": lambda: study_form.show_form(exam)}
controls.tabs(views, "view", default="Findings" if known else "New study")
