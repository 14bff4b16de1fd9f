"""What Audit and Marking share: a key for each score, and Undo."""

from collections.abc import Callable
from pathlib import Path
from textwrap import shorten

import pandas as pd
import streamlit as st

from grading.ui.common import layout, text
from grading.workflow.access import people
from grading.workflow.marking import decisions
from grading.workflow.marking.decisions import Sitting, Step

_SCRIPT = Path(__file__).with_name("keys.js").read_text(encoding="utf-8")


def key_for(score: float) -> str | None:
    return "H" if score == 0.5 else f"{score:g}" if score in range(10) else None


def decisions_made() -> int:
    """Part of each deciding button's key, so that the buttons belong to one card."""
    return int(st.session_state.get("decisions", 0))


def once(made: int, decide: Callable[[], object], then: Callable[[], object]) -> None:
    """For those buttons' callbacks. A key that is pressed twice must not mark the next card unseen."""
    if decisions_made() != made:
        return
    with layout.errors_remembered():
        if conflict := decide():
            layout.remember(str(conflict), "warning")
        st.session_state["decisions"] = made + 1
        then()


def hand_back_keys() -> None:
    st.components.v2.component("keys", js=_SCRIPT)()


def show_undo(sitting: Sitting, rows: pd.DataFrame) -> Step | None:
    """Says what was last saved, which is also what Undo would take back. Returns that once it has."""
    who = people.marker_name()
    last = decisions.last_step(sitting, who)
    pressed = st.button("Undo", f"undo-{last and last.batch}", shortcut="U", disabled=not last)
    if not last:
        return None
    given = last.kind.value if last.score is None else f"{last.score:g}"
    if pressed:
        decisions.undo(sitting, last, who)
        st.toast(f"Took back the {given} that you gave this answer.")
        return last
    same = rows[rows["answer_id"].isin(last.answer_ids)]
    quoted = shorten(same["response"].iloc[0], 45, placeholder="…")
    text.quiet(f'Last saved: {given} for "{quoted}" ({text.count(len(same), "response")})')
    return None
