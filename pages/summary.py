"""A sitting in figures, with no responses and no examinees: what a viewer sees."""

import streamlit as st

from grading.ui.common import layout, navigation, text
from grading.ui.summary import sections
from grading.workflow.access import rights
from grading.workflow.results import result_tables, summary

title = layout.title_row("Summary")
exam = layout.require_exam(title, navigation.SUMMARY)
sitting = layout.require_sitting(title, exam)

released = not st.session_state.get("since", False)
shown = summary.of(sitting, released=released)
with st.container(horizontal=True, vertical_alignment="center"):
    if shown.release:
        text.notice("success", f"These are the results of release {shown.release}.")
    else:
        text.notice("info", "These figures are not released, and can still change.")
    if shown.release or not released:
        st.toggle("Include changes since the release", key="since")
    if shown.results:
        st.download_button(
            "Report for the exam board (HTML)",
            rights.bound(lambda: summary.report(sitting, released=released)),
            result_tables.file_name(exam, sitting, "report.html"),
            type="primary",
            icon=":material/download:",
            on_click="ignore",
        )

sections.show_progress(shown)
totals, items, machine = st.tabs(
    ["Totals", "Items", "The machine"], key="tab", bind="query-params", on_change="rerun"
)
if machine.open:
    with machine:
        sections.show_machine(shown)
else:
    with totals if totals.open else items:
        if shown.results:
            (sections.show_totals if totals.open else sections.show_items)(shown.results)
        else:
            text.notice("info", summary.TOO_FEW)
