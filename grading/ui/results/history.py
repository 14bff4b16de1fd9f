"""Who decided what, when and why."""

from streamlit.column_config import TextColumn

from grading import files
from grading.ui.common import controls, tables, text
from grading.workflow.exams.exams import Exam
from grading.workflow.results import result_tables

_SHOWN_LINES = 1000
COLUMNS = {
    "when": "When",
    "who": "Who",
    "action": "What",
    "sitting": "Sitting",
    "examinee_id": TextColumn(
        "Examinee", help="Empty when the decision covers everyone who gave that answer."
    ),
    "detail": "Detail",
    "why": TextColumn("Why", width="large"),
}


def show_history(exam: Exam) -> None:
    lines = result_tables.history_table(exam.id, most=_SHOWN_LINES + 1)
    with controls.row():
        text.quiet(
            "Every sitting of this exam, newest first. Lines are only ever added: an undo is a line too."
        )
        controls.download(
            "Whole history (CSV)", lambda: files.to_csv(result_tables.history_table(exam.id)), "history.csv"
        )
    tables.show(lines.head(_SHOWN_LINES), COLUMNS, height=430 if len(lines) > 11 else "content")
    if len(lines) > _SHOWN_LINES:
        text.quiet(f"This table stops at {_SHOWN_LINES:,} lines. The download has them all.")
