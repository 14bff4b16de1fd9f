"""Setting the pass mark, by typing it or adopting a method's, and how items count."""

import math
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.column_config import NumberColumn, SelectboxColumn, TextColumn

from grading.common.errors import UserError
from grading.evaluation.attempts import RULES
from grading.evaluation.totals import COUNTS, TREATMENTS
from grading.reports.figures import number, rounded
from grading.ui.common import controls, layout, tables, text
from grading.ui.common.differences import show_differences
from grading.ui.results import pass_mark_methods, totals
from grading.ui.results.judges import show_estimates
from grading.workflow.exams import exams
from grading.workflow.results import standard_setting, standings
from grading.workflow.results.standings import Standings

TAB = "Pass mark and items"
_COLUMNS = {
    "item_id": TextColumn("Item", disabled=True),
    "full_marks": NumberColumn("Full marks", disabled=True, help="They are set on the Scheme page."),
    "weight": NumberColumn("Weight", required=True, help="Its scores are multiplied by this."),
    "treatment": SelectboxColumn(
        "In totals",
        options=TREATMENTS,
        required=True,
        width=120,
        help="A withdrawn item is left out. One credited to all gives everyone its full marks.",
    ),
    "question": TextColumn("Question", disabled=True),
}


def show_editor(now: Standings) -> None:
    name = f"{now.sitting.id}-{hash(repr(now.standard))}"
    left, right = st.columns(2, gap="large")
    with left:
        entry = controls.row("bottom")
        attempt = _ask_for_attempt(now, name)
    controls.fold("Judges' estimates, for modified Angoff", "judges", lambda: show_estimates(now))
    with st.expander("Item weights, withdrawn items and the margin"):
        others = _changed(now, attempt | _ask_for_items(now, name) | _ask_for_margin(now, name))
    with entry:
        changes = _ask_for_pass_mark(now, name, others) | others
    with left, text.errors_shown():
        after = standings.under_standard(now.sitting, **changes) if changes else now
        if changes:
            text.notice("info", "This is a preview. Nothing changes until you apply it.")
        _describe(after, is_preview=bool(changes))
        if changes:
            _summarise(now, after)
        with right:
            pass_mark_methods.compare(after, f"standard-why-{name}", can_adopt=not others)


def _changed(now: Standings, wanted: dict[str, Any]) -> dict[str, Any]:
    return {field: value for field, value in wanted.items() if value != getattr(now.standard, field)}


def _ask_for_pass_mark(now: Standings, name: str, others: dict[str, Any]) -> dict[str, Any]:
    """The button applies `others` too. Returns the pass mark, if it is a change."""

    def typed() -> dict[str, Any]:
        return _changed(now, {"pass_mark": st.session_state[f"pass-mark-{name}"]})

    def apply() -> None:
        why, changes = st.session_state[f"standard-why-{name}"], typed() | others
        with layout.errors_remembered():
            if not changes:
                raise UserError("There is no change to apply. Type a pass mark first.")
            if not why.strip():
                raise UserError("The history needs a reason for this change. Type one, then apply it.")
            standings.change_standard(now.sitting, why=why, seen=controls.version_seen(), **changes)
            layout.remember("The change is applied to the current standings.")

    st.session_state.setdefault(f"pass-mark-{name}", now.standard.pass_mark)
    st.number_input(
        "Pass mark",
        value=None,
        step=0.5,
        format="%g",
        key=f"pass-mark-{name}",
        placeholder=f"Of {number(now.possible)}",
        help="In marks of the weighted total. A total equal to it passes.",
        width=115,
    )
    st.text_input("Reason for the change", key=f"standard-why-{name}", max_chars=1000)
    is_main = now.standard.pass_mark is None or typed() or others
    st.button("Apply the change", type="primary" if is_main else "secondary", on_click=apply)
    return typed()


def _ask_for_attempt(now: Standings, name: str) -> dict[str, Any]:
    if not now.has_repeats:
        return {}
    label, first = "Which of an examinee's attempts counts?", RULES.index(now.standard.attempt)
    return {"attempt": st.radio(label, RULES, first, "The {}".format, f"attempt-{name}", horizontal=True)}


def _ask_for_margin(now: Standings, name: str) -> dict[str, Any]:
    st.session_state.setdefault(f"margin-{name}", now.standard.margin)
    margin = st.number_input(
        "Margin",
        value=None,
        step=0.5,
        format="%g",
        key=f"margin-{name}",
        placeholder="One standard error",
        help="How many marks above the pass mark is still near it. Left empty, it is one standard error of "
        "measurement: roughly how far a total would move by chance on another paper of the same kind.",
        width=260,
    )
    return {"margin": margin}


def _ask_for_items(now: Standings, name: str) -> dict[str, Any]:
    text.quiet(
        "Double-click a cell to change it, then give a reason and apply the change above. Questions and full marks "
        "are set on the Scheme page."
    )
    edited: pd.DataFrame = st.data_editor(
        now.items[list(_COLUMNS)],
        column_config=tables.COLUMNS | _COLUMNS,
        hide_index=True,
        height=350 if len(now.items) > 9 else "auto",
        key=f"items-{name}",
    )
    unusual = {
        ("weights", "weight"): edited["weight"] != 1,
        ("treatments", "treatment"): edited["treatment"] != COUNTS,
    }
    return {
        field: edited[rows].set_index("item_id")[column].to_dict()
        for (field, column), rows in unusual.items()
    }


def _describe(shown: Standings, *, is_preview: bool) -> None:
    text.heading(totals.passes_in_words(shown))
    if (pass_mark := shown.standard.pass_mark) is None:
        text.quiet("Type a pass mark and your reason, or adopt one from a method.")
        return
    if pass_mark > shown.possible:
        text.notice("warning", "The pass mark is above the points available, so nobody can pass. Lower it.")
    if not is_preview and (how := standard_setting.how_set(shown)):
        layout.link_to_next_step(
            next(e for e in exams.all_exams() if e.id == shown.sitting.exam_id), shown.sitting
        )
        by = f", by {how.who} on {text.moment(how.when)}" if how.when else ""
        text.quiet(f"How it was set: {how.method}{by}. {how.reason}".strip())
    text.quiet(_who_is_near(shown))


def _who_is_near(shown: Standings) -> str:
    complete = f"{shown.totals['total'].notna().sum():,} complete of {text.count(len(shown.totals), 'total')}"
    if math.isnan(shown.sem) and shown.standard.margin is None:
        near = (
            f"Everyone counts as near the pass mark, since its margin cannot be worked out from {complete}."
        )
    else:
        near = (
            f"{shown.at_risk.sum():,} of {text.count(len(shown.totals), 'examinee')} are below the pass mark or near "
            f"it, which means no more than {rounded(shown.margin)} above it."
        )
    waiting = shown.unchecked["answer_id"].nunique()
    check = (
        f" Before a release, a person must check {text.count(waiting, 'answer')} of theirs."
        if waiting
        else ""
    )
    if math.isnan(shown.sem):
        return near + check
    return (
        f"{near}{check} The standard error of measurement is {rounded(shown.sem)}, and reliability (Cronbach's "
        f"alpha) is {rounded(shown.reliability)}, from {complete}."
    )


def _summarise(now: Standings, after: Standings) -> None:
    changes = standings.differences(now, after)
    with st.expander("Whose total or result would change"):
        show_differences(changes)
