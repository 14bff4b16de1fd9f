"""Choosing what to train, and describing what has been trained."""

import pandas as pd
import streamlit as st

from grading.model import EPOCHS, LEARNING_RATES
from grading.policy.thresholds import Thresholds
from grading.settings import Recipe, Settings
from grading.ui import places, text
from grading.ui.slider import F1_HELP
from grading.workflow import thresholds, training
from grading.workflow.training import ModelRecord, TrainingData

_RECIPES: dict[Recipe, str] = {"fast": "Fast", "paper": "The paper's own (50 or more times slower)"}


def choose_settings() -> Settings:
    with st.expander("Advanced"):
        recipe = st.radio(
            "ACTA's recipe",
            _RECIPES,
            format_func=_RECIPES.__getitem__,
            horizontal=True,
            help="Both minimise the same loss. The paper's goes through every pair of responses separately.",
        )
        encoder = st.text_input(
            "Encoder",
            placeholder="The model's own",
            help="The language model to start from: a folder on this computer, or a name on the Hugging Face hub.",
        )
        with st.container(horizontal=True):
            own = "The recipe's own"
            epochs = st.number_input("Epochs", *EPOCHS, None, placeholder=own, help="Passes over the marks.")
            rate = st.number_input("Learning rate", *LEARNING_RATES, None, 1e-5, "%.7f", placeholder=own)
            seed = st.number_input("Seed", 0, 2**31, 0, help="The same seed and device give the same scores.")
    return Settings(
        encoder=encoder.strip() or None, recipe=recipe, epochs=epochs, learning_rate=rate, seed=seed
    )


def describe_data(data: TrainingData) -> str:
    learns = _sources(len(data.learn), data.learn["examinee_id"].nunique(), len(data.key))
    if data.held_out.empty:
        return f"It will learn from {learns}. There are too few uploaded marks to test it on."
    return (
        f"It will learn from {learns}. The last {text.count(data.held_out['examinee_id'].nunique(), 'examinee')} "
        f"({text.count(len(data.held_out), 'mark')}) will be held out to test it."
    )


def show_model(model: ModelRecord, sitting_names: dict[int, str]) -> None:
    sittings = ", ".join(sitting_names[i] for i in model.sitting_ids)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.heading(model.label)
            places.THRESHOLD.link("Choose a threshold", exam=model.exam_id, model=model.id)
            help_text = (
                "Train a copy that also learns from the held-out examinees. Nobody is left to test it on."
            )
            if model.held_out_digest and st.button("Refit on all marks", f"refit-{model.id}", help_text):
                training.start_refit(model)
                st.rerun()
        _show_results(model)
        text.quiet(
            f"Data: {_sources(model.marks, model.examinees, model.key_entries)}"
            f"{f'; from {sittings}' if sittings else ''}.\n"
            f"Settings: {_settings(model.settings)}.\n"
            f"Trained {text.moment(model.created_at)} in {text.duration(model.seconds)} on {model.device}."
        )


def _show_results(model: ModelRecord) -> None:
    trial = thresholds.trial(model)
    if trial.rows.empty:
        st.write("No held-out results: there were too few uploaded marks to test it on.")
    elif trial.tested != model:
        st.write(f"No held-out results of its own: it is model {trial.tested.number}, refitted on all marks.")
    else:
        f = trial.figures(Thresholds(model.info.default_threshold))
        f1 = "undefined" if pd.isna(f.f1) else f"{f.f1:.3f} (95% interval {f.f1_low:.3f} to {f.f1_high:.3f})"
        kappa = "undefined" if pd.isna(f.kappa) else f"{f.kappa:.3f}"
        st.markdown(
            f"On {text.count(f.examinees, 'held-out examinee')} at threshold {f.threshold:g}: "
            f"**{f.unmatched:,} of {f.responses:,}** need a human. Of {f.matched:,} matched, "
            f"**{f.wrongly_credited:,}** wrongly credited and **{f.wrongly_refused:,}** wrongly refused; "
            f"{'macro F1' if f.macro else 'F1'} {f1}, kappa {kappa}.",
            help=F1_HELP,
        )


def _sources(marks: int, examinees: int, key_entries: int) -> str:
    key = f" and {text.count(key_entries, 'key entry', 'key entries')}" if key_entries else ""
    return f"{text.count(marks, 'mark')} of {text.count(examinees, 'examinee')}{key}"


def _settings(settings: Settings) -> str:
    parts = [f"encoder {settings.encoder}"] if settings.encoder else []
    if settings.epochs:
        parts += [f"{settings.recipe} recipe", text.count(settings.epochs, "epoch")]
        parts += [f"learning rate {settings.learning_rate:g}"]
    return ", ".join([*parts, f"seed {settings.seed}"])
