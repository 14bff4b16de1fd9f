"""The files of a release, or of the sitting as it stands."""

from collections.abc import Callable

import pandas as pd

from grading import files
from grading.ui.common import controls
from grading.workflow.exams.exams import Exam
from grading.workflow.results import board, result_tables, standings
from grading.workflow.results.standings import Standings


def file_name(exam: Exam, shown: Standings, ending: str) -> str:
    lead = f"release-{shown.release.number}-" if shown.release else ""
    return result_tables.file_name(exam, shown.sitting, lead + ending)


def show_downloads(exam: Exam, shown: Standings) -> None:
    def afresh() -> Standings:
        """A draft is read when the button is pressed, so it has every mark given since the page was drawn."""
        return shown if shown.release else standings.current(shown.sitting)

    def offer(label: str, ending: str, make: Callable[[], bytes], look: controls.ButtonType) -> None:
        controls.download(label, make, file_name(exam, shown, ending), look)

    def offer_csv(title: str, name: str, table: Callable[[Standings], pd.DataFrame]) -> None:
        offer(f"{title} (CSV)", f"{name}.csv", lambda: files.to_csv(table(afresh())), "tertiary")

    def workbook() -> bytes:
        return files.to_excel(result_tables.sheets(afresh()))

    is_scored = shown.policy or shown.release
    with controls.row():
        offer("Scores and totals (Excel)", "results.xlsx", workbook, "primary" if is_scored else "secondary")
        offer("Report for the exam board (HTML)", "report.html", lambda: board.report(afresh()), "secondary")
        offer_csv("Scores by response", "scores", result_tables.response_table)
        offer_csv("Totals by examinee", "totals", result_tables.totals)
        offer_csv("Examinees by items", "examinees-by-items", result_tables.wide_table)
