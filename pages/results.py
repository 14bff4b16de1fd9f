"""Set the pass mark, release a sitting's results, and hear appeals."""

import streamlit as st

from grading.ui.common import jobs, layout
from grading.ui.results import (
    appeals,
    downloads,
    fairness,
    gradebooks,
    history,
    pass_mark,
    release_form,
    totals,
)
from grading.workflow.results import standings

title = layout.title_row("Results")
with title:
    layout.choose_name()
exam = layout.require_exam(title)
sitting = layout.require_sitting(title, exam)
layout.show_remembered()
with st.container():
    busy = jobs.show_jobs(exam)

by_examinee, responses, rules, release, gradebook, appeal, groups, log = st.tabs(
    [
        totals.TAB,
        "Scores by response",
        pass_mark.TAB,
        "Release",
        gradebooks.TAB,
        "Appeal",
        "Fairness",
        "History",
    ],
    key="tab",
    bind="query-params",
    on_change="rerun",
)
if by_examinee.open:
    with by_examinee:
        shown = totals.choose_standings(exam, sitting, busy=busy)
        totals.show_counts(shown)
        downloads.show_downloads(exam, shown)
        totals.show_totals(shown)
if responses.open:
    with responses:
        totals.show_scores(totals.choose_standings(exam, sitting, busy=busy))
if rules.open:
    with rules:
        pass_mark.show_editor(standings.current(sitting))
if release.open:
    with release:
        release_form.show_release(standings.current(sitting))
if gradebook.open:
    with gradebook:
        gradebooks.show_gradebook(exam, totals.choose_standings(exam, sitting, busy=busy))
if appeal.open:
    with appeal:
        appeals.show_appeal(sitting)
if groups.open:
    with groups:
        fairness.show_fairness(totals.choose_standings(exam, sitting, busy=busy))
if log.open:
    with log:
        history.show_history(exam)
