"""Upload responses, and see what an exam holds."""

import streamlit as st

from grading import files
from grading.files.layouts import LAYOUTS
from grading.ui.common import controls, layout, navigation, text, upload
from grading.ui.responses.import_form import forget_files, import_files
from grading.ui.responses.reused_items import choose_items
from grading.workflow.access import rights
from grading.workflow.exams import contents, exams
from grading.workflow.exams.exams import Exam


def upload_responses(exam: Exam | None) -> bool:
    """Returns whether a file is in hand."""
    with controls.row("bottom"):
        uploads = st.file_uploader(
            "A file from Moodle, Canvas, Blackboard, Google or Microsoft Forms or Qualtrics, or your own table",
            upload.FILE_TYPES,
            accept_multiple_files=True,
            help="CSV or Excel, marked or not. From Moodle, choose both the responses and the grades report.",
            key=f"{controls.fresh_key('upload')}-{exam and exam.id}",
        )
        st.download_button(
            "Download a template", lambda: files.to_csv(files.template()), "template.csv", on_click="ignore"
        )
    if uploads and (stored := import_files(exam, uploads)):
        controls.reset("upload")
        forget_files()
        layout.remember(stored.message)
        if stored.is_new_sitting:
            layout.go_to_next_step(stored.exam_id)
        navigation.RESPONSES.go(exam=stored.exam_id)
    return bool(uploads)


def show_sittings(exam: Exam) -> None:
    if sittings := exams.sittings(exam):
        st.header("Sittings", anchor=False)
        text.quiet("A file that you add above becomes another sitting, or corrects or adds to one of these.")
    for sitting in sittings[::-1]:
        held = contents.of_sitting(sitting)
        with st.container(border=True, gap="xsmall"):
            text.heading(sitting.name)
            text.quiet(f"{held.summary} From {sitting.file_name}, {text.moment(sitting.created_at)}.")
            details = st.expander("Details", key=f"details-{sitting.id}", type="compact", on_change="rerun")
            if not details.open:
                continue
            with details:
                merged = f" {text.count(len(sitting.digests) - 1, 'file')} merged in since: see the history."
                text.quiet(f"Layout: {LAYOUTS[sitting.layout].TITLE}.{merged if sitting.digests[1:] else ''}")
                for warning in sitting.warnings:
                    text.notice("warning", warning)
                upload.show_contents(held, sitting.account)
                with st.popover("Remove this sitting", key=f"removing-{sitting.id}"), text.errors_shown():
                    st.write("Its responses are deleted from Second Marker. Your file is not touched.")
                    if st.button("Remove it", f"remove-{sitting.id}"):
                        exams.remove_sitting(sitting, seen=controls.version_seen())
                        layout.remember(f'Removed "{sitting.name}".')
                        navigation.RESPONSES.go(exam=exam.id)


if not exams.all_exams() or "new" in st.query_params:
    is_reuse = st.query_params.get("new") == "reuse"
    layout.title_row("Items for a new exam" if is_reuse else "Responses for a new exam")
    if not rights.runs_site():
        navigation.turn_away(
            "Only a site administrator can start an exam. Ask whoever runs Second Marker here."
        )
    if is_reuse:
        with text.errors_shown():
            choose_items()
    elif not upload_responses(None):
        navigation.SCHEME.link("No responses yet? Start with the marking scheme", new=1)
        if exams.all_exams():
            navigation.RESPONSES.link(
                "Asked these questions before? Start from items of earlier exams", new="reuse"
            )
else:
    title, exam = layout.start_exam_page(navigation.RESPONSES)
    with title:
        layout.link_to_next_step(exam)
    layout.show_remembered()
    has_file = True
    with st.container(), text.errors_shown():
        has_file = upload_responses(exam)
    if not has_file:
        show_sittings(exam)
