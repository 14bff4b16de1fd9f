"""Erasing an examinee, deleting an exam, and the log of both."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from grading.common.errors import UserError
from grading.common.quoting import quote, quote_some
from grading.ui.common import controls, layout, navigation, tables, text
from grading.ui.office.backups import confirm_deleting
from grading.workflow.access import rights
from grading.workflow.exams import exams
from grading.workflow.exams.exams import Exam
from grading.workflow.models import training
from grading.workflow.office import erasures
from grading.workflow.office.erasures import ErasureResult

_ELSEWHERE = "Files that people have downloaded are out of Second Marker's reach."
_LOG_COLUMNS = [
    "When",
    "Who",
    "Exam",
    "What",
    "responses",
    "Models that held them",
    "May still be in backups",
]


def offer_erasing(exam: Exam) -> None:
    left, right = st.columns(2, border=True)
    with left:
        st.header("Erase an examinee", anchor=False)
        text.quiet("Their identifier and their words go. Their scores stay, under a made-up name.")
        key = f"{controls.fresh_key('erase')}-{exam.id}"
        with st.form(key, border=False), controls.row("bottom"):
            typed = st.text_input("Their identifier", autocomplete="off", key=f"{key}-identifier")
            asked = st.form_submit_button("Erase")
        if asked:
            with text.errors_shown():
                _confirm_erasing(exam, typed.strip(), erasures.preview(exam, typed.strip()))
    with right:
        st.header("Delete this exam", anchor=False)
        text.quiet("Its responses, marks, releases, history, models and studies all go. No backup is made.")
        if st.button("Delete this exam", icon=":material/delete:"):
            _confirm_deleting(exam)
    _offer_retraining(exam)


def show_log() -> None:
    st.header("What has been erased", anchor=False)
    lines = erasures.log()
    if not lines:
        text.quiet("Nothing yet.")
        return
    if any(line.leftovers is not None for line in lines):
        text.notice("warning", "An erasure was cut short, so some of its text may still be on the disk.")
        if st.button("Finish erasing", type="primary"):
            with text.errors_shown():
                erasures.finish()
                st.rerun()
    present = {exam.created_at for exam in exams.all_exams()}
    holders = erasures.backups_holding(lines)
    rows = [
        (
            text.moment(line.created_at),
            line.who,
            line.exam,
            f"Examinee, now {line.pseudonym}" if line.pseudonym else "Whole exam",
            line.responses,
            ", ".join(map(str, line.models)) if line.exam_created_at in present else "",
            ", ".join(file.name for file in files),
        )
        for line, files in zip(lines, holders, strict=True)
    ]
    tables.show(pd.DataFrame(rows, columns=_LOG_COLUMNS))
    holding = sorted({file for files in holders for file in files})
    if not rights.runs_site():
        text.quiet("A site administrator can delete backups.")
    elif holding and st.button(f"Delete the {text.count(len(holding), 'backup')} listed here"):
        confirm_deleting(holding)


@st.dialog("Erase this examinee?", width="medium")
def _confirm_erasing(exam: Exam, examinee_id: str, found: erasures.ErasurePreview) -> None:
    text.notice(
        "warning",
        f"{quote(examinee_id)} has {text.count(found.responses, 'response')} in {quote(exam.name)}. "
        "Erasing cannot be undone.",
    )
    if found.unscored:
        text.notice(
            "warning",
            f"They have {text.count(found.unscored, 'response')} with no score yet, which nobody could read "
            "afterwards. Results cannot be released without it, so mark first: on the Audit page, type their "
            "identifier under Examinee.",
        )
    consequences = [
        "Their identifier, submission times, other columns, answers and the comments on them go, from releases "
        "and the history too. Scores and totals stay. Finish marking and appeals first: nobody can read the "
        "answers afterwards.",
        found.own_answers < found.responses
        and "An answer that others gave too stays as theirs, with nothing to say who this examinee was.",
        "Training in this exam stops, and reports on weak spots and suspect marks must be run again.",
        found.in_key and f"The answer key has {found.in_key:,} of their answers, and keeps them.",
        *_in_models(exam, found.models),
        found.other_exams
        and f"The same identifier is in {quote_some(found.other_exams)}. Erase it there too.",
    ]
    for line in filter(None, consequences):
        text.quiet(str(line))
    if st.button("Erase for good", type="primary"):
        with text.errors_shown(), st.spinner("Erasing"):
            outcome = erasures.erase_examinee(exam, examinee_id, seen=controls.version_seen())
            _report(f"Erased. They are now called {outcome.erasure.pseudonym}.", outcome)


@st.dialog("Delete this exam?", width="medium")
def _confirm_deleting(exam: Exam) -> None:
    held = exams.overview(exam)
    text.notice(
        "warning",
        f"{quote(exam.name)} has {text.count(held.responses, 'response')} in {text.count(held.sittings, 'sitting')}. "
        "They go with every mark, release and model. Only a backup can bring them back.",
    )
    with st.form("delete-exam", border=False):
        typed = st.text_input("Type the exam's name to go on", autocomplete="off")
        pressed = st.form_submit_button("Delete for good", type="primary")
    if pressed:
        with text.errors_shown(), st.spinner("Deleting"):
            if typed.split() != exam.name.split():
                raise UserError(
                    "That is not this exam's name, so nothing was deleted. Type it as it is above."
                )
            outcome = erasures.delete_exam(exam, seen=controls.version_seen())
            st.query_params.pop("exam", None)
            _report("The exam is deleted.", outcome)


def _report(done: str, outcome: ErasureResult) -> None:
    st.cache_resource.clear()
    controls.reset("erase")  # The identifier must not stay in its box.
    held = outcome.backups
    if outcome.has_copy:
        in_backups = "Its original or a copy of it is still here, so keep the backups."
    else:
        in_backups = (
            f"It may still be in these backups: {', '.join(held)}."
            if held
            else "No backup kept here holds it."
        )
    said = [
        done,
        outcome.problem and f"Some text may still be on the disk. {outcome.problem}",
        in_backups,
        _ELSEWHERE,
    ]
    layout.remember(" ".join(filter(None, said)), "warning" if outcome.problem else "success")
    st.rerun()


def _name_models(numbers: Sequence[int]) -> str:
    return f"Model{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


def _in_models(exam: Exam, numbers: Sequence[int]) -> list[str]:
    held = [model for model in reversed(training.trained_models(exam)) if model.number in numbers]
    tuned, loaded = [model for model in held if model.is_tuned], [model for model in held if model.origin]
    notes = [
        (held, "their answers are taken out, as a new version. The scores already given stay as they are."),
        (
            tuned,
            "the tuned weights were trained on their answers, which cannot be undone. Retrain afterwards.",
        ),
        (loaded, "trained elsewhere, and so may keep answers of theirs that this exam never had."),
    ]
    return [f"{_name_models([model.number for model in models])}: {note}" for models, note in notes if models]


def _offer_retraining(exam: Exam) -> None:
    trained = training.trained_models(exam)
    if tuned := [model for model in reversed(trained) if model.was_tuned_on_erased]:
        with controls.row():
            text.notice(
                "warning",
                f"{_name_models([model.number for model in tuned])}: the tuned weights were trained on answers "
                "that have since been erased. Retrain, then delete the old model unless a release rests on it.",
            )
            navigation.MODELS.link("Retrain", exam=exam.id)
    lines = [line for line in erasures.log() if line.exam_created_at == exam.created_at]
    if holding := sorted({n for line in lines for n in line.left_in_models} & {m.number for m in trained}):
        text.notice(
            "warning",
            f"{_name_models(holding)}: an earlier Second Marker erased an examinee and left their answers here, "
            "and so in every backup. Train a new model, and delete the old on the Models page.",
        )
