"""The card in view lives in the address, so that nothing but a decision replaces the one being read."""

from collections.abc import Iterable

import streamlit as st

from grading.workflow.exams.exams import Sitting

MARK, CHECK, OFFLINE = "Mark", "Check", "Offline"
"""The tabs."""


def tab() -> str:
    return str(st.session_state.get("task", MARK))


def deck_name(sitting: Sitting) -> str:
    return f"{tab()}-{sitting.id}"


def place_of(answer_ids: Iterable[int]) -> str:
    return "-".join(map(str, answer_ids))


def answers() -> list[int]:
    """The card's answers. The address names its tab too, since one answer can wait in both."""
    name, _, place = st.query_params.get("card", "").partition("-")
    return _answers_at(place) if (name == "mark") == (tab() == MARK) else []


def put(answer_ids: list[int]) -> None:
    st.session_state["answers-in-view"] = answer_ids
    if answers() != answer_ids:
        st.query_params["card"] = f"{tab().lower()}-{place_of(answer_ids)}"


def go_to(place: str) -> None:
    if answer_ids := _answers_at(place):
        put(answer_ids)
    else:
        leave()


def leave() -> None:
    st.query_params.pop("card", None)


def _answers_at(place: str) -> list[int]:
    return [int(each) for each in place.split("-") if each.isdecimal() and len(each) < 12]
