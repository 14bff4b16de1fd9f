"""Offering the newest guards for a model that has older ones."""

import streamlit as st

from grading.ui.common import controls, navigation, policy_notices, text
from grading.workflow.models import newer_guards
from grading.workflow.models.training import ModelRecord


def offer_newer_guards(model: ModelRecord) -> None:
    if not newer_guards.has_older_guards(model):
        return
    if newer := newer_guards.successor(model):
        with controls.row():
            text.quiet(f"Model {newer.number} is this model with the newer guards.")
            navigation.MARKING.link("See what would change", exam=model.exam_id, task="Machine")
        return
    weakness = policy_notices.guards_in_words(model)
    if not newer_guards.can_be_trained_again(model):
        text.notice("info", f"{weakness} {newer_guards.LOAD_AGAIN}")
        return
    with (
        controls.notice_row("info", weakness),
        st.popover("Use the newer guards", key=controls.fresh_key(f"guards-{model.id}")),
        text.errors_shown(),
    ):
        st.write(
            "The newer guards read text differently, so this **trains a new model** with the same settings and "
            "marks. This one stays as it is, with its policies, guarantee and releases. The guarantee does not "
            "carry over. No score changes until you have seen a preview and applied it."
        )
        if download := newer_guards.download_notice(model):
            text.quiet(download)
        if st.button("Train the new model", f"renew-{model.id}", type="primary"):
            newer_guards.start(model)
            controls.reset(f"guards-{model.id}")
            st.rerun()
