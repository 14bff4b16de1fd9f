"""Streamlit's rows, tabs and download buttons, as every page uses them, and the version that a page shows."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from grading.common.errors import UserError
from grading.ui.common import text
from grading.workflow.access import rights
from grading.workflow.exams import versions

ButtonType = Literal["primary", "secondary", "tertiary"]


def row(align: Literal["center", "bottom"] = "center", **options: Any) -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment=align, **options)


def notice_row(kind: text.Kind, message: str) -> DeltaGenerator:
    """Shows a notice, and returns its row, for the button or link that answers it."""
    with (container := row()):
        text.notice(kind, message)
    return container


def tabs(
    views: Mapping[str, Callable[[], object]],
    key: str,
    *,
    default: str | None = None,
    moved: Mapping[str, str] | None = None,
) -> None:
    """Only the open tab's view is run. Its name is kept in the address, as ?key=name.

    `moved` keeps old addresses working: for a tab of an earlier release, the tab that does its job now.
    """
    asked, in_address = st.query_params.get(key, ""), f"{key}-in-address"
    # Streamlit prefers the tab that was open last to the one that a link asks for.
    is_new = asked != st.session_state.get(in_address)
    if (now := (moved or {}).get(asked, asked if is_new else "")) in views:
        st.session_state[key] = str(now)
    drawn = st.tabs(list(map(str, views)), default=default, key=key, bind="query-params", on_change="rerun")
    st.session_state[in_address] = st.query_params.get(key, "")
    for tab, show in zip(drawn, views.values(), strict=True):
        if tab.open:
            with tab, text.errors_shown():
                show()


def fold(label: str, key: str, show: Callable[[], object]) -> None:
    """An expander whose contents are drawn only while it is open, since even hidden ones slow every run."""
    if (expander := st.expander(label, key=key, on_change="rerun")).open:
        with expander:
            show()


def download(
    label: str, make: Callable[[], Any], file_name: str, look: ButtonType = "secondary", **options: Any
) -> None:
    """The file is made when the button is pressed, with the rights of the person who was offered it."""
    icon = ":material/download:"
    st.download_button(
        label, rights.bound(make), file_name, type=look, icon=icon, on_click="ignore", **options
    )


@dataclass(frozen=True)
class TypedNumber:
    label: str
    typed: Any
    least: float
    most: float

    def required(self) -> Any:
        if self.typed is None or not self.least <= self.typed <= self.most:
            given = "is empty" if self.typed is None else f"cannot be {self.typed:g}"
            raise UserError(f"“{self.label}” {given}. Type a number from {self.least:g} to {self.most:g}.")
        return self.typed

    def optional(self) -> Any:
        return None if self.typed is None else self.required()


def number(
    label: str, least: float, most: float, start: float | None, *, key: str, step: float = 1, **options: Any
) -> TypedNumber:
    """Given a range, Streamlit's own box drops a number outside it, and a button then acts on the one before."""
    st.session_state.setdefault(key, start)
    return TypedNumber(label, st.number_input(label, value=None, step=step, key=key, **options), least, most)


def fresh_key(name: str) -> str:
    """A widget with this key starts again empty after `reset(name)`."""
    return f"{name}-{st.session_state.get(f'resets-{name}', 0)}"


def reset(name: str) -> None:
    st.session_state[f"resets-{name}"] = st.session_state.get(f"resets-{name}", 0) + 1


@contextmanager
def version_noted() -> Iterator[None]:
    """Notes the version from before a page reads anything, once the page has been drawn to its end."""
    version = 0
    with suppress(UserError):
        version = versions.latest()
    yield
    st.session_state["version-seen"] = version


def version_seen() -> int:
    """The version that was on screen when a button was pressed, whether asked in its body or its callback."""
    return int(st.session_state.get("version-seen", 0))
