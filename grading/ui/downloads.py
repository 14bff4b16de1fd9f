"""The files of a release, or of the sitting as it stands."""

import pandas as pd
import streamlit as st

from grading import files
from grading.workflow import board, results, rights, standings
from grading.workflow.exams import Exam
from grading.workflow.standings import Standings


def show_downloads(exam: Exam, shown: Standings) -> None:
    def afresh() -> Standings:
        """Read when the button is pressed, so that a draft has every mark given since the page was drawn."""
        return shown if shown.release else standings.current(shown.sitting)

    def sheets() -> dict[str, pd.DataFrame]:
        now = afresh()
        return {
            "Scores": results.response_table(now),
            "Totals": results.totals(now),
            "Examinees by items": results.wide_table(now),
        }

    lead = f"release-{shown.release.number}-" if shown.release else ""
    with st.container(horizontal=True):
        for label, name, make in [
            ("Scores and totals (Excel)", "results.xlsx", lambda: files.to_excel(sheets())),
            (
                "Scores by response (CSV)",
                "scores.csv",
                lambda: files.to_csv(results.response_table(afresh())),
            ),
            ("Totals by examinee (CSV)", "totals.csv", lambda: files.to_csv(results.totals(afresh()))),
            (
                "Examinees by items (CSV)",
                "examinees-by-items.csv",
                lambda: files.to_csv(results.wide_table(afresh())),
            ),
            ("Report for the exam board (HTML)", "report.html", lambda: board.report(afresh())),
        ]:
            main_action = name.endswith("xlsx") and bool(shown.policy or shown.release)
            st.download_button(
                label,
                rights.bound(make),
                results.file_name(exam, shown.sitting, lead + name),
                type="primary" if main_action else "secondary",
                icon=":material/download:",
                on_click="ignore",
            )
