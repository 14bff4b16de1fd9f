"""Asking before a model is deleted."""

import streamlit as st

from grading.common.quoting import list_some, quote_some
from grading.ui.common import controls, layout, text
from grading.workflow.models import deletion
from grading.workflow.models.training import ModelRecord


def offer_deleting(model: ModelRecord) -> None:
    if st.button("Delete", f"delete-model-{model.id}"):
        with text.errors_shown(lambda _, message: _explain_refusal(message)):
            _confirm(model, deletion.preview(model))


@st.dialog("This model cannot be deleted")
def _explain_refusal(message: str) -> None:
    text.notice("info", message)


@st.dialog("Delete this model?", width="medium")
def _confirm(model: ModelRecord, found: deletion.DeletionPreview) -> None:
    text.notice("warning", f"{model.label} goes, with its files. Only a backup can bring it back.")
    if found.sittings:
        text.notice(
            "warning",
            f"It scores {quote_some(found.sittings)}. The responses that it scored there will need a human "
            "until you apply another policy.",
        )
    if found.policies:
        text.quiet(f"Policy {list_some(found.policies)} goes with it.")
    if found.has_guarantee:
        text.quiet("Its guarantee ends. Another model needs a test of its own.")
    if found.has_blind_check:
        text.quiet("Its blind check ends. The marks that were given in the check stay.")
    text.quiet("Every mark that a person gave stays, and so does every release.")
    if st.button("Delete for good", type="primary"):
        with text.errors_shown():
            deletion.delete_model(model, seen=controls.version_seen(), shown=found)
            layout.remember(f"Model {model.number} is deleted.")
            st.rerun()
