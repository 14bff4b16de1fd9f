"""Guards, gaming and trying an answer, on the Threshold page."""

from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.column_config import NumberColumn, TextColumn

from grading.policy.thresholds import Thresholds
from grading.ui.common import controls, evidence, policy_notices, tables, text
from grading.ui.common.deck.cards import stack
from grading.values.predictions import Evidence
from grading.workflow.exams import exams
from grading.workflow.exams.exams import Exam
from grading.workflow.policies import thresholds, weak_spots
from grading.workflow.policies.thresholds import ModelRecord, Trial

_GUARDS = {
    "negation": "Negation",
    "number": "Another number",
    "unit": "Another unit",
    "frequency": "Another frequency",
    "route": "Another route",
    "side": "The other side",
    "sign": "A sign or arrow",
    "opposite": "An opposite",
    "look-alike": "A look-alike term",
    "order": "Order or pairing",
    "list": "A list or hedge",
    "copy": "Copying the question",
    "unsupported": "A word that no credited answer has",
    "incomplete": "Something left out",
    "small word": "Another small word",
    "unfamiliar": "An unfamiliar answer",
    "few marks": "Too few marks",
    "language": "A language that guards cannot read",
}
_STOPPED = {
    "wrongly_credited": NumberColumn("Wrongly credited", help="Scores that it stops which were too high."),
    "wrongly_refused": NumberColumn("Wrongly refused", help="Scores that it stops which were too low."),
    "costs": NumberColumn("Right", help="Right scores that it sends to a human, which is its cost."),
}
_WRAPPED = {"response": TextColumn("Response", width=170), "reason": TextColumn("Reason", width=330)}
_EXAMPLES = 300


def guard_status(model: ModelRecord, rules: Thresholds) -> str:
    guards = f"Guards (version {model.settings.guards_version})"
    if rules.guards and rules.unguarded:
        return f"{guards} are off for {text.count(len(rules.unguarded), 'item')}."
    return f"{guards} are {'on' if rules.guards else 'off'}."


def show_guards(model: ModelRecord, trial: Trial, rules: Thresholds) -> None:
    with controls.row():
        on = st.toggle("Guards are on", rules.guards, f"guards-{model.id}-{rules.guards}")
        text.quiet(
            f"{policy_notices.guards_in_words(model)} A guard never gives a score. "
            "To switch them off for one item, use By item."
        )
    if on != rules.guards:
        thresholds.save_draft(model, replace(rules, guards=on))
        st.rerun()
    stopped = trial.stopped_by_guards(rules)
    titles = _GUARDS | {name: name.capitalize() for name in stopped["guard"].unique() if name not in _GUARDS}
    counts = stopped.groupby("guard")[["catches", *_STOPPED]].sum().reindex(list(titles), fill_value=0)
    summary, examples = st.columns([5, 6], gap="medium")
    with summary:
        text.heading(
            f"Of {len(trial.rows):,} held-out responses, they {'' if on else 'would '}stop "
            f"{counts['wrongly_credited'].sum():,} wrongly credited, "
            f"{counts['wrongly_refused'].sum():,} wrongly refused and {counts['costs'].sum():,} rightly scored."
        )
        table = counts.sort_values(["catches", "costs"], ascending=False, kind="stable").rename(titles)
        tables.show(table[list(_STOPPED)].rename_axis("Guard").reset_index(), _STOPPED)
    with examples:
        text.heading("What they stop, wrong scores first")
        listed = stopped.sort_values("catches", ascending=False, kind="stable").head(_EXAMPLES)
        rows = listed[["item_id", "response", "score", "mark"]].assign(reason=listed["guard_reason"])
        columns = {
            "score": NumberColumn("Model", help="The score that was stopped."),
            "mark": NumberColumn("Person"),
        }
        tables.show(rows, _WRAPPED | columns, row_height=tables.WRAPPING_HEIGHT)


def show_gaming(exam: Exam, model: ModelRecord, rules: Thresholds, *, busy: bool) -> None:
    saved = {policy.id: policy for policy in thresholds.saved_policies(exam)}
    with controls.row():
        chosen = st.selectbox(
            "Policy to try",
            [0, *saved],
            format_func=lambda i: saved[i].label if i else "As set on this page",
            label_visibility="collapsed",
            width=420,
        )
        text.quiet(
            "Answers made to fool the model, from this exam's own right answers and questions. None deserves credit."
        )
    if chosen:
        model, rules = saved[chosen].model, saved[chosen].thresholds
    report = weak_spots.gaming_report(model, rules)
    if report is None:
        if st.button("Make the gaming report"):
            weak_spots.start_gaming(model)
            st.rerun()
        if busy:
            text.notice("info", "Work is under way; its progress is at the top of this page.")
        return
    if report.empty:
        text.notice("info", "No item has a credited answer to build gamed ones from.")
        return

    unguarded = weak_spots.gaming_report(model, replace(rules, guards=False))
    without = (
        f" Without guards, {unguarded['credited'].sum():,}." if rules.guards and unguarded is not None else ""
    )
    text.heading(
        f"{_share(report['credited'])} of the gamed answers get credit. {guard_status(model, rules)}{without}"
    )
    listed = report.sort_values(["credited", "confidence"], ascending=False).head(_EXAMPLES)
    text.quiet("Examples: those that got credit first. An empty score means that it went to a human.")
    widths = {"response": TextColumn("Response", width=380), "reason": TextColumn("Reason", width=520)}
    tables.show(listed[["item_id", "response", "score", "reason"]], widths, row_height=tables.WRAPPING_HEIGHT)
    text.quiet("How many got credit, by item and by kind of trick.")
    rows = pd.concat([report.assign(item_id="All items"), report])
    table = rows.groupby(["item_id", "kind"], sort=False)["credited"].agg(_share).unstack(sort=False)
    tables.show(table.reset_index())


def show_try(exam: Exam, model: ModelRecord, rules: Thresholds) -> None:
    questions = exams.questions(exam)
    with st.container(horizontal=True):
        item_id = st.selectbox(
            "Item",
            questions,
            format_func=lambda item: f"{item} {questions[item][:60]}",
            key="try-item",
            persist_state="session",
            width=340,
        )
        typed = st.text_input(
            "Type any answer, and press Enter", max_chars=5000, key="try", persist_state="session"
        )
    text.quiet(questions[item_id])
    with st.spinner("Loading the model. After this, answers come at once."):
        # With nothing typed, this only warms the model up.
        card = weak_spots.try_answer(model, rules, item_id, typed or "an answer")
    if typed:
        reasons = Evidence.from_json(card["evidence"])
        st.html(stack(evidence.outcome_html(card), evidence.grounds_html(card, reasons)))


def _share(credited: pd.Series) -> str:
    return f"{credited.sum():,} of {len(credited):,} ({credited.mean():.1%})"
