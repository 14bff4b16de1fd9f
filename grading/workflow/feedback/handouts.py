"""The files of feedback: a PDF for each examinee, a table for a mail merge, and a sheet for teachers."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from grading.reports import page
from grading.reports.pdf import as_pdf
from grading.store.exams import Exam
from grading.workflow.access.rights import Role, needs
from grading.workflow.feedback import sheets, teachers
from grading.workflow.feedback.disclosure import Disclosure
from grading.workflow.feedback.sheets import Feedback, MarkedAnswer, Question, Sheet
from grading.workflow.results import gradebooks
from grading.workflow.results.standings import Standings

_LONGEST_NAME = 50


@needs(Role.ADMINISTRATOR)
def zip_of_sheets(exam: Exam, shown: Standings, disclosure: Disclosure) -> bytes:
    """It holds only what examinees may be given, so that the whole folder can be handed out."""
    feedback, output = sheets.of(shown, disclosure), io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, sheet in zip(_file_names(feedback.sheets), feedback.sheets, strict=True):
            values = {
                "feedback": feedback,
                "sheet": sheet,
                "dangerous": sheets.DANGEROUS,
            }
            archive.writestr(name, as_pdf(page.render("feedback.html", exam=exam, shown=shown, **values)))
    return output.getvalue()


@needs(Role.ADMINISTRATOR)
def mail_merge(shown: Standings, disclosure: Disclosure) -> pd.DataFrame:
    """One row an examinee, with their names and address if the upload had them, and the name of their PDF."""
    feedback, roster = sheets.of(shown, disclosure), gradebooks.roster(shown).identifiers
    contacts = roster[[name for name in roster if re.search("name|mail", str(name), re.IGNORECASE)]]
    rows = [
        [
            ("examinee_id", sheet.examinee_id),
            *contacts.loc[sheet.examinee_id].items(),
            ("file", name),
            *_results(shown, feedback, sheet),
        ]
        for name, sheet in zip(_file_names(feedback.sheets), feedback.sheets, strict=True)
    ]
    if not rows:
        return pd.DataFrame(columns=["examinee_id"])
    headers = [str(header) for header, _ in rows[0]]
    for question in feedback.questions:
        names = _cells(question, MarkedAnswer(None), disclosure)
        headers += [f"{question.title[:_LONGEST_NAME]} {name}" for name in names]
    cells, first = np.full((len(rows), len(headers)), None), len(rows[0])
    for line, row, sheet in zip(cells, rows, feedback.sheets, strict=True):
        line[:first] = [value for _, value in row]
        of_question = line[first:].reshape(len(feedback.questions), -1)
        for at, answer in sheet.answers.items():
            of_question[at] = list(_cells(feedback.questions[at], answer, disclosure).values())
    return pd.DataFrame(cells, columns=list(_distinct(headers))).infer_objects()


@needs(Role.ADMINISTRATOR)
def sheet_for_teachers(exam: Exam, shown: Standings) -> bytes:
    return as_pdf(
        page.render("feedback_teachers.html", exam=exam, shown=shown, reviews=teachers.reviews(shown))
    )


def _results(shown: Standings, feedback: Feedback, sheet: Sheet) -> Iterator[tuple[str, object]]:
    yield from [("total", sheet.total), ("out of", sheet.out_of), ("result", sheet.result)]
    yield from [("pass mark", shown.standard.pass_mark), ("cohort mean", round(feedback.mean_total, 1))]
    for topic, score, out_of in zip(feedback.topics, sheet.topic_scores, sheet.topics_out_of, strict=True):
        yield f"{topic.name} score", score
        yield f"{topic.name} out of", out_of
        yield f"{topic.name} cohort mean", round(topic.mean, 1)


def _cells(question: Question, answer: MarkedAnswer, disclosure: Disclosure) -> dict[str, object]:
    notes = [question.note, answer.note, sheets.DANGEROUS if answer.is_dangerous else ""]
    return {
        **({"question": question.text} if disclosure.questions else {}),
        "answer": answer.response or "",
        "score": answer.score,
        "out of": question.full_marks,
        "points made": answer.made,
        "points missed": answer.missed,
        **({"model answer": "; ".join(question.model_answers)} if disclosure.model_answers else {}),
        "feedback": "\n".join(filter(None, [*notes, *answer.feedback])),
        "comment": "\n".join(answer.comments),
    }


def _file_names(all_sheets: Iterable[Sheet]) -> list[str]:
    """The prefix keeps clear of names that Windows reserves, such as CON."""
    ids = (unicodedata.normalize("NFKC", sheet.examinee_id) for sheet in all_sheets)
    stems = ("-".join(["feedback", *re.findall(r"\w+", each[:_LONGEST_NAME])]) for each in ids)
    return [f"{stem}.pdf" for stem in _distinct(stems)]


def _distinct(names: Iterable[str]) -> Iterator[str]:
    """A name that is taken gets a number. Letter case does not tell two files apart on Windows or macOS."""
    taken: set[str] = set()
    for name in names:
        free, count = name, 1
        while free.casefold() in taken:
            count += 1
            free = f"{name} ({count})"
        taken.add(free.casefold())
        yield free
