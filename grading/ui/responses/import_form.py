"""From uploaded files to stored responses. Nothing is stored until the user has seen what was understood."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import streamlit as st
from streamlit.typing import UploadedFile

from grading.common.errors import UserError
from grading.common.quoting import quote_some
from grading.files import Choices, Columns, Reading, Table, understand
from grading.files.layouts import moodle
from grading.files.reading import item_facts
from grading.files.reading.grades import is_grades_report
from grading.files.reading.import_questions import ImportQuestions, questions_about
from grading.files.reading.in_words import column_lines, what_was_understood
from grading.files.reading.unfolding import Unfolded, unfold
from grading.ui.common import controls, text, upload
from grading.ui.responses import import_questions, reused_items
from grading.ui.responses.column_choice import choose_columns
from grading.ui.responses.correction_form import offer_correction_or_merge
from grading.ui.responses.merge_form import choose_sitting, offer_merge
from grading.workflow.exams import contents, corrections, exams, mappings, merges
from grading.workflow.exams.exams import Exam
from grading.workflow.office import erasures


class Stored(NamedTuple):
    exam_id: int
    message: str
    is_new_sitting: bool = False


def import_files(exam: Exam | None, uploads: Sequence[UploadedFile]) -> Stored | None:
    tables = {file.file_id: upload.table_once_chosen(file) for file in uploads}
    chosen = {
        f"{file_id}-{table.sheet}-{table.encoding}": table for file_id, table in tables.items() if table
    }
    if len(chosen) < len(tables):
        return None
    reports = {key: table for key, table in chosen.items() if is_grades_report(table)}
    others = [key for key in chosen if key not in reports]
    if len(others) > 1 or (not others and len(reports) > 1):
        raise UserError(
            f"{quote_some([table.name for table in chosen.values()])}: only Moodle's responses and grades "
            "reports go together. Add other files one at a time."
        )
    if not others:
        ((key, report),) = reports.items()
        return _import_grades(exam, report, key)
    return _import_responses(exam, chosen[others[0]], reports, others[0])


def forget_files() -> None:
    """A large file takes hundreds of megabytes as it is read, and is not needed once it has been stored."""
    for cached in (_unfold, _understand):
        cached.clear()
    upload.forget_tables()


def _import_responses(exam: Exam | None, table: Table, reports: dict[str, Table], key: str) -> Stored | None:
    if not (mapping := choose_columns(table, key)):
        return None
    columns, choices = mapping
    unfolded, questions = _unfold(key, columns, choices, table)
    if not unfolded.is_plain:
        text.heading(f"Read as {unfolded.layout.TITLE}{' with its grades report' if reports else ''}.")
    if unfolded.layout is moodle and not reports:
        text.quiet("This report has no scores. To bring them in, add Moodle's grades report, now or later.")
    choices = import_questions.ask_what_to_keep(unfolded, questions, choices, key)
    scored = bool(reports or questions.written_scores)
    choices, ready = import_questions.ask_about(
        questions, choices, key, scored=scored, plain=unfolded.is_plain
    )
    # Until the user has said who gave the scores, nothing can be stored, and the preview shows them all.
    choices = replace(choices, scores=choices.scores or "people")
    reading = _understand(key, tuple(reports), columns, choices, table, list(reports.values()))
    reading = exams.under_stored_names(exam, reading) if exam else exams.under_new_names(reading)
    if exam and not reused_items.are_matched(exam, reading, key):
        return None

    understood = [contents.of_upload(reading).summary, *what_was_understood(reading)]
    text.notice("info", f"{' '.join(understood)} Nothing is stored until you add them.")
    for warning in reading.warnings:
        text.notice("warning", warning)
    ready = (exam is None or _warn_of_the_unexpected(exam, reading, key)) and ready
    settled = import_questions.ask_about_changed_questions(exam, reading, key) if exam else reading
    if not ready:
        text.quiet("Answer the questions above first.")
    reading, ready = settled or reading, ready and settled is not None
    with text.errors_shown():
        if stored := _store(exam, reading, key, ready=ready):
            mappings.remember(table, columns, choices)
            return stored
    upload.show_contents(contents.of_upload(reading), reading.account)
    for line in column_lines(reading):
        text.quiet(line)
    return None


def _warn_of_the_unexpected(exam: Exam, reading: Reading, key: str) -> bool:
    """Returns whether the user may go on."""
    rows = item_facts.with_full_marks(reading)
    returning = erasures.returning(exam, rows)
    for warning in [*exams.unknown_items(exam, rows), *exams.raised_full_marks(exam, rows), *returning]:
        text.notice("warning", warning)
    return not returning or st.checkbox("Store their responses even so", key=f"returning-{key}")


def _store(exam: Exam | None, reading: Reading, key: str, *, ready: bool) -> Stored | None:
    if exam and (sittings := exams.sittings(exam)):
        half = len(reading.responses) / 2
        repeated = next((s for s in sittings[::-1] if corrections.find(s, reading).paired > half), None)
        if sitting := choose_sitting(sittings, key, likeliest=repeated, or_new=True):
            done = offer_correction_or_merge(sitting, reading, key, ready=ready)
            return Stored(exam.id, done) if done else None
        if repeated:
            text.notice(
                "warning",
                f'Most of this file seems to be in "{repeated.name}" already. Add it as a new sitting only if it '
                "is another cohort or a resit.",
            )
    with controls.row("bottom"):
        stem = PurePath(reading.file).stem
        exam_name = "" if exam else st.text_input("Exam name", stem, max_chars=120)
        name = st.text_input(
            "Sitting name", stem if exam else "First sitting", 120, help="One cohort's responses."
        )
        if not (st.button("Add these responses", type="primary", disabled=not ready) and ready):
            return None
    added = f"Added {contents.of_upload(reading).summary}"
    if exam is None:
        exam_id = exams.create_exam(exam_name, reading, sitting_name=name, file_name=reading.file)
        return Stored(exam_id, added, is_new_sitting=True)
    st.session_state["sitting-in-view"] = exams.add_sitting(exam, reading, name=name, file_name=reading.file)
    return Stored(exam.id, added, is_new_sitting=True)


def _import_grades(exam: Exam | None, report: Table, key: str) -> Stored | None:
    sittings = [s for s in exams.sittings(exam) if s.layout == moodle.NAME] if exam else []
    sitting = choose_sitting(sittings, key, likeliest=None, or_new=False) if sittings else None
    if not (exam and sitting):
        text.notice(
            "info",
            "This is Moodle's grades report, which holds no responses. Add the responses report above too "
            "(in the quiz, Results, then Responses), and the two will be joined.",
        )
        return None
    source = import_questions.ask_who_scored(key)
    reading = merges.grades_for(sitting, report, Choices(scores=source))
    for warning in reading.warnings:
        text.notice("warning", warning)
    if done := offer_merge(sitting, reading, key, ready=source is not None):
        return Stored(exam.id, done)
    upload.show_contents(contents.of_upload(reading), reading.account)
    return None


@st.cache_resource(max_entries=2, ttl="1h", show_spinner="Finding the responses")
def _unfold(key: str, columns: Columns, choices: Choices, _table: Table) -> tuple[Unfolded, ImportQuestions]:
    unfolded = unfold(_table, columns, choices)
    return unfolded, questions_about(unfolded, choices)


@st.cache_resource(max_entries=2, ttl="1h", show_spinner="Checking the responses")
def _understand(
    key: str,
    report_keys: tuple[str, ...],
    columns: Columns,
    choices: Choices,
    _table: Table,
    _reports: list[Table],
) -> Reading:
    return understand(_table, columns, choices, _reports)
