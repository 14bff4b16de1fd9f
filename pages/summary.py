"""A sitting in figures, with no responses and no examinees: what a viewer sees."""

import streamlit as st

from grading.ui import layout, places, summarising, text
from grading.workflow import results, rights, summary

title = layout.title_row("Summary")
exam = layout.require_exam(title, places.SUMMARY)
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
            results.file_name(exam, sitting, "report.html"),
            type="primary",
            icon=":material/download:",
            on_click="ignore",
        )

summarising.show_progress(shown)
totals, items, machine = st.tabs(
    ["Totals", "Items", "The machine"], key="tab", bind="query-params", on_change="rerun"
)
if machine.open:
    with machine:
        summarising.show_machine(shown)
else:
    with totals if totals.open else items:
        if shown.results:
            (summarising.show_totals if totals.open else summarising.show_items)(shown.results)
        else:
            text.notice("info", summary.TOO_FEW)
