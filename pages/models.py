"""Train, load and compare models."""

import streamlit as st

from grading.ui.common import encoder_choice, jobs, layout, materials, navigation, text
from grading.ui.models import comparing, lexicon, loading, model_list, training_form
from grading.workflow.exams import exams
from grading.workflow.models import training

exam = layout.require_exam(layout.title_row("Models"))
sittings = exams.sittings(exam)
if not sittings:
    layout.stop_at_next_step(exam, "This exam has no responses yet.")
encoder_choice.time_computer_once(exam)
with st.container():
    jobs.show_jobs(exam)
models = training.trained_models(exam)

if st.session_state.pop("loading", False):
    st.session_state["tab"] = "Train"
train, compare, load, adapted, words = st.tabs(
    ["Train", "Compare", "Load", "Adapted encoders", "Lexicon"],
    key="tab",
    bind="query-params",
    on_change="rerun",
)
if train.open:
    form, listing = train.columns([2, 3], gap="medium")
    with form:
        data = training.training_data(exam)
        if data.is_empty:
            text.notice(
                "info", "A model learns from marked responses or an answer key, and this exam has neither."
            )
            navigation.RESPONSES.link("Add marked responses or a key", exam=exam.id)
        else:
            with st.container(gap="xsmall"), text.errors_shown():
                training_form.show_form(exam, data)
        training_form.show_device(exam)
    with listing:
        if not models:
            text.quiet("Models appear here once they are trained or loaded.")
        for model in models:
            model_list.show_model(model, {sitting.id: sitting.name for sitting in sittings})
if compare.open:
    with compare:
        comparing.show_comparison(models)
if load.open:
    with load:
        loading.show_loader(exam)
if adapted.open:
    with adapted:
        materials.show_adaptations()
if words.open:
    with words:
        lexicon.show_editor(exam)
