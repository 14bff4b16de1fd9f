"""Bringing in a model that was trained elsewhere."""

import streamlit as st

from grading.model import archive
from grading.scorers import PLAIN_CLASSIFIER, PLAIN_ENCODER
from grading.ui.common import text
from grading.workflow.access import rights
from grading.workflow.exams.exams import Exam
from grading.workflow.models import transfer

_USES = {
    None: "Work it out from its files",
    PLAIN_ENCODER: "A sentence encoder: match against this exam's marks",
    PLAIN_CLASSIFIER: "A classifier: use its own scores",
}


def show_loader(exam: Exam) -> None:
    from_file, from_elsewhere = st.columns(2, gap="large")
    with from_file, text.errors_shown():
        st.header("From a Second Marker file", anchor=False)
        limit_mb = archive.MAX_BYTES // 10**6
        file = st.file_uploader(
            f"A file made with Export, up to {limit_mb:,} MB", archive.SUFFIX, max_upload_size=limit_mb
        )
        if st.button("Load this file", type="primary", disabled=not file) and file:
            transfer.start_loading_file(exam, file.name, file.getbuffer())
            _show_models()
    with from_elsewhere, text.errors_shown():
        st.header("From a folder or the hub", anchor=False)
        if not rights.runs_site():
            text.quiet("Only a site administrator can, since this reads the server's own folders.")
            return
        source = st.text_input("A folder on this computer, or a name on the Hugging Face hub")
        name = st.radio("If it is not Second Marker's own, it is", _USES, format_func=_USES.__getitem__)
        text.quiet(
            "It takes sentence-transformers and transformers models with safetensors weights, and runs none of "
            "their code. A hub name is downloaded from huggingface.co; no responses are sent."
        )
        if st.button("Load it"):
            transfer.start_loading(exam, source, name)
            _show_models()


def _show_models() -> None:
    st.session_state["loading"] = True
    st.rerun()
