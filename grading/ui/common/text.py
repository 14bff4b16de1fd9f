"""Showing text that may be a user's. Markdown would change it, and could make the browser fetch an address."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from html import escape
from typing import Literal

import streamlit as st

from grading.common import paths
from grading.common.errors import UserError, disk_faults_explained
from grading.reports import figures

count, duration = figures.counted, figures.duration

Kind = Literal["info", "success", "warning", "error"]
_LEADS = {"warning": "<b>Check:</b> ", "error": "<b>Problem:</b> "}


def notice(kind: Kind, message: str) -> None:
    st.html(notice_html(kind, message))


def heading(message: str) -> None:
    st.html(heading_html(message))


def quiet(message: str) -> None:
    st.html(quiet_html(message))


def notice_html(kind: Kind, message: str) -> str:
    role = "alert" if kind == "error" else "status"
    return f'<div class="sm-text sm-notice sm-{kind}" role="{role}">{_LEADS.get(kind, "")}{escape(message)}</div>'


def heading_html(message: str) -> str:
    return f'<div class="sm-text"><b>{escape(message)}</b></div>'


def quiet_html(message: str) -> str:
    return f'<div class="sm-text sm-quiet">{escape(message)}</div>'


def as_label(typed: str) -> str:
    """A widget's label is Markdown. The backslash stops that, and the word joiner stops emoji codes and links."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda sign: f"\\{sign[0]}\N{WORD JOINER}", " ".join(typed.split()))


@contextmanager
def errors_shown(show: Callable[[Kind, str], None] = notice) -> Iterator[None]:
    """A user's error in the block is shown in its place. The rest of the page, and what was typed, stays."""
    try:
        with disk_faults_explained(paths.home()):
            yield
    except UserError as error:
        show("error", str(error))


def moment(utc: datetime) -> str:
    return utc.replace(tzinfo=UTC).astimezone().strftime("%d %b %Y, %H:%M")


def sources(marks: int, examinees: int, key_entries: int) -> str:
    key = f" and {count(key_entries, 'key entry', 'key entries')}" if key_entries else ""
    return f"{count(marks, 'mark')} of {count(examinees, 'examinee')}{key}"
