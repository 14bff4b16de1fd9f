"""An exam's answer key, typed or uploaded."""

import pandas as pd
import streamlit as st

from grading import files
from grading.common.errors import UserError
from grading.ui.common import controls, navigation, tables, text, upload
from grading.workflow.exams import exams, keys
from grading.workflow.exams.exams import Exam

_ACCEPTED, _REJECTED, _PARTIAL = "Accepted", "Rejected", "Partial credit"
_MOST_ROWS = 40


def show_key(exam: Exam) -> None:
    entries = keys.key(exam)
    with st.container(gap="xsmall"):
        _show_outcome(exam)
    if questions := exams.questions(exam):
        item = st.selectbox("Item", questions, key=f"key-item-{exam.id}", width=340)
        full = keys.full_marks(exam, item)
        text.heading(questions[item] or "No question was uploaded for this item.")
        _ask_for_entry(exam, item, full)
        _show_entries(exam, item, entries[entries["item_id"] == item], full)
    has_file = bool(st.session_state.get(f"key-file-chosen-{exam.id}"))
    with st.expander("Upload a whole key", expanded=entries.empty or has_file), text.errors_shown():
        _ask_for_file(exam, replacing=len(entries))
    if len(entries):
        with st.expander("Every item's entries"):
            tables.show(entries)


def _show_outcome(exam: Exam) -> None:
    kind, message = st.session_state.pop("key-outcome", (None, ""))
    if kind == "error":
        text.notice(kind, message)
    elif kind:
        text.notice(kind, f"{message} The machine's scores change only once it is updated.")
        navigation.MARKING.link("See what would change", exam=exam.id, task="Machine")


def _ask_for_entry(exam: Exam, item_id: str, full: float) -> None:
    def add() -> None:
        state = st.session_state
        score = {_ACCEPTED: full, _REJECTED: 0.0}.get(state["key-verdict"], state.get("key-partial"))
        if score is None:
            state["key-outcome"] = ("error", "The partial credit has no score. Type what it is worth.")
        elif _set_entry(exam, item_id, state["key-answer"], score):
            state["key-answer"] = ""

    with controls.row("bottom"):
        st.text_input("An answer", key="key-answer")
        verdict = st.segmented_control(
            "Counts as",
            [_ACCEPTED, _REJECTED, _PARTIAL],
            default=_ACCEPTED,
            required=True,
            key="key-verdict",
            help=f"An accepted answer scores {full:g}, and a rejected one 0.",
        )
        if verdict == _PARTIAL:
            st.number_input("Worth", 0.0, value=full / 2, step=0.5, format="%g", key="key-partial", width=130)
        st.button("Add to the key", icon=":material/add:", on_click=add)


def _show_entries(exam: Exam, item_id: str, entries: pd.DataFrame, full: float) -> None:
    def rescore(response: str, box: str | None) -> None:
        """With no box to read a score from, the entry is removed."""
        _set_entry(exam, item_id, response, st.session_state[box] if box else None)

    if entries.empty:
        text.quiet("The key has no answer to this item. A key is optional.")
    shown = entries.tail(_MOST_ROWS)
    for position, (number, response, score) in enumerate(shown[["response", "score"]].itertuples(), 1):
        # Set on every run, so that a refused score, or another window's change, shows what is stored.
        st.session_state[box := f"key-score-{exam.id}-{number}"] = score
        with controls.row(width=800):
            st.text(response, width="stretch")
            st.text(_REJECTED if score == 0 else _ACCEPTED if score >= full else _PARTIAL, width=110)
            st.number_input(
                f"Score of entry {position}",
                0.0,
                step=0.5,
                format="%g",
                key=box,
                on_change=rescore,
                args=(response, box),
                label_visibility="collapsed",
                width=130,
            )
            st.button("Remove", f"key-remove-{number}", on_click=rescore, args=(response, None))
    if len(shown) < len(entries):
        text.quiet(f"The last {len(shown)} of {len(entries):,} entries. To change another, add it again.")


def _ask_for_file(exam: Exam, *, replacing: int) -> None:
    # An uploader forgets its file once it is not drawn, as when another tab is open. So the file is kept apart.
    chosen, box = f"key-file-chosen-{exam.id}", f"{controls.fresh_key('key-file')}-{exam.id}"

    def discard() -> None:
        st.session_state.pop(chosen, None)
        controls.reset("key-file")

    if not (file := st.session_state.get(chosen)):
        text.quiet("It needs the columns item_id and response, and score if some entries are not worth 1.")
        st.file_uploader(
            "An answer key",
            upload.FILE_TYPES,
            key=box,
            on_change=lambda: st.session_state.update({chosen: st.session_state[box]}),
        )
        return
    with controls.row():
        text.heading(file.name)
        st.button("Choose another file", on_click=discard)
    entries = files.understand_key(upload.table_from(file))
    for warning in [*exams.mismatches(exam, entries), *exams.raised_full_marks(exam, entries)]:
        text.notice("warning", warning)
    if replacing:
        held = text.count(replacing, "entry", "entries")
        text.notice("warning", f"This replaces the whole key ({held}), including what was typed.")
    label = "Replace the key with this one" if replacing else "Use this key"
    with text.errors_shown():
        if st.button(label, type="primary"):
            keys.replace_key(exam, entries, seen=controls.version_seen())
            discard()
            message = f"The key now has {text.count(len(entries), 'entry', 'entries')}."
            st.session_state["key-outcome"] = ("success", message)
            st.rerun()
    tables.show(entries[["item_id", "response", "score"]])


def _set_entry(exam: Exam, item_id: str, response: str, score: float | None) -> bool:
    try:
        keys.set_entry(exam, item_id, response, score, seen=controls.version_seen())
    except UserError as error:
        st.session_state["key-outcome"] = ("error", str(error))
        return False
    done = "is out of the key" if score is None else f"scores {score:g} in the key"
    st.session_state["key-outcome"] = ("success", f'"{response.strip()}" {done}.')
    return True
