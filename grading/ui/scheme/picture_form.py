"""Adding a picture to an item's question, or removing one."""

import streamlit as st

from grading.files.pictures import FILE_TYPES
from grading.ui.common import controls, text
from grading.ui.common.pictures import as_html
from grading.workflow.exams.exams import Exam
from grading.workflow.schemes import pictures


def offer_pictures(exam: Exam, item_id: str) -> None:
    held, name = pictures.of_item(exam.id, item_id), f"{controls.fresh_key('picture')}-{exam.id}-{item_id}"
    label = f"Pictures ({len(held)})" if held else "Add a picture"
    with st.popover(label, icon=":material/image:", key=f"open-{name}"), text.errors_shown():
        for picture in held:
            with controls.row():
                st.html(as_html(picture), width="content")
                if st.button("Remove", f"remove-picture-{picture.id}"):
                    pictures.remove(exam, picture)
                    st.rerun()
        with st.form(name, border=False):
            file = st.file_uploader("A picture, such as a radiograph or an ECG", FILE_TYPES)
            description = st.text_input("What it is, for those who cannot see it", max_chars=300)
            text.quiet("Markers see it, and so do examinees if their feedback shows the questions.")
            is_pressed = st.form_submit_button("Save the picture")
        if is_pressed and not file:
            text.notice("error", "No picture is chosen. Upload one, then save it.")
        elif is_pressed and file:
            pictures.add(exam, item_id, file.name, file.getvalue(), description)
            controls.reset("picture")
            st.rerun()
