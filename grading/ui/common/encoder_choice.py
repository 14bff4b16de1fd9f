"""Choosing an encoder that suits this computer, for the Models and Studies pages."""

import streamlit as st

from grading.common.errors import UserError
from grading.scorers import encoder_for, small_encoder
from grading.training.adaptation.record import saved_adaptations
from grading.training.encoders.catalogue import MULTILINGUAL, SUGGESTED
from grading.ui.common import teaching_material
from grading.values.settings import Settings
from grading.workflow.access import rights
from grading.workflow.exams.exams import Exam
from grading.workflow.models import computer

_OTHER = "Another: a folder, or a name on the Hugging Face hub"


def time_computer_once(exam: Exam) -> None:
    """Time the computer on the first visit. If that fails, its job says why, and is not started again unasked."""
    if computer.speed() is None and not st.session_state.get("measuring"):
        st.session_state["measuring"] = True
        computer.start_measuring(exam)


def choose_encoder(name: str, *, adapted: bool, language: str = "en") -> str | None:
    """Outside English the multilingual one comes first. Otherwise the small one does, or with a GPU the model's own."""
    speed = computer.speed()
    first = str(encoder_for(name, Settings())) if speed and speed.has_gpu else small_encoder()
    labels = (
        ({} if language == "en" else {MULTILINGUAL: ""})
        | {first: first}
        | {
            encoder: f"{known.purpose} ({encoder.rpartition('/')[2]}, {known.size_mb} MB)"
            for encoder, known in SUGGESTED.items()
        }
    )
    if adapted:
        labels |= {str(saved.folder): teaching_material.label(saved) for saved in saved_adaptations()}
    chosen = st.selectbox(
        "Encoder",
        [*labels, _OTHER] if rights.runs_site() else labels,
        format_func=lambda encoder: labels.get(encoder, encoder),
        key=f"encoder-{name}" if language == "en" else f"multilingual-encoder-{name}",
        help="The ready-made language model to start from. Bigger ones are slower, and not always better.",
    )
    if chosen != _OTHER:
        return chosen
    typed = st.text_input("Folder or hub name", key="other-encoder").strip()
    if not typed:
        raise UserError("Type the encoder's folder or hub name above, or choose one from the list.")
    return typed
