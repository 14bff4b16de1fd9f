"""Train a model, and see the ones that an exam has."""

import streamlit as st

from grading.scorers import SCORERS
from grading.ui import jobs, layout, model_list, text
from grading.workflow import exams, training

exam = layout.require_exam(layout.title_row("Models"))
sittings = exams.sittings(exam)
if not sittings:
    layout.stop_at_next_step(exam, "This exam has no responses yet.")
data = training.training_data(exam)
if data.is_empty:
    layout.stop_at_next_step(
        exam, "A model learns from marked responses or an answer key, and this exam has neither."
    )

with st.container():
    busy = jobs.show_jobs(exam)
form, listing = st.columns([2, 3], gap="medium")

with form:
    st.subheader("Train a model", anchor=False)
    name = st.radio(
        "Model",
        SCORERS,
        format_func=lambda name: SCORERS[name].title,
        captions=[info.description for info in SCORERS.values()],
        label_visibility="collapsed",
    )
    settings = model_list.choose_settings()
    text.quiet(model_list.describe_data(data))
    if download := training.download_notice(name, settings):
        text.notice("info", download)
    with text.errors_shown():
        if st.button("Train", type="primary", icon=":material/play_arrow:"):
            training.start_training(exam, name, settings)
            st.rerun()

with listing:
    st.subheader("Trained models", anchor=False)
    models = training.trained_models(exam)
    if not models:
        text.quiet(
            "The first will appear here when it is ready."
            if busy
            else "None yet. Choose one and press Train."
        )
    for model in models:
        model_list.show_model(model, {sitting.id: sitting.name for sitting in sittings})
