"""See why a response got its score, and agree or overrule."""

import streamlit as st

from grading.ui import auditing, charts, coverage, evidence, jobs, layout, text
from grading.workflow import audit, exams, scores

title = layout.title_row("Audit")
exam = layout.require_exam(title)
sitting = layout.require_sitting(title, exam)
with st.container():
    busy = jobs.show_jobs(exam)
    current = scores.for_audit(sitting, layout.number_in_url("preview"))
    coverage.offer_scoring(current, busy=busy)
if current.model is None:
    layout.stop_at_next_step(exam, "There are no machine scores to audit until a model has been trained.")

questions, measure = exams.questions(exam), current.model.info.measure
cards = audit.cards(current, auditing.choose_filter(list(questions), measure))
if cards.empty:
    text.notice("info", "No response in this sitting passes these filters. Clear one to see more.")
    with st.container(horizontal=True, vertical_alignment="center"):
        auditing.show_undo(sitting, current.rows)
    st.stop()
position = audit.position_of(current, cards, layout.number_in_url("response"))
card = cards.iloc[position]
reasons = audit.evidence(current, card["answer_id"])

listing, detail = st.columns([2, 3], gap="medium")
with listing:
    auditing.show_list(cards, position, measure)
    basis = (
        current.policy.label if current.policy else f"Preview of {current.model.label}, not a saved policy"
    )
    text.quiet(f"Answer {position + 1:,} of {len(cards):,}, least certain matches first. {basis}.")
with detail, st.container(gap="xsmall"):
    evidence.show_response(card, questions[card["item_id"]], reasons)
    evidence.show_outcome(card)
    auditing.show_decision_keys(sitting, cards, position)
    with st.container():
        evidence.show_references(card, reasons)
    with st.container(horizontal=True, vertical_alignment="center"):
        auditing.show_movement_keys(cards, position)
        auditing.show_undo(sitting, current.rows)

if st.toggle("Show a map of this item's responses", key="map", bind="query-params"):
    text.quiet(
        "Answers that the model finds alike lie close together, and bigger points are commoner. Look for a point "
        "among others of another score, and click it to open it. A flat map only approximates similarity."
    )
    chart = f"map-{card['response_id']}"

    def open_point() -> None:
        for point in st.session_state[chart].selection.points:
            auditing.clear_filter()
            auditing.open_card(point["customdata"][0])

    figure = charts.item_map(audit.cards(current, audit.Filter(item_id=card["item_id"])), card)
    st.plotly_chart(
        figure, key=chart, on_select=open_point, selection_mode="points", config={"displayModeBar": False}
    )
