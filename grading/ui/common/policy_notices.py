"""Notices about a sitting that its model has not seen, or was not set on."""

import streamlit as st

from grading.ui.common import text
from grading.workflow.models import training
from grading.workflow.policies import guarantees
from grading.workflow.results.scores import Scores


def offer_scoring(scores: Scores, *, busy: bool) -> None:
    """For responses that came after the model was trained, unless a job is already at work."""
    if busy or not (scores.model and scores.awaiting_model):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        text.notice(
            "info", f"The model has not yet seen {text.count(scores.awaiting_model, 'response')} here."
        )
        if st.button("Score them"):
            training.start_scoring(scores.model)
            st.rerun()


def warn_of_drift(scores: Scores) -> None:
    if signs := guarantees.drift_in(scores):
        text.notice(
            "warning",
            "This sitting looks unlike the examinees that its policy was set on, so their figures and any "
            f"guarantee may not hold. Audit more than usual. {' '.join(signs[:4])}",
        )
