"""Which scores and totals a change moves."""

import streamlit as st
from streamlit.column_config import NumberColumn, TextColumn

from grading.ui.common import tables, text
from grading.workflow.exams.exams import Sitting
from grading.workflow.marking import machine_scoring
from grading.workflow.marking.machine_scoring import Candidate
from grading.workflow.models import training
from grading.workflow.policies import guarantees
from grading.workflow.results import standings
from grading.workflow.results.standings import Differences, Standings

_SHOWN_ROWS = 500
_NO_SCORE = "Empty while a response needs a human, which is not a zero."
_COLUMNS = {
    "before": NumberColumn("Score before", help=_NO_SCORE),
    "after": NumberColumn("Score after", help=_NO_SCORE),
    "total_before": NumberColumn("Total before", help=_NO_SCORE),
    "total_after": NumberColumn("Total after", help=_NO_SCORE),
    "result_before": TextColumn("Result before"),
    "result_after": TextColumn("Result after"),
}


def show_differences(changes: Differences) -> None:
    text.heading(changes.summary)
    flips_first = changes.totals.loc[changes.flips.sort_values(ascending=False, kind="stable").index]
    for rows in (changes.scores, flips_first):
        if len(rows):
            tables.show(rows.head(_SHOWN_ROWS), _COLUMNS, height=220 if len(rows) > 5 else "auto")
    if max(len(changes.scores), len(changes.totals)) > _SHOWN_ROWS:
        text.quiet(f"These tables stop at {_SHOWN_ROWS:,} rows.")


def preview_other_guards(sitting: Sitting, offered: Candidate) -> bool:
    """Shows what a model with another version of the guards would change. Returns False while that is unknown."""
    now = machine_scoring.under_other_guards(sitting, offered.model)
    if now is None:
        return True
    text.heading(f"What would change in {sitting.name}")
    after = machine_scoring.preview(now, offered)
    if after is None:
        if st.button("See what it would score", f"preview-{sitting.id}"):
            training.start_scoring(offered.model)
            st.rerun()
        return False
    note_other_guards(now, offered)
    show_differences(standings.differences(now, after))
    return True


def note_other_guards(now: Standings, offered: Candidate) -> None:
    version = offered.model.settings.guards_version
    if now.policy and now.policy.guards_version != version:
        had = guarantees.guarantee(now.policy.model, now.policy.thresholds)
        lost = had and not guarantees.guarantee(offered.model, offered.thresholds)
        text.notice(
            "warning" if lost else "info",
            f"The guards would change from version {now.policy.guards_version} to version {version}."
            + (" The guarantee does not carry over: test it again on the Threshold page." if lost else ""),
        )
