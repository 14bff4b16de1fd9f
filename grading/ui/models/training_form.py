"""Choosing what to train, and saying what that will take."""

from dataclasses import replace

import streamlit as st

from grading.files.corpus import Document
from grading.model.fitted import EPOCHS, LEARNING_RATES, PASSES
from grading.scorers import SCORERS, ScorerInfo
from grading.training.adaptation.record import saved_adaptations
from grading.ui.common import teaching_material, text
from grading.ui.common.encoder_choice import choose_encoder
from grading.ui.models.judge import choose_judge
from grading.values.settings import Recipe, Settings
from grading.workflow.access import rights
from grading.workflow.exams.exams import Exam
from grading.workflow.models import computer, materials, training, wording
from grading.workflow.models.training import TrainingData

_RECIPES: dict[Recipe, str] = {"fast": "Fast", "paper": "The paper's own (50 or more times slower)"}


def show_form(exam: Exam, data: TrainingData) -> None:
    name = st.selectbox(
        "Model", SCORERS, format_func=lambda name: SCORERS[name].title, key="train", bind="query-params"
    )
    info = SCORERS[name]
    text.quiet(f"{'Recommended. ' if name == next(iter(SCORERS)) else ''}{info.description}")
    read_as = wording.languages(exam)
    encoder = (
        choose_encoder(name, adapted=info.takes_corpus, language=read_as.language)
        if info.default_encoder
        else None
    )
    settings = Settings(encoder=encoder)
    adapted = any(str(saved.folder) == settings.encoder for saved in saved_adaptations())
    documents: list[Document] = []
    if info.needs_adaptation and not adapted:
        documents = teaching_material.choose_documents(exam)
    settings = _choose_advanced(info, settings, adapting=info.needs_adaptation and not adapted)

    seal = st.checkbox(
        "Seal some examinees for a guarantee",
        training.is_worth_sealing(data),
        help="Their marks are neither learnt from nor shown in any figure, so that the Threshold page can use them "
        "to guarantee a limit on errors. The model has that much less to learn from.",
    )
    data = training.training_data(exam, seal=True) if seal else data
    text.quiet(f"{_describe(data)}\n{_forecast(exam, name, settings, data, documents)}")
    if sampling := training.sample_notice(data, name, settings):
        text.quiet(sampling)
    if warning := wording.language_warning(read_as):
        text.notice("warning", f"{warning} The language is set on Scheme, under Synonyms.")
    if download := training.download_notice(name, settings):
        text.notice("info", download)
    if st.button("Train", type="primary", icon=":material/play_arrow:"):
        corpus = materials.keep_documents(documents) if documents else ()
        training.start_training(exam, name, replace(settings, corpus=corpus), seal=seal)
        st.rerun()


def show_device(exam: Exam) -> None:
    """The controls stay when the computer could not be timed, since choosing the processor may be the cure."""
    speed = computer.speed()
    if speed and speed.advice:
        text.notice("warning", speed.advice)
    if speed and speed.failures:
        remedy = (
            "Choose the processor under Device, below." if speed.has_gpu else "Install Second Marker again."
        )
        text.notice("error", " ".join([*speed.failures, remedy]))
    with st.container(horizontal=True, vertical_alignment="center"):
        if speed:
            passed = " It passed the check." if speed.failures is not None and not speed.failures else ""
            text.quiet(f"This computer trains on: {speed.device}.{passed}")
        with st.popover("Device", type="tertiary"):
            st.session_state["processor-only"] = computer.uses_processor_only()
            st.toggle(
                "Use the processor, even if there is a GPU",
                key="processor-only",
                on_change=lambda: computer.use_processor_only(exam, st.session_state["processor-only"]),
                disabled=not rights.runs_site(),
                help="It is slower, and leaves the GPU free. It holds for every exam on this computer, so on a "
                "shared site only a site administrator can change it.",
            )
            if st.button(
                "Check this computer",
                help="Times it again, and trains each kind of model in miniature. "
                "Do this after a change of hardware or drivers.",
            ):
                computer.start_measuring(exam, check=True)
                st.rerun()


def _choose_advanced(info: ScorerInfo, settings: Settings, *, adapting: bool) -> Settings:
    if not (info.default_encoder or info.options):
        return settings
    with st.expander("Advanced"):
        if "length_dependent" in info.options:
            help_text = "Otherwise an answer of any length needs the same ratio of matching letters."
            return replace(
                settings, length_dependent=st.checkbox("Let the threshold depend on length", help=help_text)
            )
        if "recipe" in info.options:
            help_text = (
                "Both minimise the same loss. The paper's goes through every pair of responses separately."
            )
            recipe = st.radio("Recipe", _RECIPES, format_func=_RECIPES.__getitem__, help=help_text)
            settings = replace(settings, recipe=recipe)
        if adapting:
            settings = replace(settings, passes=st.number_input("Passes over the teaching material", *PASSES))
        with st.container(horizontal=True):
            untrained, own = info.training == "none", "Automatic"
            epochs = st.number_input(
                "Epochs", *EPOCHS, None, placeholder=own, help="Passes over the marks.", disabled=untrained
            )
            rate = st.number_input(
                "Learning rate", *LEARNING_RATES, None, 1e-5, "%.7f", placeholder=own, disabled=untrained
            )
            seed = st.number_input("Seed", 0, 2**31, 0, help="The same seed and device give the same scores.")
        if info.learns_explanations:
            choose_judge()
    return replace(settings, epochs=epochs, learning_rate=rate, seed=seed)


def _describe(data: TrainingData) -> str:
    learns = text.sources(len(data.learn), data.learn["examinee_id"].nunique(), len(data.key))
    if data.held_out.empty:
        return f"It will learn from {learns}. Nobody is marked in full to test it on: Threshold offers a blind sample."
    sealed = f", and {data.sealed['examinee_id'].nunique():,} more sealed" if len(data.sealed) else ""
    which = "The last " if data.held_out["uploaded_mark"].notna().all() else ""
    return (
        f"It will learn from {learns}. {which}{text.count(data.held_out['examinee_id'].nunique(), 'examinee')} "
        f"({text.count(len(data.held_out), 'mark')}) will be held out to test it{sealed}."
    )


def _forecast(
    exam: Exam, name: str, settings: Settings, data: TrainingData, documents: list[Document]
) -> str:
    if settings.encoder is None:
        return "It is ready in seconds, with no language model."
    seconds = computer.estimate(exam, name, settings, data, sum(document.words for document in documents))
    if seconds is not None:
        return f"Estimated time: about {text.duration(seconds)}, from this computer's measured speed."
    if computer.speed() is None:
        return "A time estimate will appear once this computer has been timed."
    return "There is no time estimate until this encoder is on disk."
