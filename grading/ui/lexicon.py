"""Editing an exam's lexicon."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from grading import files
from grading.files.lexicon import understand_lexicon
from grading.settings import LexiconEntry
from grading.ui import tables, text, upload
from grading.workflow import exams, materials
from grading.workflow.exams import Exam


def show_editor(exam: Exam) -> None:
    text.quiet(
        "Each row gives two ways to write one thing. Give an ambiguous entry, such as MS, an item: it then holds "
        "only there. Changes are saved at once, for this exam's models trained from now on. "
        "The starting list was written by a language model: have a clinician read it."
    )
    saved = materials.lexicon(exam)
    table, side = st.columns([3, 2], gap="medium")
    item_ids = list(exams.questions(exam))
    with side:
        with text.errors_shown():
            _add_one(exam, saved, item_ids)
        with text.errors_shown():
            _exchange(exam, saved)
    with table:
        messages = st.container()
        known = list(dict.fromkeys([*item_ids, *(entry.item_id for entry in saved if entry.item_id)]))
        edited = st.data_editor(
            _as_frame(saved).replace({"item_id": {"": None}}),
            column_config=tables.COLUMNS
            | {"item_id": st.column_config.SelectboxColumn("Only in item", options=known)},
            num_rows="delete",
            hide_index=True,
            placeholder="",
            height=430,
            key=f"lexicon-{exam.id}-{hash(saved)}",
        )
        entries = tuple(LexiconEntry(*row) for row in edited.fillna("").itertuples(index=False))
        with messages, text.errors_shown():
            if entries != saved:
                _save(exam, entries)


def _add_one(exam: Exam, saved: tuple[LexiconEntry, ...], item_ids: list[str]) -> None:
    with st.form(f"entry-{hash(saved)}"):
        with st.container(horizontal=True):
            term = st.text_input("Term", placeholder="multiple sclerosis")
            variant = st.text_input("Also written", placeholder="MS")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            item_id = st.selectbox("Only in item", item_ids, None, placeholder="Every item")
            added = st.form_submit_button("Add", type="primary")
    if added:
        _save(exam, [LexiconEntry(term.strip(), variant.strip(), item_id or ""), *saved])


def _exchange(exam: Exam, saved: tuple[LexiconEntry, ...]) -> None:
    file = st.file_uploader(
        "Your own lexicon, with the columns term, variant and optionally item_id",
        upload.FILE_TYPES,
        key=f"lexicon-file-{hash(saved)}",
    )
    with st.container(horizontal=True):
        st.download_button(
            "Download this one", files.to_csv(_as_frame(saved)), "lexicon.csv", on_click="ignore"
        )
        with st.popover("Start again", key=f"restore-{hash(saved)}"):
            if st.button("Replace my changes with the starting list"):
                _save(exam, None)
    if file:
        entries = understand_lexicon(upload.table_from(file))
        with st.container(horizontal=True):
            if st.button(f"Add its {text.count(len(entries), 'entry', 'entries')}"):
                _save(exam, list(dict.fromkeys([*entries, *saved])))
            if st.button("Use only its entries"):
                _save(exam, entries)


def _as_frame(entries: Sequence[LexiconEntry]) -> pd.DataFrame:
    return pd.DataFrame(entries, columns=list(LexiconEntry._fields), dtype="str")


def _save(exam: Exam, entries: Sequence[LexiconEntry] | None) -> None:
    materials.save_lexicon(exam, entries)
    st.rerun()
