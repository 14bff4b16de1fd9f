"""Letting the machine score what people have not, with a preview before anything changes."""

import streamlit as st

from grading.scorers import RECOMMENDED
from grading.ui.common import controls, differences, layout, navigation, policy_notices, tables, text
from grading.workflow.exams.exams import Exam
from grading.workflow.marking import machine_scoring
from grading.workflow.marking.machine_scoring import Candidate, Settings
from grading.workflow.models import training
from grading.workflow.results import standings
from grading.workflow.results.standings import Standings


def open_panel() -> None:
    """The Mark tab shows `show_machine` in place of its cards."""
    st.query_params["machine"] = "open"


def _close_panel() -> None:
    st.query_params.pop("machine", None)


def show_machine(exam: Exam, now: Standings, *, busy: bool) -> None:
    st.button("Back to the cards", icon=":material/arrow_back:", on_click=_close_panel)
    offered = machine_scoring.candidate(now)
    if now.policy and now.policy.is_takeover:
        text.notice("info", "The machine learns as you mark, and offers above the cards to score the rest.")
        return
    model = offered.model if offered else now.policy and now.policy.model
    unlearnt = machine_scoring.changes_since(model) if model else 0
    if now.policy:
        text.quiet(f"This sitting is scored under {now.policy.label}.")
    if busy:
        text.notice("info", "The machine is at work. What would change appears here when it is done.")
        return
    if model is None or unlearnt:
        _offer_training(exam, now, unlearnt, primary=offered is None)
    elif offered is None:
        text.notice("success", "The machine has learnt from every mark and key entry so far.")
    if offered:
        _offer_update(now, offered)
    elif model:
        policy_notices.offer_newer_guards(model)


def _offer_training(exam: Exam, now: Standings, unlearnt: int, *, primary: bool) -> None:
    if unlearnt:
        st.write(f"Marks or the key have had {text.count(unlearnt, 'change')} since the machine last learnt.")
    else:
        st.write(
            "The machine learns from the key and the marks so far, and scores the answers that it is sure of. "
            "The rest stay with you. A few dozen marks for each item are a good start."
        )
    with controls.row():
        if st.button("Learn from the marks so far", type="primary" if primary else "secondary"):
            machine_scoring.start(exam, now)
            st.rerun()
        download = "" if unlearnt else training.download_notice(RECOMMENDED, Settings()) or ""
        text.quiet(f"No score changes until you have seen the preview and applied it. {download}")


def _apply(now: Standings, offered: Candidate) -> None:
    with layout.errors_remembered():
        machine_scoring.apply(now, offered, seen=controls.version_seen())
        layout.remember("Applied. Mark what is left, and test the machine under Check.")
        _close_panel()


def _offer_update(now: Standings, offered: Candidate) -> None:
    after = machine_scoring.preview(now, offered)
    if after is None:
        text.notice("info", f"{offered.model.label} has not seen this sitting's responses yet.")
        if st.button("See what it would score", type="primary"):
            training.start_scoring(offered.model)
            st.rerun()
        return
    st.header("What would change", anchor=False)
    for column, (status, words) in zip(st.columns(3), tables.STATUS_WORDS.items(), strict=True):
        was, would = (side.statuses.get(status, 0) for side in (now, after))
        change = f"{would - was:+,}" if would != was else None
        column.metric(words, f"{would:,} of {len(now.rows):,}", change, "off", border=True)
    tables.note_scores_not_needed(after.statuses)
    differences.note_other_guards(now, offered)
    with controls.row():
        st.button("Apply these scores", type="primary", on_click=_apply, args=[now, offered])
        text.quiet(
            f"{offered.model.label}, at threshold {offered.thresholds.overall:g}. "
            "People's marks and earlier releases stay as they are."
        )
        navigation.THRESHOLD.link(
            "Choose another threshold", exam=now.sitting.exam_id, model=offered.model.id
        )
    differences.show_differences(standings.differences(now, after))
