"""What every page has: its title, the exam in view, and choices that live in the address."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn, Protocol, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from grading.ui import places, text
from grading.workflow import exams
from grading.workflow.exams import Exam, Sitting


class _HasId(Protocol):
    @property
    def id(self) -> int: ...


Record = TypeVar("Record", bound=_HasId)


def set_up() -> None:
    st.set_page_config(
        page_title="Second Marker", page_icon=Path(__file__).with_name("icon.svg"), layout="wide"
    )
    st.html(Path(__file__).with_name("page.css"))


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


def choose_exam(known: Sequence[Exam]) -> Exam:
    exam = choose(
        "Exam", known, lambda exam: f"Exam: {exam.name}", default=st.session_state.get("exam-in-view")
    )
    st.session_state["exam-in-view"] = exam.id
    return exam


def require_exam(row: DeltaGenerator) -> Exam:
    known = exams.all_exams()
    if not known:
        text.notice("info", "There is no exam yet. Upload responses, or try the demo.")
        places.RESPONSES.link("Upload responses")
        places.HOME.link("Try the demo")
        st.stop()
    with row:
        return choose_exam(known)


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


def link_to_next_step(exam: Exam) -> None:
    step = exams.overview(exam).next_step
    places.FOR_STEP[step].link(f"Next: {step.value.lower()}", exam=exam.id)


def stop_at_next_step(exam: Exam, message: str) -> NoReturn:
    text.notice("info", message)
    link_to_next_step(exam)
    st.stop()


def remember(message: str) -> None:
    """Keep a success message for the next run of the page."""
    st.session_state["message"] = message


def show_remembered() -> None:
    # The slot is always there, so that what follows keeps its place and its state.
    with st.empty():
        if message := st.session_state.pop("message", None):
            text.notice("success", message)
