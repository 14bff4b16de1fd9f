"""An exam's people and their roles."""

import streamlit as st

from grading.ui.common import controls, layout, navigation, text
from grading.workflow.access import rights
from grading.workflow.access.rights import Role
from grading.workflow.exams.exams import Exam
from grading.workflow.office import team

_MEANINGS = (
    "Administrators can do everything in this exam. Markers mark and audit, and never see who wrote a "
    "response. Viewers see only summaries. Site administrators are administrators of every exam."
)


def show_team(exam: Exam | None) -> None:
    if exam is None:
        text.notice("info", "There is no exam yet. Roles are given for each exam.")
        return
    if not rights.are_checked():
        text.quiet(
            "Nobody signs in here, so whoever opens this dashboard can do everything. To give a team roles, "
            "ask whoever installed Second Marker to set up sign-in. The page docs/reference/team.md tells them how."
        )
        return
    text.quiet(_MEANINGS)
    with st.container(), text.errors_shown():
        _offer_adding(exam)
    members, me = team.members(exam), rights.person()
    if not members:
        text.quiet("Nobody has been given a role in this exam yet.")
    for address, role in members.items():
        _show_member(exam, address, role, fixed=bool(me and me.address == address and not me.runs_site))
    navigation.SUMMARY.link("See what a viewer sees", exam=exam.id)


def _offer_adding(exam: Exam) -> None:
    with st.form(f"add-people-{exam.id}", border=False), controls.row("bottom"):
        addresses = st.text_input(
            "Email addresses that they sign in with",
            placeholder="One, or several with commas between them",
            key=controls.fresh_key("addresses"),
        )
        role = st.selectbox("Role", Role, list(Role).index(Role.MARKER), format_func=str.title, width=180)
        pressed = st.form_submit_button("Add", icon=":material/person_add:")
    if pressed:
        team.add(exam, addresses, role)
        controls.reset("addresses")
        st.rerun()


def _show_member(exam: Exam, address: str, role: Role, *, fixed: bool) -> None:
    key = f"role-{exam.id}-{address}"

    def change(to: Role | None) -> None:
        with layout.errors_remembered():
            team.set_role(exam, address, to, seen=controls.version_seen())

    st.session_state[key] = role
    with controls.row():
        text.heading(address)
        st.selectbox(
            "Their role",
            Role,
            format_func=str.title,
            key=key,
            on_change=lambda: change(st.session_state[key]),
            disabled=fixed,
            label_visibility="collapsed",
            width=180,
        )
        st.button("Remove", key=f"remove-{key}", on_click=change, args=(None,), disabled=fixed)
