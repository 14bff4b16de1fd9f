"""Editing an exam's lexicon."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from grading import files
from grading.common.errors import UserError
from grading.files.reading.lexicon import understand_lexicon
from grading.ui.common import controls, layout, tables, text, upload
from grading.values.settings import LexiconEntry
from grading.workflow.exams import exams
from grading.workflow.exams.exams import Exam
from grading.workflow.models import materials


def show_editor(exam: Exam) -> None:
    text.quiet(
        "Each row gives two ways to write one thing. Give an ambiguous entry, such as MS, an item: it then holds "
        "only there. Double-click a cell to change it; tick rows and press Delete to remove them. Changes are saved "
        "at once, and count at once in the scheme, and in a model from when it is next trained. "
        "The starting list was written by a language model: have a clinician read it."
    )
    # A press acts on the lexicon that was on screen. A colleague's newer one is drawn afterwards.
    saved = st.session_state.setdefault(f"lexicon-shown-{exam.id}", materials.lexicon(exam.id))
    table, side = st.columns([3, 2], gap="medium")
    questions = exams.questions(exam)
    with side:
        with text.errors_shown():
            _add_one(exam, saved, questions)
        with text.errors_shown():
            _exchange(exam, saved)
    with table:
        _show_actions(exam, saved)
        messages = st.container()
        known = list(dict.fromkeys([*questions, *(entry.item_id for entry in saved if entry.item_id)]))
        edited = st.data_editor(
            _as_frame(saved).replace({"item_id": {"": None}}),
            column_config=tables.COLUMNS
            | {"item_id": st.column_config.SelectboxColumn("Only in item", options=known)},
            num_rows="delete",
            hide_index=True,
            placeholder="",
            height=390,
            key=f"lexicon-{exam.id}-{hash(saved)}",
        )
        entries = tuple(LexiconEntry(*row) for row in edited.fillna("").to_numpy().tolist())
        with messages, text.errors_shown():
            if entries != saved:
                _save(exam, saved, entries)
    if saved != materials.lexicon(exam.id):
        _draw_afresh(exam)


def _add_one(exam: Exam, saved: tuple[LexiconEntry, ...], questions: dict[str, str]) -> None:
    with st.form(f"entry-{hash(saved)}"):
        with st.container(horizontal=True):
            term = st.text_input("Term", placeholder="multiple sclerosis")
            variant = st.text_input("Also written", placeholder="MS")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            item_id = st.selectbox(
                "Only in item",
                questions,
                None,
                lambda i: f"{i} {questions[i][:70]}",
                placeholder="Every item",
            )
            added = st.form_submit_button("Add", type="primary")
    if added:
        _save(exam, saved, [LexiconEntry(term.strip(), variant.strip(), item_id or ""), *saved])


def _exchange(exam: Exam, saved: tuple[LexiconEntry, ...]) -> None:
    file = st.file_uploader(
        "Your own lexicon, with the columns term, variant and optionally item_id",
        upload.FILE_TYPES,
        key=f"lexicon-file-{hash(saved)}",
    )
    if file:
        entries = understand_lexicon(upload.table_from(file))
        new = [entry for entry in entries if entry not in saved]
        tables.show(_as_frame(entries), height=150)
        with st.container(horizontal=True):
            if st.button(f"Add the {len(new):,} that are new", disabled=not new):
                _save(exam, saved, [*new, *saved])
            if st.button(f"Use only these {len(entries):,}"):
                _save(exam, saved, entries)


def _show_actions(exam: Exam, saved: tuple[LexiconEntry, ...]) -> None:
    before, after = st.session_state.get(f"lexicon-change-{exam.id}", (None, None))
    with st.container(horizontal=True):
        if st.button("Undo the last change", disabled=after != saved):
            _save(exam, saved, before)
        if st.button("Back to the starting list"):
            _save(exam, saved, None)
        controls.download("Download", lambda: files.to_csv(_as_frame(saved)), "lexicon.csv")


def _as_frame(entries: Sequence[LexiconEntry]) -> pd.DataFrame:
    return pd.DataFrame(entries, columns=list(LexiconEntry._fields), dtype="str")


def _save(exam: Exam, shown: tuple[LexiconEntry, ...], entries: Sequence[LexiconEntry] | None) -> None:
    try:
        materials.save_lexicon(exam, entries, seen=shown)
        st.session_state[f"lexicon-change-{exam.id}"] = (shown, materials.lexicon(exam.id))
    except UserError as error:
        if materials.lexicon(exam.id) == shown:
            raise
        layout.remember(str(error), "error")
    _draw_afresh(exam)


def _draw_afresh(exam: Exam) -> None:
    del st.session_state[f"lexicon-shown-{exam.id}"]
    st.rerun()
