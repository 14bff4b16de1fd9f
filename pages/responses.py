"""Upload responses and an answer key, and see what an exam holds."""

from pathlib import PurePath

import streamlit as st

from grading import files
from grading.ui import layout, places, text, upload
from grading.ui.key import show_key
from grading.workflow import exams
from grading.workflow.exams import Exam


def upload_responses(exam: Exam | None) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        file = st.file_uploader(
            "A CSV or Excel file with one row for each response, marked or not",
            upload.FILE_TYPES,
            key=f"responses-{exam and exam.id}-{st.session_state.get('uploads', 0)}",
        )
        template = files.to_csv(files.template())
        st.download_button("Download a template", template, "template.csv", on_click="ignore")
    if not file or not (reading := upload.responses_from(file)):
        return
    if exam:
        exams.check_is_new(exam, reading, file.name)
    text.notice("info", f"{upload.summary(reading.responses)} Nothing is stored until you add them.")
    for warning in [*reading.warnings, *(exams.unknown_items(exam, reading.responses) if exam else [])]:
        text.notice("warning", warning)
    settled = upload.settle_questions(exam, reading, file.file_id) if exam else reading
    with st.container(horizontal=True, vertical_alignment="bottom"):
        stem = PurePath(file.name).stem
        exam_name = "" if exam else st.text_input("Exam name", stem, max_chars=120)
        name = st.text_input(
            "Sitting name", stem if exam else "First sitting", 120, help="One cohort's responses."
        )
        confirmed = st.button("Add these responses", type="primary", disabled=settled is None)
    reading = settled or reading
    with text.errors_shown():
        if confirmed and settled:
            if exam:
                st.session_state["sitting-in-view"] = exams.add_sitting(
                    exam, reading, name=name, file_name=file.name
                )
            exam_id = (
                exam.id
                if exam
                else exams.create_exam(exam_name, reading, sitting_name=name, file_name=file.name)
            )
            finish(exam_id, f"Added {upload.summary(reading.responses)}")
    upload.show_responses(reading.responses, reading.account)


def show_sittings(exam: Exam) -> None:
    for number, sitting in enumerate(exams.sittings(exam)[::-1]):
        rows = exams.stored_responses(sitting)
        with st.container(border=True, gap="xsmall"):
            text.heading(sitting.name)
            text.quiet(f"{upload.summary(rows)} From {sitting.file_name}, {text.moment(sitting.created_at)}.")
            with st.expander("Details", expanded=number == 0, type="compact"):
                for warning in sitting.warnings:
                    text.notice("warning", warning)
                upload.show_responses(rows, sitting.account)
                with st.popover("Remove this sitting", key=f"removing-{sitting.id}"), text.errors_shown():
                    st.write("Its responses are deleted from Second Marker. Your file is not touched.")
                    if st.button("Remove it", f"remove-{sitting.id}"):
                        exams.remove_sitting(sitting)
                        finish(exam.id, f'Removed "{sitting.name}".')


def finish(exam_id: int, message: str) -> None:
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    layout.remember(message)
    places.RESPONSES.go(exam=exam_id)


known = exams.all_exams()
if not known or "new" in st.query_params:
    layout.title_row("Responses for a new exam")
    upload_responses(None)
else:
    with layout.title_row("Responses"):
        exam = layout.choose_exam(known)
        if st.button("Start a new exam", icon=":material/add:"):
            places.RESPONSES.go(new=1)
    layout.show_remembered()
    layout.link_to_next_step(exam)
    sittings, adding, key = st.tabs(
        ["Sittings", "Add a sitting", "Answer key"], key=f"tabs-{st.session_state.get('uploads', 0)}"
    )
    with sittings:
        show_sittings(exam)
    with adding, text.errors_shown():
        upload_responses(exam)
    with key, text.errors_shown():
        show_key(exam)
