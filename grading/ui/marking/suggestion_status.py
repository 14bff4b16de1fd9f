"""Keeping the suggestions up to date behind the marker, and saying why there are none yet."""

import streamlit as st

from grading.ui.common import layout, text
from grading.workflow.marking import judging, suggestions
from grading.workflow.marking.cards import Card
from grading.workflow.marking.desk import Desk
from grading.workflow.marking.suggestions import Advice

_POLL_SECONDS = 1


def refresh(desk: Desk, card: Card, known: Advice) -> None:
    """The page is drawn again when this card's first suggestion arrives."""
    sitting, first = desk.now.sitting, card.answer_ids[0]
    if stalled := judging.why_stalled():
        text.quiet(stalled)
        st.button("Get the model for explanations", on_click=judging.resume)
    if known.rows.empty and known.is_working:
        _wait_for_suggestion(desk, first)
        return
    if known.rows.empty and (notice := suggestions.download_notice()):
        if known.problem:
            text.notice("warning", f"There are no suggestions, but you can go on marking. {known.problem}")
        else:
            text.quiet(f"Suggestions and groups need a download. {notice}")
        label = "Try again" if known.problem else "Download it"
        st.button(label, on_click=suggestions.refresh, args=[sitting, card.item_id])
        return
    suggestions.refresh(sitting, card.item_id)
    if known.problem:
        text.notice("warning", f"There are no new suggestions, but you can go on marking. {known.problem}")
    elif first not in known.rows.index:
        _wait_for_suggestion(desk, first)


@st.fragment(run_every=_POLL_SECONDS)
def _wait_for_suggestion(desk: Desk, answer_id: int) -> None:
    latest = suggestions.latest(desk.now.sitting)
    if (latest.problem and not latest.is_working) or answer_id in latest.rows.index:
        layout.redraw()
    if latest.download:
        st.progress(latest.download.fraction, f"{latest.download.stage}. You can go on marking.")
    else:
        text.quiet("Suggestions and groups are being prepared. You need not wait.")
