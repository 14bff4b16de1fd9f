"""Set the pass mark, release a sitting's results, and hear appeals."""

import streamlit as st

from grading.ui.common import jobs, layout
from grading.ui.results import (
    appeals,
    downloads,
    fairness,
    gradebooks,
    history,
    releasing,
    standard,
    standing,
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

totals, responses, rules, release, gradebook, appeal, groups, log = st.tabs(
    [
        standing.TAB,
        "Scores by response",
        standard.TAB,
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
if totals.open:
    with totals:
        shown = standing.choose_standings(exam, sitting, busy=busy)
        standing.show_counts(shown)
        downloads.show_downloads(exam, shown)
        standing.show_totals(shown)
if responses.open:
    with responses:
        standing.show_scores(standing.choose_standings(exam, sitting, busy=busy))
if rules.open:
    with rules:
        standard.show_editor(standings.current(sitting))
if release.open:
    with release:
        releasing.show_release(standings.current(sitting))
if gradebook.open:
    with gradebook:
        gradebooks.show_gradebook(exam, standing.choose_standings(exam, sitting, busy=busy))
if appeal.open:
    with appeal:
        appeals.show_appeal(sitting)
if groups.open:
    with groups:
        fairness.show_fairness(standing.choose_standings(exam, sitting, busy=busy))
if log.open:
    with log:
        history.show_history(exam)
