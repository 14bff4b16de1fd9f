"""Models side by side, on the same held-out examinees."""

from functools import lru_cache

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.column_config import NumberColumn, TextColumn

from grading.evaluation import comparison
from grading.evaluation.intervals import share_of
from grading.policy.thresholds import Thresholds
from grading.ui.common import charts, controls, tables, text
from grading.workflow.access import people
from grading.workflow.policies import thresholds
from grading.workflow.policies.thresholds import ModelRecord, Trial

Trials = tuple[Trial, ...]
_SHOWN_ROWS = 500
_WORK_COLUMNS = {
    "hours": NumberColumn(
        "Hours saved per 1,000", format="%.2f", help="At the pace set on the Threshold page."
    ),
    "Threshold": NumberColumn(format="%.4f"),
    "right": TextColumn("Right, if it scored all", help="If every suggestion were taken, however unsure."),
}


def show_comparison(models: list[ModelRecord]) -> None:
    tested = {model.id: model for model in models if model.held_out_digest}
    if len(tested) < 2:
        text.notice("info", "Comparing takes two models with held-out results. Train another, under Train.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect("Models", tested, list(tested)[:6], lambda i: tested[i].label)
        per_hundred = st.number_input(
            "Wrong scores allowed in 100",
            0.0,
            50.0,
            1.0,
            0.5,
            "%.1f",
            "wrong",
            bind="query-params",
            width=230,
        )
        guards = st.toggle("With guards", True, key="guarded", bind="query-params")
    shared = thresholds.shared_trials([tested[i] for i in chosen])
    if len(shared) < 2 or shared[0].rows.empty:
        text.notice("info", "Choose two or more models that had some of the same examinees held out.")
        return

    rows = shared[0].rows
    text.quiet(
        f"On the same {text.count(len(rows), 'response')} of {text.count(rows['examinee_id'].nunique(), 'examinee')}, "
        "held out from all of these models. Each threshold is picked on these very marks, which flatters them all."
    )
    error_rate = per_hundred / 100

    def scored(trial: Trial) -> int:
        return int(trial.at_equal_error(error_rate, guards=guards)["scored"].sum())

    trials = tuple(sorted(shared, key=scored, reverse=True))
    text.notice(
        "info",
        f"At this error {trials[0].tested.label} scores {scored(trials[0]):,} of {len(rows):,}, and "
        f"{trials[1].tested.label} scores {scored(trials[1]):,}. "
        "Where their intervals overlap, the difference may be chance.",
    )
    tables.show(_work_saved(trials, error_rate, guards, people.seconds_per_mark()), _WORK_COLUMNS)
    curves, by_item = st.columns(2, gap="medium")
    with curves:
        st.header("Errors against workload", anchor=False)
        charts.show(_trade_offs(trials, guards))
    with by_item:
        st.header("Scored by item, at that error", anchor=False)
        tables.show(_by_item(trials, error_rate, guards), height=380)
    controls.fold("What one fixed and the other broke", "fixed", lambda: _show_changes(trials))


@lru_cache(1)
def _work_saved(trials: Trials, error_rate: float, guards: bool, seconds_per_mark: int) -> pd.DataFrame:
    lines = []
    for trial in trials:
        outcome = trial.at_equal_error(error_rate, guards=guards)
        scored, total = int(outcome["scored"].sum()), len(outcome)
        by_examinee = outcome["scored"].groupby(trial.rows["examinee_id"])
        share = share_of(by_examinee.sum().to_numpy(), by_examinee.size().to_numpy())
        lines.append(
            {
                "Model": trial.tested.label,
                "Scored by the machine": f"{scored:,} of {total:,} ({scored / total:.1%})",
                "95% interval": f"{share.low:.1%} to {share.high:.1%}",
                "Wrong": f"{outcome['wrong'].sum():,} of {scored:,}",
                "hours": scored / total * 1000 * seconds_per_mark / 3600,
                "Threshold": comparison.lowest_threshold(trial.rows, error_rate, guards=guards),
                "right": f"{outcome['right'].sum():,} of {total:,}",
            }
        )
    return pd.DataFrame(lines)


@lru_cache(1)
def _trade_offs(trials: Trials, guards: bool) -> Figure:
    """The majority baseline has nothing to trade: it is the one point where it scores everything."""
    rules = Thresholds(0, guards=guards)
    return charts.trade_offs(
        {t.tested.label: t.curve(rules).head(1 if t.tested.is_yardstick else None) for t in trials}
    )


@lru_cache(1)
def _by_item(trials: Trials, error_rate: float, guards: bool) -> pd.DataFrame:
    table = trials[0].rows.groupby("item_id", sort=False).size().to_frame("responses")
    for trial in trials:
        outcome = trial.at_equal_error(error_rate, guards=guards)
        counts = outcome.groupby("item_id", sort=False)[["scored", "wrong"]].sum().astype(str)
        table[trial.tested.label.removeprefix("Model ")] = (
            counts["scored"] + " (" + counts["wrong"] + " wrong)"
        )
    return table.reset_index()


def _show_changes(trials: Trials) -> None:
    by_label = {trial.tested.label: trial.rows for trial in trials}
    with st.container(horizontal=True):
        before = st.selectbox("Going from", by_label, 1)
        after = st.selectbox("to", by_label, 0)
    text.quiet("By each model's suggestion, at any threshold. Having no suggestion counts as not right.")
    columns = {"before": NumberColumn("From"), "after": NumberColumn("To")}
    changes = comparison.fixed_and_broken(by_label[before], by_label[after])
    for place, word, rows in zip(st.columns(2, gap="medium"), ["Fixed", "Broken"], changes, strict=True):
        with place:
            text.heading(f"{word}: {len(rows):,} of {len(by_label[before]):,}")
            tables.show(rows[["item_id", "response", "mark", "before", "after"]].head(_SHOWN_ROWS), columns)
