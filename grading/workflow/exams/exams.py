"""Exams, and getting responses and keys into them."""

import hashlib
import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.common.quoting import list_some
from grading.files import Reading
from grading.files.reading import item_facts
from grading.store import exams, history, intake, marks, models, releases, schemes
from grading.store.database import staging
from grading.store.database.staging import Stage
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam, Sitting
from grading.store.history import Action
from grading.workflow.access import anonymise, people, rights
from grading.workflow.access.rights import Role, needs, needs_site, open_to_all
from grading.workflow.exams import carrying_over, uploaded_scores, versions
from grading.workflow.marking import possible_scores
from grading.workflow.marking.possible_scores import ScoreLimits


@dataclass(frozen=True)
class Overview:
    exam: Exam
    sittings: int
    responses: int
    uploaded_marks: int


@dataclass(frozen=True, eq=False)
class StagedSitting:
    """What publishing a sitting needs, so that its transaction does not go through the responses."""

    id: int
    items_in_file: pd.DataFrame
    """The first response to each item, under the name that the file has for it."""
    items: pd.DataFrame
    """The same, under the names that the exam has."""
    topics: Mapping[str, str]
    full_marks: Mapping[str, float]
    scores: pd.DataFrame
    """As `uploaded_scores.distinct` gives them."""
    responses: int
    marked: int
    file_name: str
    inherited: Sequence[carrying_over.Inheritance]


@open_to_all
def all_exams() -> list[Exam]:
    """The exams in which this person has a role, newest first."""
    with reading() as db:
        known = exams.all_exams(db)
    return known if rights.runs_site() else [exam for exam in known if rights.role_in(exam.id)]


@needs(Role.MARKER, Role.VIEWER, conceal=lambda held: list(map(anonymise.sitting, held)))
def sittings(exam: Exam) -> list[Sitting]:
    with reading() as db:
        return exams.sittings(db, exam.id)


@needs(Role.MARKER, Role.VIEWER)
def questions(exam: Exam) -> dict[str, str]:
    with reading() as db:
        return exams.questions(db, exam.id)


@needs(Role.MARKER, Role.VIEWER)
def overview(exam: Exam) -> Overview:
    with reading() as db:
        held = exams.sittings(db, exam.id)
        total, marked = exams.count_responses(db, exam.id)
    return Overview(exam, len(held), total, marked)


@needs_site
def create_exam(name: str, upload: Reading, *, sitting_name: str, file_name: str) -> int:
    """Store an exam with its first sitting, or nothing at all."""
    with staging.stage() as stage:
        with reading() as db:
            name = checked_exam_name(db, name)
        exam_id = exams.stage_exam(stage, name)
        _store_sitting(stage, exam_id, upload, sitting_name, file_name)
    return exam_id


@needs_site
def create_empty_exam(name: str) -> int:
    """Store an exam whose scheme comes before its responses."""
    with staging.stage(), writing() as db:
        return exams.add_exam(db, checked_exam_name(db, name))


@needs(Role.ADMINISTRATOR)
def add_sitting(exam: Exam, upload: Reading, *, name: str, file_name: str) -> int:
    with staging.stage() as stage:
        with reading() as db:
            exams.check_is_here(db, exam)
        return _store_sitting(stage, exam.id, upload, name, file_name)


def _store_sitting(stage: Stage, exam_id: int, upload: Reading, name: str, file_name: str) -> int:
    staged = stage_sitting(stage, exam_id, upload, name, file_name)
    with stage.writing() as db:
        publish_sittings(db, exam_id, [staged])
    return staged.id


def stage_sitting(stage: Stage, exam_id: int, upload: Reading, name: str, file_name: str) -> StagedSitting:
    in_file = upload.responses.drop_duplicates("item_id")
    with reading() as db:
        earlier, upload = exams.sittings(db, exam_id), _under_stored_names(db, exam_id, upload)
        limits = possible_scores.limits(db, exam_id)
    digest = digest_of(upload)
    for sitting in earlier:
        if digest in sitting.digests:
            raise UserError(f'The responses in {file_name} are already in this exam, as "{sitting.name}".')
    name = _checked_name(name, "sitting", [sitting.name for sitting in earlier])
    rows, described = upload.responses, item_facts.with_full_marks(upload)
    full_marks, scores = item_facts.full_marks(described), uploaded_scores.distinct(rows)
    uploaded_scores.check(_with_full_marks(limits, full_marks), scores, file_name)
    sitting_id = exams.stage_sitting(stage, exam_id, upload, name=name, file_name=file_name, digest=digest)
    with reading() as db:
        inherited = carrying_over.find(db, exam_id)
    return StagedSitting(
        sitting_id,
        in_file,
        rows.loc[in_file.index],
        item_facts.topics(described),
        full_marks,
        scores,
        len(rows),
        rows["score"].count(),
        file_name,
        inherited,
    )


def publish_sittings(db: Connection, exam_id: int, staged: Sequence[StagedSitting]) -> None:
    """The scheme may have changed while they were staged, so what rests on it is checked again."""
    for each in staged:
        if not exams.with_stored_names(db, exam_id, each.items_in_file).equals(each.items):
            raise UserError(f"The exam's items have changed meanwhile. Upload {each.file_name} again.")
    for each in staged:
        limits = possible_scores.limits(db, exam_id)
        uploaded_scores.check(_with_full_marks(limits, each.full_marks), each.scores, each.file_name)
        _fill_scheme(db, exam_id, each, limits)
    staging.publish(db)
    sittings = {sitting.id: sitting for sitting in exams.sittings(db, exam_id)}
    for each in staged:
        detail = f"{each.responses:,} responses from {each.file_name}, {each.marked:,} with marks"
        action = Action.UPLOAD_MARKS if each.marked else Action.UPLOAD
        history.add_for(db, sittings[each.id], people.marker_name(), action, detail=detail)
        carrying_over.carry_over(db, sittings[each.id], each.inherited)


def _new_full_marks(limits: ScoreLimits, stated: Mapping[str, float]) -> dict[str, float]:
    return {item_id: full for item_id, full in stated.items() if not limits.is_established(item_id)}


def _with_full_marks(limits: ScoreLimits, stated: Mapping[str, float]) -> ScoreLimits:
    """The exam's limits, once it has the full marks that a file states."""
    return replace(limits, in_scheme={**limits.in_scheme, **_new_full_marks(limits, stated)})


def _fill_scheme(db: Connection, exam_id: int, staged: StagedSitting, limits: ScoreLimits) -> None:
    """A file's topics and full marks go to the items that have none yet."""
    held = schemes.items(db, exam_id).set_index("item_id")["topic"].to_dict()
    intake.add_items(db, exam_id, staged.items)
    for item_id, topic in staged.topics.items():
        if not held.get(item_id):
            schemes.set_item(db, exam_id, item_id, topic=topic)
    for item_id, full_marks in _new_full_marks(limits, staged.full_marks).items():
        schemes.set_item(db, exam_id, item_id, max_score=full_marks)


@needs(Role.ADMINISTRATOR)
def remove_sitting(sitting: Sitting, *, seen: int | None = None) -> None:
    """Remove a sitting that was uploaded by mistake. One that work rests on stays."""
    with staging.stage(), writing() as db:
        sitting = exams.afresh(db, sitting)
        watched = [Action.UPLOAD, Action.UPLOAD_MARKS, Action.STANDARD, Action.POLICY, *marks.Kind]
        versions.refuse_if_changed(db, sitting.exam_id, seen, watched, sitting_id=sitting.id)
        if releases.releases(db, sitting.id):
            raise UserError(f'The results of "{sitting.name}" have been released, so it stays.')
        if marks.decisions(db, sitting)["score"].notna().any():
            raise UserError(f'People have given marks in "{sitting.name}". Undo them first.')
        if any(sitting.id in model.sitting_ids for model in models.models(db, sitting.exam_id)):
            raise UserError(
                f'A model rests on the marks in "{sitting.name}". Delete that model on the Models page first.'
            )
        history.add_for(db, sitting, people.marker_name(), Action.REMOVE)
        exams.remove_sitting(db, sitting)


@needs_site
def under_new_names(upload: Reading) -> Reading:
    """The upload with its items named as a new exam would have them."""
    with reading() as db:
        return _under_stored_names(db, None, upload)


@needs(Role.ADMINISTRATOR)
def under_stored_names(exam: Exam, upload: Reading) -> Reading:
    """The upload with its items named as the exam has them."""
    with reading() as db:
        return _under_stored_names(db, exam.id, upload)


def _under_stored_names(db: Connection, exam_id: int | None, upload: Reading) -> Reading:
    rows = exams.with_stored_names(db, exam_id, upload.responses)
    return upload if rows is upload.responses else replace(upload, responses=rows)


@needs(Role.ADMINISTRATOR)
def mismatches(exam: Exam, rows: pd.DataFrame) -> list[str]:
    """Signs that uploaded responses or key entries belong to another exam."""
    signs = unknown_items(exam, rows)
    if changed := changed_questions(exam, rows):
        signs.append(f"These items have another question here than in the exam: {list_some(changed)}.")
    return signs


@needs(Role.ADMINISTRATOR)
def raised_full_marks(exam: Exam, rows: pd.DataFrame) -> list[str]:
    """A warning if these scores would make an item worth more than 1, where nothing has said so before."""
    with reading() as db:
        limits = _with_full_marks(possible_scores.limits(db, exam.id), item_facts.full_marks(rows))
    implied = uploaded_scores.implied_full_marks(limits, rows)
    named = list_some([f"{item_id} to {full:g}" for item_id, full in implied.items()])
    return [f"This file's highest scores will set the full marks of: {named}."] if implied else []


@needs(Role.ADMINISTRATOR)
def unknown_items(exam: Exam, rows: pd.DataFrame) -> list[str]:
    """A warning about items that the exam does not have, if there are any."""
    known = {tuple(item_id.split()) for item_id in questions(exam)}
    new = [item_id for item_id in rows["item_id"].unique() if known and tuple(item_id.split()) not in known]
    warning = f"These items are new to this exam: {list_some(new)}. Check that it is the right exam."
    return [warning] if new else []


@needs(Role.ADMINISTRATOR)
def changed_questions(exam: Exam, rows: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """For each item whose question differs by more than spacing: the exam's, and the upload's."""
    known = questions(exam)
    given = rows.groupby("item_id", sort=False)["question"].first()
    return {
        str(item_id): (known[item_id], text)
        for item_id, text in given.items()
        if text and known.get(item_id) and text.split() != known[item_id].split()
    }


@needs(Role.ADMINISTRATOR)
def with_new_items(exam: Exam, upload: Reading, item_ids: Collection[str]) -> Reading:
    """These items become "Q1 (2)" and so on, so that no mark given to the earlier question reaches them."""
    known, rows, names = questions(exam), upload.responses, {}
    asked = rows[rows["item_id"].isin(item_ids)].groupby("item_id")["question"].first()
    for item_id, question in asked.items():
        names[item_id] = next(
            name
            for name in (f"{item_id} ({number})" for number in itertools.count(2))
            if known.get(name, question).split() == question.split() and not rows["item_id"].eq(name).any()
        )
    return replace(upload, responses=rows.assign(item_id=rows["item_id"].replace(names)))


def digest_of(upload: Reading) -> str:
    """A digest that is the same for the same responses and marks, in any order."""
    content = upload.responses[["examinee_id", "item_id", "response", "score"]]
    rows = pd.util.hash_pandas_object(content, index=False).sort_values()
    return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()


def checked_exam_name(db: Connection, name: str) -> str:
    return _checked_name(name, "exam", [exam.name for exam in exams.all_exams(db)])


def _checked_name(name: str, what: str, taken: list[str]) -> str:
    name = " ".join(name.split())
    if not name:
        raise UserError(f"The {what} has no name. Type one.")
    if name in taken:
        raise UserError(f'The {what} name "{name}" is already in use. Choose another.')
    return name
