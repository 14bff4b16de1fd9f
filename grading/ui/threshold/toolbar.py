"""The buttons above the slider: other models to overlay, the workload, and saving a policy."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from grading.policy.thresholds import Thresholds
from grading.ui.common import controls, differences, layout, text
from grading.ui.threshold.slider import Workload
from grading.workflow.access import people
from grading.workflow.exams import exams
from grading.workflow.exams.exams import Exam
from grading.workflow.marking.machine_scoring import Candidate
from grading.workflow.policies import thresholds
from grading.workflow.policies.thresholds import ModelRecord, Trial


def choose_overlays(trial: Trial, rules: Thresholds) -> dict[str, pd.DataFrame]:
    others = {model.label: model for model in thresholds.comparable(trial.tested)}
    with st.popover("Overlay models", disabled=not others, help="Models with the same held-out examinees."):
        shown = [
            label
            for place, (label, model) in enumerate(others.items())
            if st.checkbox(
                label,
                place < 3 and not model.is_yardstick,
                key=f"overlay-{model.id}",
                persist_state="session",
            )
        ]
    overall = replace(rules, by_item={})
    return {
        label: thresholds.trial(others[label], trial.tested).curve(overall, trial.tested) for label in shown
    }


def choose_workload(exam: Exam) -> Workload:
    overview = exams.overview(exam)
    expected = overview.responses - overview.uploaded_marks or overview.responses
    with st.popover("Workload"):
        responses = st.number_input(
            "Responses to score",
            1,
            100_000_000,
            expected,
            100,
            key=f"responses{exam.id}",
            bind="query-params",
        )
        saved = people.seconds_per_mark()
        seconds = st.number_input("Seconds for a person to mark one", 1, 3600, saved)
    if seconds != saved:
        people.set_seconds_per_mark(seconds)
    return Workload(responses, seconds)


def offer_saving(exam: Exam, model: ModelRecord, rules: Thresholds) -> None:
    with st.popover("Save as a policy", type="primary", key=controls.fresh_key("save")):
        st.write("A policy is this model with these thresholds and guards. It never changes a person's mark.")
        sittings = {sitting.id: sitting for sitting in exams.sittings(exam)}
        unscored = [i for i, sitting in sittings.items() if sitting.policy_id is None]
        box = f"to-score-{[(i, sitting.policy_id) for i, sitting in sittings.items()]}"
        reason = controls.fresh_key("policy-reason")

        # A callback acts on what the page showed, which a colleague may have changed since.
        def save() -> None:
            chosen, why = st.session_state[box], st.session_state[reason]
            controls.reset("save")
            with layout.errors_remembered():
                who = people.marker_name()
                policy = thresholds.save_policy(
                    model, rules, chosen, who, why=why, seen=controls.version_seen(), is_draft=True
                )
                controls.reset("policy-reason")
                applied = text.count(len(chosen), "sitting")
                layout.remember(f"Saved {policy.label}, and applied it to {applied}.")

        offered = Candidate(model, rules)
        previewed = [
            i for i, sitting in sittings.items() if differences.preview_other_guards(sitting, offered)
        ]
        with st.form("save-policy", border=False, enter_to_submit=False):
            st.multiselect(
                "Score these sittings with it",
                previewed,
                unscored or previewed[-1:],
                format_func=lambda i: sittings[i].name,
                key=box,
            )
            st.text_input(
                "Why this threshold? Optional; it goes in the board's report", max_chars=1000, key=reason
            )
            st.form_submit_button("Save and apply", type="primary", on_click=save)
