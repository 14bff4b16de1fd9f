"""See why a response got its score, and agree or overrule."""

import streamlit as st

from grading.ui import auditing, coverage, evidence, jobs, layout, places, suspects, text
from grading.workflow import audit, exams, rights

title = layout.title_row("Audit")
with title:
    layout.choose_name()
exam = layout.require_exam(title, places.AUDIT)
sitting = layout.require_sitting(title, exam)
layout.show_remembered()
administers = rights.administers(exam.id)
with st.container():
    busy = jobs.show_jobs(exam)
    current = auditing.scores_in_view(sitting)
    if administers:
        coverage.offer_scoring(current, busy=busy)
        coverage.warn_of_drift(current)

model, questions = current.model, exams.questions(exam)
measure = model.info.measure if model else "confidence"
cards = audit.cards(current, auditing.choose_filter(list(questions), measure, by_examinee=administers))
if cards.empty:
    text.notice("info", "No response in this sitting passes these filters. Clear one to see more.")
    with st.container(horizontal=True, vertical_alignment="center"):
        auditing.show_undo(sitting, current.rows)
    st.stop()
position = audit.position_of(current, cards, auditing.card_in_view())
card = cards.iloc[position]
auditing.open_card(card["response_id"])
reasons = audit.evidence(current, card["answer_id"])

listing, detail = st.columns([4, 5], gap="medium")
with listing:
    as_list, as_map, doubtful = st.tabs(
        ["List", "Map of this item", "Suspect marks"], key="view", bind="query-params", on_change="rerun"
    )
    with as_list:
        auditing.show_list(cards, position, measure)
    if not model:
        for tab in (as_map, doubtful):
            tab.caption("This needs a trained model.")
    elif as_map.open:
        with as_map:
            auditing.show_map(audit.cards(current, audit.Filter(item_id=card["item_id"])), card)
    if model and doubtful.open:
        with doubtful:
            suspects.show_suspects(model)
with detail, st.container(gap="xsmall"):
    evidence.show_response(card, questions[card["item_id"]], reasons, named=administers)
    evidence.show_outcome(card)
    with st.container():
        if model and doubtful.open:
            suspects.show_doubt(model, card)
    auditing.show_decision_keys(sitting, cards, position)
    with st.container():
        evidence.show_probabilities(card, reasons)
        evidence.show_references(card, reasons)
with listing, st.container(gap="xsmall"):
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        auditing.show_movement_keys(cards, position)
        auditing.show_undo(sitting, current.rows)
    auditing.describe(current, cards, position)
