"""What every page has: its title, the exam in view, and choices that live in the address."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NoReturn, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from grading.ui.common import controls, navigation, text
from grading.ui.common.navigation import Destination
from grading.workflow.access import people, rights
from grading.workflow.access.rights import Role
from grading.workflow.exams import demo, exams, next_steps
from grading.workflow.exams.exams import Exam, Sitting
from grading.workflow.marking import suggestions

Record = TypeVar("Record", Exam, Sitting)
BROWSER_COOKIE = "second_marker_browser"


def set_up() -> None:
    icon = Path(__file__).with_name("icon.svg")
    st.set_page_config(page_title="Second Marker", page_icon=icon, layout="wide")
    st.logo(icon, size="large")
    st.html(Path(__file__).with_name("page.css"))
    people.identify_with(lambda: st.session_state.get("marker", ""), _browser)
    if "marker" not in st.session_state and not rights.are_checked():
        st.session_state["marker"] = people.name_kept(_browser())


def _browser() -> str:
    """What tells this browser from others; empty if it sent no such cookie as the server gives."""
    cookie = str(st.context.cookies.get(BROWSER_COOKIE, ""))
    return cookie if cookie.isalnum() else ""


def number_in_url(name: str) -> int | None:
    value = st.query_params.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 12 else None


def choose(label: str, options: Mapping[int, str], *, default: int | None = None) -> int:
    """A select box whose choice is kept in the address by id, so that no name of the user's goes there."""
    name = label.lower()
    chosen = next(i for i in (number_in_url(name), default, *options) if i is not None and i in options)
    if number_in_url(name) != chosen:
        st.query_params[name] = str(chosen)
    key = f"choose-{name}"
    st.session_state[key] = chosen
    st.selectbox(
        label,
        options,
        format_func=options.__getitem__,
        key=key,
        on_change=lambda: st.query_params.update({name: str(st.session_state[key])}),
        label_visibility="collapsed",
        width=340,
    )
    return chosen


def title_row(title: str) -> DeltaGenerator:
    row = controls.row()
    row.title(title, anchor=False, width="stretch")
    with row:
        _choose_name()
    return row


def usable_exams(page: Destination) -> list[Exam]:
    """The exams in which this person may use the page. A link to any other exam ends the page."""
    if (asked := number_in_url("exam")) is not None and not page.admits(rights.role_in(asked)):
        navigation.turn_away(rights.refusal(rights.role_in(asked)))
    return [exam for exam in exams.all_exams() if page.admits(rights.role_in(exam.id))]


def choose_for_every_page(label: str, records: Sequence[Record]) -> Record:
    """The exam or sitting that is chosen here stays chosen on other pages."""
    key, by_id = f"{label.lower()}-in-view", {record.id: record for record in records}
    options = {record.id: f"{label}: {record.name}" for record in records}
    st.session_state[key] = chosen = choose(label, options, default=st.session_state.get(key))
    return by_id[chosen]


def start_exam_page(page: Destination) -> tuple[DeltaGenerator, Exam]:
    """Returns the title's row and the exam in view. With no exam, the page ends here."""
    row = title_row(page.title)
    known = usable_exams(page)
    if not known:
        navigation.turn_away("There is no exam yet. Start one, or try a demo.", "Go to Home")
    with row:
        exam = choose_for_every_page("Exam", known)
    navigation.follow_moved_tab(page, exam.id)
    return row, exam


def start_sitting_page(page: Destination) -> tuple[Exam, Sitting]:
    row, exam = start_exam_page(page)
    newest_first = require_sittings(exam)[::-1]
    with row:
        return exam, choose_for_every_page("Sitting", newest_first)


def require_sittings(exam: Exam) -> list[Sitting]:
    return exams.sittings(exam) or stop_at_next_step(exam, "This exam has no responses yet.")


def go_to_demo(exam: Exam) -> NoReturn:
    """Each demo opens on the page that its way is about."""
    page = navigation.SCHEME if demo.which_is(exam) is demo.NEW_PAPER else navigation.THRESHOLD
    page.go(exam=exam.id)


def _choose_name() -> None:
    """The browser keeps the name. A window that is already open goes on under the name that it shows."""
    if who := rights.person():
        with st.container(width="content"):
            text.quiet(f"Working as {who.address}")
        return
    if "marker" not in st.session_state:
        return  # The database could not be read, and Office must still open to restore it.

    def keep() -> None:
        if name := " ".join(st.session_state["name"].split()):
            st.session_state["marker"] = name
            if browser := _browser():
                with errors_remembered():
                    people.set_marker_name(name, browser)

    st.session_state["name"] = people.marker_name()
    st.markdown("Working as", width="content")
    st.text_input(
        "Your name",
        max_chars=100,
        key="name",
        on_change=keep,
        icon=":material/person:",
        width=160,
        label_visibility="collapsed",
    )


def link_to_next_step(exam: Exam, sitting: Sitting | None = None) -> None:
    """The step is for `sitting`, or else for the newest."""
    label, page, where = _next_step(exam, sitting)
    page.link(label, **where)
    if page == navigation.MARKING:
        prepare_for_marking()


def prepare_for_marking() -> None:
    """The worker behind the suggestions takes seconds to start, so a page that leads to Marking starts it."""
    if not st.session_state.get("worker-started"):
        st.session_state["worker-started"] = True
        suggestions.warm_up()


def go_to_next_step(exam_id: int) -> NoReturn:
    _, page, where = _next_step(next(exam for exam in exams.all_exams() if exam.id == exam_id), None)
    page.go(**where)


def _next_step(exam: Exam, sitting: Sitting | None) -> tuple[str, Destination, dict[str, object]]:
    """Its label, its page, and the rest of its address."""
    if rights.role_in(exam.id) == Role.VIEWER:
        return "See the summary", navigation.SUMMARY, {"exam": exam.id}
    step, sitting_id = next_steps.next_step(exam, sitting)
    page, tab = navigation.FOR_STEP[step]
    is_done = step is next_steps.NextStep.NOTHING
    label = f"{step.value}: see the scores" if is_done else f"Next: {step.value.lower()}"
    return label, page, {"exam": exam.id, **({"sitting": sitting_id} if sitting_id else {}), **tab}


def stop_at_next_step(exam: Exam, message: str) -> NoReturn:
    if not rights.administers(exam.id):
        navigation.turn_away(f"{message} An administrator of the exam can see to that.")
    text.notice("info", message)
    link_to_next_step(exam)
    st.stop()


def remember(message: str, kind: text.Kind = "success") -> None:
    """Keeps a message for the next run of the page."""
    st.session_state["message"] = (kind, message)


def errors_remembered() -> AbstractContextManager[None]:
    """A callback runs before there is a page to show an error on, so this keeps the error for the page."""
    return text.errors_shown(lambda kind, message: remember(message, kind))


def show_remembered() -> None:
    # The slot is always there, so that what follows keeps its place and its state.
    with st.empty():
        st.session_state["message-in-view"] = message = st.session_state.pop("message", None)
        if message:
            text.notice(*message)


def redraw() -> NoReturn:
    """Draws the page again though the person did nothing, so the message that they are reading stays."""
    st.session_state.setdefault("message", st.session_state.get("message-in-view"))
    st.rerun()


def open_audit_card(response_id: int) -> None:
    st.session_state["response-in-view"] = int(response_id)
    if number_in_url("response") != response_id:
        st.query_params["response"] = str(response_id)
