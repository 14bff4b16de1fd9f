"""Backups, erasing, and who may do what."""

import streamlit as st

from grading.common.errors import DamagedDatabase
from grading.ui.common import layout, text
from grading.ui.office import backups, erasure, team

row = layout.title_row("Office")
layout.show_remembered()
try:
    known = layout.usable_exams()
except DamagedDatabase as error:
    text.notice("error", str(error))
    backups.show_kept()
    st.stop()
with row:
    exam = layout.choose_exam(known) if known else None

backing_up, erase, people = st.tabs(
    ["Backups", "Erase", "Team"], key="view", bind="query-params", on_change="rerun"
)
if backing_up.open:
    with backing_up:
        with st.container(), text.errors_shown():
            backups.offer_backing_up(exam)
        backups.show_kept()
if erase.open:
    with erase:
        if exam:
            erasure.offer_erasing(exam)
        erasure.show_log()
if people.open:
    with people:
        if exam:
            team.show(exam)
        else:
            text.notice("info", "There is no exam yet. Roles are given for each exam.")
