"""See why a response got its score, and agree or overrule."""

import streamlit as st

from grading.ui.audit import card_view, filters, place, review, suspect_marks
from grading.ui.common import jobs, layout, navigation, policy_notices, text
from grading.ui.server import streamlit_internals
from grading.workflow.access import rights
from grading.workflow.exams import exams

VIEWS = LIST, MAP, SUSPECTS = "List", "Map of this item", "Suspect marks"

if streamlit_internals.went_back_or_forward():
    place.follow_address()
exam, sitting = layout.start_sitting_page(navigation.AUDIT)
layout.show_remembered()
administers = rights.administers(exam.id)
busy = jobs.show_jobs(exam)
with st.container():
    current = review.scores_in_view(sitting)
    policy_notices.offer_leaving_preview(current)
    if administers:
        policy_notices.offer_scoring(current, busy=busy)
        policy_notices.warn_of_drift(current)

model, questions = current.model, exams.questions(exam)
measure = model.info.measure if model else "confidence"
here = place.find(current, filters.choose_filter(current, list(questions), measure, by_examinee=administers))
if here is None or here.cards.empty:
    if here:
        review.show_end(here)
    else:
        text.notice("info", "No response in this sitting passes these filters. Clear one to see more.")
    card_view.show_no_card(current, here)
    st.stop()
card = here.card

review.show_findings(current)
listing, detail = st.container(key="audit").columns([4, 5], gap="medium")
with listing, st.container(gap="xsmall"):
    view = st.segmented_control(
        "View",
        VIEWS,
        default=LIST,
        required=True,
        key="view",
        bind="query-params",
        label_visibility="collapsed",
    )
    if view == LIST:
        review.show_list(here, measure)
    elif not model:
        text.quiet("This needs a trained model.")
    elif view == MAP:
        review.show_map(current, card)
    else:
        suspect_marks.show_suspects(model)
        suspect_marks.warn_if_suspect(model, card)
    review.show_progress(current, here)
with detail:
    if here.is_end:
        review.show_end(here)
        card_view.show_no_card(current, here)
    else:
        card_view.show_cards(current, here, exam)
