"""A small exam, and ways to put it in the database and train on it without a worker process."""

import time
from dataclasses import asdict

from grading import files
from grading.common import paths
from grading.common.progress import silent
from grading.jobs import queue
from grading.store.database.transactions import reading, writing
from grading.store.office.redaction import examinees
from grading.values.settings import Settings
from grading.workflow.exams import exams
from grading.workflow.models import tasks, training

RIGHT = {"Q1": ["insulin", "give insulin", "Insulin."], "Q2": ["left ventricle", "the left ventricle", "LV"]}
WRONG = {"Q1": ["aspirin", "surgery"], "Q2": ["right atrium", "aorta"]}
HEADER = "examinee_id,item_id,response,score\n"
UNMARKED = HEADER + (
    "N1,Q1,INSULIN,\nN1,Q2,aorta,\nN2,Q1,insulin,\nN2,Q2,zzz 123 ?!,\nN3,Q1,,\nN3,Q2,left ventricle,\n"
)


def marked_csv(examinees=20):
    """Nobody else writes what the last four examinees write for Q1, and the very last is marked wrong."""
    rows = []
    for number in range(examinees):
        for item in RIGHT:
            pool = [(text, 1) for text in RIGHT[item]] + [(text, 0) for text in WRONG[item]]
            text, score = pool[number % len(pool)]
            if item == "Q1" and number >= examinees - 4:
                text, score = "give insulin" + "x" * (examinees - number), int(number < examinees - 1)
            rows.append(f"E{number:02},{item},{text},{score}\n")
    return HEADER + "".join(rows)


def reading_of(text):
    return files.understand(files.read_table("upload.csv", text.encode()))


def make_exam(name="Finals", text=None):
    upload = reading_of(text or marked_csv())
    exam_id = exams.create_exam(name, upload, sitting_name="Last year", file_name="upload.csv")
    return next(exam for exam in exams.all_exams() if exam.id == exam_id)


def add_sitting(exam, text=UNMARKED, name="This year"):
    exams.add_sitting(exam, reading_of(text), name=name, file_name="new.csv")
    return exams.sittings(exam)[-1]


def store_result(result):
    """Store what a task returned, as its worker would."""
    with queue.ready_to_finish(result) as finish, writing() as db:
        finish(db)


def train_here(exam, encoder, name="acta-untuned", corpus=(), **arguments):
    settings = asdict(Settings(encoder=str(encoder), corpus=corpus))
    finish = tasks.train(
        paths.folder("scratch"), silent, exam_id=exam.id, name=name, settings=settings, **arguments
    )
    store_result(finish)
    return training.trained_models(exam)[0]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)


def wait_for_jobs():
    wait_until(lambda: not queue.active_jobs())


def examinees_of(exam):
    """The identifiers of those who have not been erased."""
    with reading() as db:
        return examinees(db, exam.id)
