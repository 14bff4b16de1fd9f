"""The demo exam."""

import itertools

from grading.common.paths import SAMPLE_DATA
from grading.files import read_key, read_responses
from grading.jobs import queue
from grading.store import exams
from grading.store.database.transactions import writing
from grading.store.exams import Exam
from grading.values.settings import Settings
from grading.workflow.access.rights import needs_site
from grading.workflow.exams.exams import store_sitting
from grading.workflow.models import training
from grading.workflow.office import erasures

NAME = "Demo: an invented medical exam"
SITTINGS = {"First sitting (marked)": "marked.csv", "Second sitting (unmarked)": "unmarked.csv"}
MODELS = ("acta-untuned", "acta-plus")
"""They train in this order: the first is ready in seconds, and the second trains behind it."""


@needs_site
def description() -> str:
    download = training.download_notice(MODELS[0], Settings())
    about = "The demo is an invented medical exam. Its marks are model-labelled, and stand in for people's."
    return f"{about} {download or ''}"


@needs_site
def open_demo() -> Exam:
    """Make whatever part of the demo is missing, and leave what the user has done in it."""
    exam = _demo_exam()
    present = {model.name for model in training.trained_models(exam)}
    present |= {job.arguments.get("name", "") for job in queue.active_jobs() if job.exam_id == exam.id}
    for name in MODELS:
        if name not in present:
            training.start_training(exam, name, Settings(), seal=True)
    return exam


@needs_site
def start_again() -> Exam:
    """Delete the demo, with all that was done in it, and make it afresh."""
    erasures.delete_exam(_demo_exam())
    return open_demo()


def _demo_exam() -> Exam:
    with writing() as db:
        existing = exams.all_exams(db)
        if not any(exam.is_demo for exam in existing):
            names = itertools.chain([NAME], (f"{NAME} ({number})" for number in itertools.count(2)))
            free = next(name for name in names if all(exam.name != name for exam in existing))
            exam_id = exams.add_exam(db, free, is_demo=True)
            for name, file_name in SITTINGS.items():
                store_sitting(db, exam_id, read_responses(SAMPLE_DATA / file_name), name, file_name)
            exams.replace_key(db, exam_id, read_key(SAMPLE_DATA / "key.csv"))
        return next(exam for exam in exams.all_exams(db) if exam.is_demo)
