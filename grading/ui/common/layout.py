"""What every page has: its title, the exam in view, and choices that live in the address."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn, Protocol, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from grading.common import paths
from grading.common.errors import UserError, disk_faults_explained
from grading.ui.common import navigation, text
from grading.ui.common.navigation import Destination
from grading.workflow.access import people, rights
from grading.workflow.access.rights import Role
from grading.workflow.exams import demo, exams
from grading.workflow.exams.exams import Exam, Sitting


class _HasId(Protocol):
    @property
    def id(self) -> int: ...


Record = TypeVar("Record", bound=_HasId)


def set_up() -> None:
    st.set_page_config(
        page_title="Second Marker", page_icon=Path(__file__).with_name("icon.svg"), layout="wide"
    )
    st.logo(Path(__file__).with_name("icon.svg"), size="large")
    st.html(Path(__file__).with_name("page.css"))
    people.identify_with(lambda: st.session_state.get("marker", ""))
    if "marker" not in st.session_state and not rights.are_checked():
        st.session_state["marker"] = people.last_name_used()


def number_in_url(name: str) -> int | None:
    value = st.query_params.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 12 else None


def choose(
    label: str, records: Sequence[Record], describe: Callable[[Record], str], *, default: int | None = None
) -> Record:
    """A select box whose choice is kept in the address by id, so that no name of the user's goes there."""
    name, by_id = label.lower(), {record.id: record for record in records}
    chosen = next(i for i in (number_in_url(name), default, records[0].id) if i is not None and i in by_id)
    if number_in_url(name) != chosen:
        st.query_params[name] = str(chosen)
    key = f"choose-{name}"
    st.session_state[key] = chosen
    st.selectbox(
        label,
        by_id,
        format_func=lambda i: describe(by_id[i]),
        key=key,
        on_change=lambda: st.query_params.update({name: str(st.session_state[key])}),
        label_visibility="collapsed",
        width=340,
    )
    return by_id[chosen]


def title_row(title: str) -> DeltaGenerator:
    row = st.container(horizontal=True, vertical_alignment="center")
    row.title(title, anchor=False, width="stretch")
    return row


def usable_exams(place: Destination | None = None) -> list[Exam]:
    """Those in which this person may use the place, or else administers. A link to another ends the page."""

    def is_usable(exam_id: int) -> bool:
        return place.admits(rights.role_in(exam_id)) if place else rights.administers(exam_id)

    if (asked := number_in_url("exam")) is not None and not is_usable(asked):
        navigation.turn_away(rights.refusal(rights.role_in(asked)))
    return [exam for exam in exams.all_exams() if is_usable(exam.id)]


def choose_exam(known: Sequence[Exam]) -> Exam:
    exam = choose(
        "Exam", known, lambda exam: f"Exam: {exam.name}", default=st.session_state.get("exam-in-view")
    )
    st.session_state["exam-in-view"] = exam.id
    return exam


def require_exam(row: DeltaGenerator, place: Destination | None = None) -> Exam:
    known = usable_exams(place)
    if not known:
        text.notice("info", "There is no exam yet. Upload responses, or try the demo.")
        navigation.RESPONSES.link("Upload responses")
        offer_demo()
        text.quiet(demo.description())
        st.stop()
    with row:
        return choose_exam(known)


def offer_demo(*, is_main: bool = False) -> None:
    if st.button("Try the demo", type="primary" if is_main else "secondary", icon=":material/play_arrow:"):
        navigation.THRESHOLD.go(exam=demo.open_demo().id)


def require_sitting(row: DeltaGenerator, exam: Exam) -> Sitting:
    newest_first = exams.sittings(exam)[::-1]
    if not newest_first:
        stop_at_next_step(exam, "This exam has no responses yet.")
    with row:
        sitting = choose(
            "Sitting",
            newest_first,
            lambda s: f"Sitting: {s.name}",
            default=st.session_state.get("sitting-in-view"),
        )
    st.session_state["sitting-in-view"] = sitting.id
    return sitting


def choose_name(lead: str = "Marking as") -> None:
    """Each window keeps its own, so that two people can mark side by side."""
    if who := rights.person():
        with st.container(width="content"):
            text.quiet(f"{lead} {who.address}")
        return

    def keep() -> None:
        if name := " ".join(st.session_state["name"].split()):
            st.session_state["marker"] = name
            people.set_marker_name(name)

    st.session_state["name"] = people.marker_name()
    st.markdown(lead, width="content")
    st.text_input(
        "Your name",
        max_chars=100,
        key="name",
        on_change=keep,
        icon=":material/person:",
        width=190,
        label_visibility="collapsed",
    )


def link_to_next_step(exam: Exam) -> None:
    role = rights.role_in(exam.id)
    if role == Role.MARKER:
        navigation.MARKING.link("Next: mark", exam=exam.id)
    elif role == Role.VIEWER:
        navigation.SUMMARY.link("See the summary", exam=exam.id)
    else:
        step = exams.overview(exam).next_step
        navigation.FOR_STEP[step].link(f"Next: {step.value.lower()}", exam=exam.id)


def stop_at_next_step(exam: Exam, message: str) -> NoReturn:
    if not rights.administers(exam.id):
        navigation.turn_away(f"{message} An administrator of the exam can see to that.")
    text.notice("info", message)
    link_to_next_step(exam)
    st.stop()


def remember(message: str, kind: text.Kind = "success") -> None:
    """Keep a message for the next run of the page."""
    st.session_state["message"] = (kind, message)


@contextmanager
def errors_remembered() -> Iterator[None]:
    """For a callback, which runs before there is a page to show an error on."""
    try:
        with disk_faults_explained(paths.home()):
            yield
    except UserError as error:
        remember(str(error), "error")


def show_remembered() -> None:
    # The slot is always there, so that what follows keeps its place and its state.
    with st.empty():
        if message := st.session_state.pop("message", None):
            text.notice(*message)


def open_audit_card(response_id: int) -> None:
    st.session_state["response-in-view"] = int(response_id)
    if number_in_url("response") != response_id:
        st.query_params["response"] = str(response_id)
