"""Weigh errors against human workload, and save the choice as a policy."""

from dataclasses import replace

import streamlit as st

from grading.ui import jobs, layout, places, text, tradeoffs
from grading.ui.slider import live_slider
from grading.workflow import thresholds, training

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
    if model.id < newest.id and st.button(f"See the newest, model {newest.number}", type="tertiary"):
        places.THRESHOLD.go(exam=exam.id, model=newest.id)
trial, limits = thresholds.trial(model), thresholds.draft(model)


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
    st.stop()

with st.container(horizontal=True, vertical_alignment="center"):
    refitted = f"These figures describe model {trial.tested.number}, not its refitted copy, which will do the scoring. "
    own = (
        f" The slider leaves out {text.count(len(limits.by_item), 'item')} set below."
        if limits.by_item
        else ""
    )
    text.quiet(f"{refitted if trial.tested != model else ''}Measured on {trial.source}.{own}")
    overlays = tradeoffs.choose_overlays(trial)
    workload = tradeoffs.choose_workload(exam)
    tradeoffs.save_button(exam, model, limits)

live_slider(
    key=f"slider-{model.id}",
    threshold=limits.overall,
    measure=model.info.measure,
    label=trial.tested.label,
    curve=trial.curve(limits.by_item),
    overlays=overlays,
    workload=workload,
    on_release=keep,
)
with st.container():
    tradeoffs.show_errors(trial, limits)
tradeoffs.edit_items(exam, model, trial, limits)
tradeoffs.show_calibration(trial)

if saved := thresholds.saved_policies(exam):
    st.subheader("Saved policies", anchor=False)
    text.quiet("\n".join(f"{p.label}, saved by {p.who} on {text.moment(p.created_at)}" for p in saved))
    places.AUDIT.link("Audit the scores", exam=exam.id)
