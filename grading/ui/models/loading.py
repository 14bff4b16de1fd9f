"""Bringing in a model that was trained elsewhere."""

import streamlit as st

from grading.model import archive
from grading.scorers import PLAIN_CLASSIFIER, PLAIN_ENCODER
from grading.ui.common import controls, text
from grading.workflow.access import rights
from grading.workflow.exams.exams import Exam
from grading.workflow.models import transfer

_USES = {
    None: "Work it out from its files",
    PLAIN_ENCODER: "A sentence encoder: match against this exam's marks",
    PLAIN_CLASSIFIER: "A classifier: use its own scores",
}


def open_loader() -> None:
    st.session_state[controls.fresh_key("loader")] = True


def offer_loading(exam: Exam) -> None:
    def offer_both() -> None:
        for offer in (_offer_file, _offer_folder_or_hub):
            with text.errors_shown():
                offer(exam)

    controls.fold("Load a model that was trained elsewhere", controls.fresh_key("loader"), offer_both)


def _offer_file(exam: Exam) -> None:
    limit_mb = archive.MAX_BYTES // 10**6
    file = st.file_uploader(
        f"A file made with Export, up to {limit_mb:,} MB", archive.SUFFIX, max_upload_size=limit_mb
    )
    if st.button("Load this file", disabled=not file) and file:
        transfer.start_loading_file(exam, file.name, file.getbuffer())
        _close()


def _offer_folder_or_hub(exam: Exam) -> None:
    if not rights.runs_site():
        text.quiet("Only a site administrator can load from the hub, or from the server's own folders.")
        return
    source = st.text_input("A folder on this computer, or a name on the Hugging Face hub")
    name = st.radio("If it is not Second Marker's own, it is", _USES, format_func=_USES.__getitem__)
    text.quiet(
        "It takes sentence-transformers and transformers models with safetensors weights, and runs none of "
        "their code. A hub name is downloaded from huggingface.co; no responses are sent."
    )
    if st.button("Load it"):
        transfer.start_loading(exam, source, name)
        _close()


def _close() -> None:
    controls.reset("loader")
    st.rerun()
