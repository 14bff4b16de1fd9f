"""What this is, the user's exams, and the demo."""

import streamlit as st

from grading.ui.common import controls, layout, navigation, text
from grading.workflow.access import rights
from grading.workflow.exams import demo, exams

STEPS = {
    ":material/upload_file: Upload": "Add your exam's responses, with any marks that people have given.",
    ":material/model_training: Train": "A model learns from those marks, here on this computer.",
    ":material/tune: Choose a threshold": "Decide how sure it must be, and see the errors and the time saved.",
    ":material/fact_check: Check and release": "Audit its scores, mark the rest, and release the results.",
}

layout.title_row("Second Marker")
if not rights.roles_held():
    navigation.say_whom_to_ask()
st.write(
    "Second Marker scores the short written exam answers that it can be trusted on, and sends the rest to "
    "people. It learns from answers that you have marked, shows why it gave every score, and keeps your "
    "responses on this computer."
)

known = exams.all_exams()
if rights.runs_site():
    with st.container(horizontal=True):
        layout.offer_demo(is_main=not known)
        if st.button("Start a new exam", type="primary" if known else "secondary", icon=":material/add:"):
            navigation.RESPONSES.go(new=1)
    text.quiet(demo.description())

if rights.runs_site() and all(exam.is_demo for exam in known):
    for column, (step, meaning) in zip(st.columns(len(STEPS), border=True), STEPS.items(), strict=True):
        column.header(step, anchor=False)
        column.write(meaning)

st.header("Your exams", anchor=False)
if not known:
    text.quiet("None yet. Start one with a CSV or Excel file of responses.")
for exam in known:
    overview = exams.overview(exam)
    role = f". Your role: {rights.role_in(exam.id)}" if rights.are_checked() else ""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            text.heading(exam.name)
            text.quiet(
                f"{text.count(overview.sittings, 'sitting')}, {text.count(overview.responses, 'response')}, "
                f"{overview.uploaded_marks:,} uploaded with marks{role}"
            )
        layout.link_to_next_step(exam)
        if exam.is_demo and rights.runs_site():
            with st.popover("Start again"):
                st.write(
                    "This deletes the demo's marks, models and policies, and anything that you added to it."
                )
                if st.button("Delete and start again", type="primary"):
                    navigation.THRESHOLD.go(exam=demo.start_again(seen=controls.version_seen()).id)
