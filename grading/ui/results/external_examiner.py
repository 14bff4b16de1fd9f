"""The external examiner's sample of scripts, and their verdict."""

import streamlit as st

from grading.ui.common import controls, text
from grading.workflow.results import external_examiner
from grading.workflow.results.external_examiner import LONGEST_VERDICT, MOST_SCRIPTS, USUAL_SCRIPTS
from grading.workflow.results.standings import Standings


def show_external_examiner(shown: Standings, file_name: str) -> None:
    scripts, verdict = st.columns(2, gap="large")
    with scripts, text.errors_shown():
        _offer_sample(shown, file_name)
    with scripts, text.errors_shown():
        _look_up_script(shown)
    with verdict:
        _ask_for_verdict(shown)
    for each in external_examiner.verdicts(shown):
        with st.container(border=True, gap="xsmall"):
            text.heading(each.source)
            st.text(each.words)
            text.quiet(f"Recorded by {each.recorded_by} on {text.moment(each.recorded_at)}.")


def _offer_sample(shown: Standings, file_name: str) -> None:
    text.quiet(
        "One PDF of whole scripts from the top, the middle, the borderline and the fails, with the questions, the "
        "scheme and the scores. Each script has a code in place of a name."
    )
    if problem := external_examiner.not_ready(shown):
        text.notice("info", problem)
        return
    with controls.row("bottom"):
        each = controls.number(
            "Scripts in each band", 1, MOST_SCRIPTS, USUAL_SCRIPTS, key="scripts-in-band", width=170
        ).required()
        controls.download(
            "Download the scripts", lambda: external_examiner.sample_file(shown, each), file_name
        )


def _look_up_script(shown: Standings) -> None:
    code = st.text_input("Whose script is it?", placeholder="Type its code", max_chars=20, width=260)
    if code.strip():
        text.notice("info", f"It is examinee {external_examiner.examinee_of(shown.sitting, code)}'s.")


def _ask_for_verdict(shown: Standings) -> None:
    key = f"{controls.fresh_key('verdict')}-{shown.sitting.id}"
    examiner = st.text_input(
        "External examiner's name", key=f"{key}-name", max_chars=200, persist_state="session"
    )
    words = st.text_area(
        "Their verdict", key=f"{key}-words", max_chars=LONGEST_VERDICT, persist_state="session"
    )
    if st.button(
        "Record the verdict", help="It goes into the history and the board report, and cannot be changed."
    ):
        with text.errors_shown():
            external_examiner.record_verdict(shown, examiner, words)
            controls.reset("verdict")
            st.rerun()
