"""Models side by side, on the same held-out examinees."""

import pandas as pd
import streamlit as st
from streamlit.column_config import NumberColumn, TextColumn

from grading.evaluation import comparison
from grading.evaluation.intervals import share_of
from grading.policy.thresholds import Thresholds
from grading.ui.common import charts, tables, text
from grading.workflow.access import people
from grading.workflow.policies import thresholds
from grading.workflow.policies.thresholds import ModelRecord, Trial

_SHOWN_ROWS = 500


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
    trials = thresholds.shared_trials([tested[i] for i in chosen])
    if len(trials) < 2 or trials[0].rows.empty:
        text.notice("info", "Choose two or more models that had some of the same examinees held out.")
        return

    rows = trials[0].rows
    text.quiet(
        f"On the same {text.count(len(rows), 'response')} of {text.count(rows['examinee_id'].nunique(), 'examinee')}, "
        "held out from all of these models. Each threshold is picked on these very marks, which flatters them all."
    )
    outcomes = [comparison.at_equal_error(trial.rows, per_hundred / 100, guards=guards) for trial in trials]
    best_first = sorted(range(len(trials)), key=lambda at: -outcomes[at]["scored"].sum())
    trials, outcomes = [trials[at] for at in best_first], [outcomes[at] for at in best_first]
    most, next_most = (int(outcome["scored"].sum()) for outcome in outcomes[:2])
    text.notice(
        "info",
        f"At this error {trials[0].tested.label} scores {most:,} of {len(rows):,}, and "
        f"{trials[1].tested.label} scores {next_most:,}. Where their intervals overlap, the difference may be chance.",
    )
    _show_work_saved(trials, outcomes, per_hundred / 100, guards=guards)
    curves, by_item = st.columns(2, gap="medium")
    with curves:
        st.header("Errors against workload", anchor=False)
        # The majority baseline has nothing to trade: it is the one point where it scores everything.
        drawn = {
            t.tested.label: t.curve(Thresholds(0, guards=guards)).head(1 if t.tested.is_yardstick else None)
            for t in trials
        }
        charts.show(charts.trade_offs(drawn))
    with by_item:
        st.header("Scored by item, at that error", anchor=False)
        _show_by_item(trials, outcomes)
    _show_changes(trials)


def _show_work_saved(
    trials: list[Trial], outcomes: list[pd.DataFrame], error_rate: float, *, guards: bool
) -> None:
    lines = []
    for trial, outcome in zip(trials, outcomes, strict=True):
        scored, total = int(outcome["scored"].sum()), len(outcome)
        by_examinee = outcome["scored"].groupby(trial.rows["examinee_id"])
        share = share_of(by_examinee.sum().to_numpy(), by_examinee.size().to_numpy())
        lines.append(
            {
                "Model": trial.tested.label,
                "Scored by the machine": f"{scored:,} of {total:,} ({scored / total:.1%})",
                "95% interval": f"{share.low:.1%} to {share.high:.1%}",
                "Wrong": f"{outcome['wrong'].sum():,} of {scored:,}",
                "hours": scored / total * 1000 * people.seconds_per_mark() / 3600,
                "Threshold": comparison.lowest_threshold(trial.rows, error_rate, guards=guards),
                "right": f"{outcome['right'].sum():,} of {total:,}",
            }
        )
    columns = {
        "hours": NumberColumn(
            "Hours saved per 1,000", format="%.2f", help="At the pace set on the Threshold page."
        ),
        "Threshold": NumberColumn(format="%.4f"),
        "right": TextColumn(
            "Right, if it scored all", help="If every suggestion were taken, however unsure."
        ),
    }
    tables.show(pd.DataFrame(lines), columns)


def _show_by_item(trials: list[Trial], outcomes: list[pd.DataFrame]) -> None:
    table = outcomes[0].groupby("item_id", sort=False).size().to_frame("responses")
    for trial, outcome in zip(trials, outcomes, strict=True):
        counts = outcome.groupby("item_id", sort=False)[["scored", "wrong"]].sum().astype(str)
        table[trial.tested.label.removeprefix("Model ")] = (
            counts["scored"] + " (" + counts["wrong"] + " wrong)"
        )
    tables.show(table.reset_index(), height=380)


def _show_changes(trials: list[Trial]) -> None:
    st.header("What one fixed and the other broke", anchor=False)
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
