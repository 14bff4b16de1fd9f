"""The files of a release, or of the sitting as it stands."""

from collections.abc import Callable
from typing import Literal

import pandas as pd
import streamlit as st

from grading import files
from grading.workflow.access import rights
from grading.workflow.exams.exams import Exam
from grading.workflow.results import board, result_tables, standings
from grading.workflow.results.standings import Standings

_Look = Literal["primary", "secondary", "tertiary"]


def show_downloads(exam: Exam, shown: Standings) -> None:
    def afresh() -> Standings:
        """Read when the button is pressed, so that a draft has every mark given since the page was drawn."""
        return shown if shown.release else standings.current(shown.sitting)

    def offer(label: str, name: str, make: Callable[[], bytes], look: _Look = "tertiary") -> None:
        lead = f"release-{shown.release.number}-" if shown.release else ""
        file_name = result_tables.file_name(exam, shown.sitting, lead + name)
        st.download_button(
            label, rights.bound(make), file_name, type=look, icon=":material/download:", on_click="ignore"
        )

    def offer_csv(title: str, name: str, table: Callable[[Standings], pd.DataFrame]) -> None:
        offer(f"{title} (CSV)", f"{name}.csv", lambda: files.to_csv(table(afresh())))

    look: _Look = "primary" if shown.policy or shown.release else "secondary"
    with st.container(horizontal=True, vertical_alignment="center"):
        offer(
            "Scores and totals (Excel)",
            "results.xlsx",
            lambda: files.to_excel(result_tables.sheets(afresh())),
            look,
        )
        offer("Report for the exam board (HTML)", "report.html", lambda: board.report(afresh()), "secondary")
        offer_csv("Scores by response", "scores", result_tables.response_table)
        offer_csv("Totals by examinee", "totals", result_tables.totals)
        offer_csv("Examinees by items", "examinees-by-items", result_tables.wide_table)
