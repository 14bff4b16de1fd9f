"""Exams, and getting responses and keys into them."""

import hashlib
from dataclasses import dataclass
from enum import Enum

import pandas as pd
from sqlalchemy import Connection

from grading.errors import UserError
from grading.files import Reading
from grading.store import exams, marks, models, policies
from grading.store.database import reading, writing
from grading.store.exams import Exam, Sitting


class Step(Enum):
    UPLOAD = "Upload responses"
    ADD_MARKS = "Add marked responses or a key"
    TRAIN = "Train a model"
    CHOOSE_THRESHOLD = "Choose a threshold"
    APPLY_POLICY = "Score the new sitting"
    AUDIT = "Audit and download the scores"


@dataclass(frozen=True)
class Overview:
    exam: Exam
    sittings: int
    responses: int
    uploaded_marks: int
    next_step: Step


def all_exams() -> list[Exam]:
    with reading() as db:
        return exams.all_exams(db)


def sittings(exam: Exam) -> list[Sitting]:
    with reading() as db:
        return exams.sittings(db, exam.id)


def questions(exam: Exam) -> dict[str, str]:
    with reading() as db:
        return exams.questions(db, exam.id)


def overview(exam: Exam) -> Overview:
    with reading() as db:
        held = exams.sittings(db, exam.id)
        total, marked = exams.count_responses(db, exam.id)
        if not held:
            step = Step.UPLOAD
        elif not models.models(db, exam.id):
            step = Step.TRAIN if marks.score_levels(db, exam.id) else Step.ADD_MARKS
        elif not policies.policies(db, exam.id):
            step = Step.CHOOSE_THRESHOLD
        else:
            step = Step.APPLY_POLICY if held[-1].policy_id is None else Step.AUDIT
    return Overview(exam, len(held), total, marked, step)


def create_exam(name: str, upload: Reading, *, sitting_name: str, file_name: str) -> int:
    """An exam with its first sitting, or nothing at all."""
    with writing() as db:
        name = _checked_name(name, "exam", [exam.name for exam in exams.all_exams(db)])
        exam_id = exams.add_exam(db, name)
        store_sitting(db, exam_id, upload, sitting_name, file_name)
    return exam_id


def add_sitting(exam: Exam, upload: Reading, *, name: str, file_name: str) -> int:
    with writing() as db:
        return store_sitting(db, exam.id, upload, name, file_name)


def check_is_new(exam: Exam, upload: Reading, file_name: str) -> None:
    """Raise the UserError that adding the same responses twice would."""
    _new_digest(upload, file_name, sittings(exam))


def store_sitting(db: Connection, exam_id: int, upload: Reading, name: str, file_name: str) -> int:
    earlier = exams.sittings(db, exam_id)
    digest = _new_digest(upload, file_name, earlier)
    name = _checked_name(name, "sitting", [sitting.name for sitting in earlier])
    return exams.add_sitting(db, exam_id, upload, name=name, file_name=file_name, digest=digest)


def remove_sitting(sitting: Sitting) -> None:
    """For a file uploaded by mistake. One that work rests on stays."""
    with writing() as db:
        if marks.latest_decision(db, sitting.exam_id, sitting_id=sitting.id):
            raise UserError(
                f'People have given marks in "{sitting.name}". Undo them on the Audit page first.'
            )
        if any(sitting.id in model.sitting_ids for model in models.models(db, sitting.exam_id)):
            raise UserError(f'A model rests on the marks in "{sitting.name}". Start a new exam without it.')
        exams.remove_sitting(db, sitting)


def mismatches(exam: Exam, rows: pd.DataFrame) -> list[str]:
    """Signs that uploaded responses or key entries belong to another exam."""
    known = questions(exam)
    given = rows.groupby("item_id", sort=False)["question"].first()
    new = [item_id for item_id in given.index if known and item_id not in known]
    changed = [i for i, text in given.items() if text and known.get(i) and text.split() != known[i].split()]
    signs = []
    if new:
        signs.append(f"These items are new to this exam: {_some(new)}. Check that it is the right exam.")
    if changed:
        signs.append(
            f"These items have another question here than in the exam: {_some(changed)}. They would be scored "
            "against answers to the earlier question. If the meaning changed, give them new identifiers."
        )
    return signs


def counts_by_item(rows: pd.DataFrame) -> pd.DataFrame:
    """item_id, responses, marked, mean_score and blank, from a frame with item_id, response and score."""
    flagged = rows.assign(blank=rows["response"].str.strip() == "")
    return (
        flagged.groupby("item_id", sort=False)
        .agg(
            responses=("response", "size"),
            marked=("score", "count"),
            mean_score=("score", "mean"),
            blank=("blank", "sum"),
        )
        .reset_index()
    )


def stored_responses(sitting: Sitting) -> pd.DataFrame:
    """examinee_id, item_id, response, and people's marks as score."""
    with reading() as db:
        rows = marks.marked_responses(db, sitting)
    return rows[["examinee_id", "item_id", "response"]].assign(score=rows["mark"])


def key(exam: Exam) -> pd.DataFrame:
    with reading() as db:
        return exams.key(db, exam.id)


def replace_key(exam: Exam, entries: pd.DataFrame) -> None:
    with writing() as db:
        exams.replace_key(db, exam.id, entries)


def _new_digest(upload: Reading, file_name: str, earlier: list[Sitting]) -> str:
    content = upload.responses[["examinee_id", "item_id", "response", "score"]]
    digest = hashlib.sha256(content.to_csv(index=False).encode()).hexdigest()
    for sitting in earlier:
        if sitting.digest == digest:
            raise UserError(f'The responses in {file_name} are already in this exam, as "{sitting.name}".')
    return digest


def _checked_name(name: str, what: str, taken: list[str]) -> str:
    name = " ".join(name.split())
    if not name:
        raise UserError(f"The {what} has no name. Type one.")
    if name in taken:
        raise UserError(f'The {what} name "{name}" is already in use. Choose another.')
    return name


def _some(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
