"""Describing the models that an exam has."""

import pandas as pd
import streamlit as st

from grading.model import archive
from grading.policy.thresholds import Thresholds
from grading.training.adaptation.record import Adaptation, adaptation_in
from grading.ui.common import controls, navigation, policy_notices, teaching_material, text
from grading.ui.common.tables import F1_HELP
from grading.ui.models import deleting
from grading.workflow.access import rights
from grading.workflow.exams import exams
from grading.workflow.exams.exams import Exam
from grading.workflow.models import newer_guards, training, transfer, wording
from grading.workflow.models.training import ModelRecord
from grading.workflow.policies import thresholds


def show_model(exam: Exam, model: ModelRecord, sitting_names: dict[int, str]) -> None:
    adaptation = adaptation_in(model.settings.encoder) if model.settings.encoder else None
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.heading(model.label)
            navigation.THRESHOLD.link("Choose a threshold", exam=model.exam_id, model=model.id)
            help_text = (
                "Train a copy that also learns from the held-out examinees. Nobody is left to test it on."
            )
            refittable = model.held_out_digest and not model.origin
            if refittable and st.button("Refit on all marks", f"refit-{model.id}", help_text):
                training.start_refit(model)
                st.rerun()
            _show_export(model)
            deleting.offer_deleting(model)
        if model.version > 1:
            _show_erasure(exam, model)
        if warning := wording.language_warning(model.settings):
            text.notice("warning", warning)
        _show_results(model)
        _show_newer_guards(exam, model)
        if adaptation:
            teaching_material.show_perplexity(adaptation)
        when = text.moment(model.created_at)
        if model.origin:
            source, history = model.origin, f"Loaded {when}. Marks on blank responses are not counted."
        else:
            source = (
                ", ".join(sitting_names.get(i, "a removed sitting") for i in model.sitting_ids) or "the key"
            )
            history = f"Trained {when} in {text.duration(model.seconds)} on {model.device}."
        with st.expander(f"How it was made (guards version {model.settings.guards_version})", type="compact"):
            text.quiet(
                f"Data: {text.sources(model.marks, model.examinees, model.key_entries)}; from {source}.\n"
                f"Settings: {_settings(model, adaptation)}.\n{history}"
            )


def _show_newer_guards(exam: Exam, model: ModelRecord) -> None:
    policy_notices.offer_newer_guards(model)
    if newer_guards.has_older_guards(model) and (newer := newer_guards.successor(model)):
        own = {policy.id for policy in thresholds.saved_policies(exam) if policy.model == model}
        scored = [sitting.id for sitting in exams.sittings(exam) if sitting.policy_id in own]
        with controls.row():
            text.quiet(f"Model {newer.number} is this model with the newer guards.")
            if scored:
                navigation.MARKING.link(
                    "See what would change", exam=exam.id, sitting=scored[-1], task="Machine"
                )


def _show_erasure(exam: Exam, model: ModelRecord) -> None:
    text.quiet(f"Version {model.version}: erased examinees' answers have been taken out of it.")
    if model.was_tuned_on_erased:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.notice(
                "warning",
                "Its tuned weights were trained on those answers, and that cannot be undone. "
                "Retrain it, then delete this one unless a release rests on it.",
            )
            if st.button("Retrain", f"retrain-{model.id}"):
                training.start_retraining(exam, model)
                st.rerun()


def _show_results(model: ModelRecord) -> None:
    trial = thresholds.trial(model)
    if trial.rows.empty:
        st.write("No held-out results: there were too few marked examinees that it did not train on.")
    elif trial.tested != model:
        st.write(f"No held-out results of its own: it is model {trial.tested.number}, refitted on all marks.")
    else:
        f = trial.figures(Thresholds(model.info.default_threshold))
        f1 = (
            "undefined"
            if pd.isna(f.f1)
            else f"{_score(f.f1)} (95% interval {_score(f.f1_low)} to {_score(f.f1_high)})"
        )
        kappa = "undefined" if pd.isna(f.kappa) else f"{f.kappa:.3f}"
        st.markdown(
            f"On {text.count(f.examinees, 'held-out examinee')} at threshold {f.threshold:g}, with guards: "
            f"**{f.unmatched:,} of {f.responses:,}** need a human. Of {f.matched:,} machine-scored, "
            f"**{f.wrongly_credited:,}** wrongly credited and **{f.wrongly_refused:,}** wrongly refused; "
            f"{'macro F1' if f.macro else 'F1'} {f1}, kappa {kappa}.",
            help=F1_HELP,
        )


def _score(value: float) -> str:
    """Like the slider, it never rounds a figure up to perfect."""
    return f"{value if value == 1 else min(value, 0.999):.3f}"


def _show_export(model: ModelRecord) -> None:
    with st.popover("Export", key=f"export-{model.id}"):
        st.write("The file holds **students' answers** and their marks. Keep it as safe as the exam itself.")
        name = f"model-{model.number}-{model.name}{archive.SUFFIX}"
        st.download_button(
            "Download the model", rights.bound(lambda: transfer.export(model)), name, on_click="ignore"
        )


def _settings(model: ModelRecord, adaptation: Adaptation | None) -> str:
    settings, parts = model.settings, []
    if settings.encoder:
        parts.append(f"encoder {teaching_material.label(adaptation) if adaptation else settings.encoder}")
    if settings.epochs and settings.learning_rate:
        parts += [f"{settings.recipe} recipe"] if "recipe" in model.info.options else []
        parts += [text.count(settings.epochs, "epoch"), f"learning rate {settings.learning_rate:g}"]
        parts += [f"seed {settings.seed}"]
    parts.append(f"language: {wording.LANGUAGES.get(settings.language, settings.language)}")
    if sources := sorted({concept.source for concept in settings.vocabulary}):
        parts.append(f"{text.count(len(settings.vocabulary), 'concept')} from {', '.join(sources)}")
    if settings.lexicon is not None:
        parts.append(f"a lexicon of {text.count(len(settings.lexicon), 'entry', 'entries')}")
    if settings.length_dependent:
        parts.append("threshold by length")
    return ", ".join(parts) or "none"
