"""Weigh errors against human workload, and save the choice as a policy."""

from dataclasses import replace

import streamlit as st

from grading.ui.common import jobs, layout, navigation, text
from grading.ui.common.guarantee import status
from grading.ui.threshold import guarantee, tradeoffs, weak_spots
from grading.ui.threshold.slider import live_slider
from grading.workflow.models import training
from grading.workflow.policies import thresholds

title = layout.title_row("Threshold")
exam = layout.require_exam(title)
with st.container():
    busy = jobs.show_jobs(exam)
    layout.show_remembered()
models = training.trained_models(exam)
if not models and busy:
    text.notice("info", "The slider will appear here as soon as the first model is ready.")
    st.stop()
if not models:
    layout.stop_at_next_step(exam, "A threshold belongs to a model, and this exam has none yet.")

with title:
    newest = training.newest_for_use(models)
    model = layout.choose("Model", models, lambda model: model.label, default=newest.id)
    if model.id < newest.id and st.button(
        f"See the newest, model {newest.number}", icon=":material/new_releases:"
    ):
        navigation.THRESHOLD.go(exam=exam.id, model=newest.id)
trial, limits = thresholds.trial(model), thresholds.draft(model)
saved = thresholds.saved_policies(exam)


def keep(threshold: float) -> None:
    thresholds.save_draft(model, replace(thresholds.draft(model), overall=threshold))


if trial.rows.empty:
    text.notice(
        "warning",
        "Nobody could be held out, so nothing is known of this model's errors. Keep the threshold high, "
        "or upload marked responses from more examinees and train again.",
    )
    chosen = st.slider(
        f"{model.info.measure.capitalize()} threshold", 0.0, 1.0, limits.overall, 0.001, "%.3f"
    )
    if chosen != limits.overall:
        keep(chosen)
        st.rerun()
    tradeoffs.save_button(exam, model, limits)
else:
    words, actions = st.columns([1, 1], vertical_alignment="center")
    with words:
        refitted = (
            f"These figures describe model {trial.tested.number}, not the refitted copy that will score. "
        )
        own = (
            f" The slider leaves out {text.count(len(limits.by_item), 'item')} set below."
            if limits.by_item
            else ""
        )
        guarded = f"{weak_spots.guard_status(limits)} {status(model, limits)}"
        text.quiet(f"{refitted if trial.tested != model else ''}Measured on {trial.source}.{own} {guarded}")
    with actions.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        if saved:
            navigation.AUDIT.link("Next: audit the scores", exam=exam.id)
        overlays = tradeoffs.choose_overlays(trial, limits)
        workload = tradeoffs.choose_workload(exam)
        tradeoffs.save_button(exam, model, limits)

    live_slider(
        key=f"slider-{model.id}",
        threshold=limits.overall,
        measure=model.info.measure,
        label=trial.tested.label,
        curve=trial.curve(limits),
        overlays=overlays,
        workload=workload,
        on_release=keep,
    )
    with st.container():
        tradeoffs.show_errors(trial, limits)

views = {
    "By item": lambda: tradeoffs.edit_items(exam, model, trial, limits),
    "Guarantee": lambda: guarantee.show_form(model, limits),
    "Guards": lambda: weak_spots.show_guards(model, trial, limits),
    "Gaming": lambda: weak_spots.show_gaming(exam, model, limits, busy=busy),
    "Try an answer": lambda: weak_spots.show_try(exam, model, limits),
    "Reliability": lambda: tradeoffs.show_calibration(trial),
}
tabs = st.tabs(list(views), key="show", bind="query-params", on_change="rerun")
for tab, show in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab, text.errors_shown():
            show()

if saved:
    st.header("Saved policies", anchor=False)
    for policy in saved:
        when = text.moment(policy.created_at)
        text.quiet(
            f"{policy.label}, saved by {policy.who} on {when}. {status(policy.model, policy.thresholds)}"
        )
    navigation.RESULTS.link(
        "The report for the exam board, which sets out this choice, is under Results", exam=exam.id
    )
