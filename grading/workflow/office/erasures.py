"""Erasing an examinee, deleting an exam, and saying what still holds their text."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sqlalchemy import Connection, delete

from grading.common import cache, paths
from grading.common.errors import UserError
from grading.common.quoting import quote, quote_some
from grading.evaluation.splits import PSEUDONYM_PREFIX
from grading.jobs import resident
from grading.store import exams
from grading.store.database import faults, schema, staging, transactions
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam
from grading.store.history import Action
from grading.store.marks import Kind
from grading.store.office import backup_files, erasure_log, fingerprints, model_versions, redaction, traces
from grading.store.office.erasure_log import Erasure as Erasure
from grading.training.encoders import embedding_store
from grading.workflow.access import people, rights
from grading.workflow.access.rights import Role, needs, needs_anywhere
from grading.workflow.exams import versions
from grading.workflow.office import housekeeping, keeping_scores
from grading.workflow.results import scores

_CHANGES_THE_PREVIEW = [
    Action.UPLOAD,
    Action.UPLOAD_MARKS,
    Action.REMOVE,
    Action.KEY,
    Action.MODEL,
    Action.POLICY,
    Action.DELETE_MODEL,
    Kind.UNDO,
]


@dataclass(frozen=True)
class ErasurePreview:
    responses: int
    own_answers: int
    """How many of their answers nobody else gave."""
    unscored: int
    """How many of their responses have no score, and could be read by nobody afterwards."""
    in_key: int
    """How many of their own answers the answer key has too. Those stay there."""
    models: list[int]
    other_exams: list[str]
    """The asker's other exams that have the same identifier."""


@dataclass(frozen=True)
class ErasureResult:
    erasure: Erasure
    backups: list[str]
    """The names of the backups in the backups folder that may still hold what was erased."""
    problem: str
    """Why `finish` is needed; empty if it is not."""
    has_copy: bool
    """Whether a deleted exam's original, or a restored copy of it, is still here."""


@needs(Role.ADMINISTRATOR)
def preview(exam: Exam, examinee_id: str) -> ErasurePreview:
    with reading() as db:
        _check_examinee(db, exam, examinee_id)
        found = traces.find(db, exam.id, examinee_id)
        others = [e for e in exams.all_exams(db) if e.id != exam.id and rights.administers(e.id)]
        also = [other.name for other in others if examinee_id in redaction.examinees(db, other.id)]
        unscored = sum(
            int((rows["answer_id"].isin(found.own_answers) & rows["score"].isna()).sum())
            for rows in (scores.within(db, sitting).rows for sitting in exams.sittings(db, exam.id))
        )
    return ErasurePreview(len(found.rows), len(found.own_answers), unscored, found.in_key, found.models, also)


@needs(Role.ADMINISTRATOR)
def erase_examinee(exam: Exam, examinee_id: str, *, seen: int | None = None) -> ErasureResult:
    who = people.marker_name()

    def check(db: Connection) -> None:
        _check_examinee(db, exam, examinee_id)
        versions.refuse_if_changed(db, exam.id, seen, _CHANGES_THE_PREVIEW)

    with housekeeping.alone(), staging.stage():
        with reading() as db:
            check(db)
        housekeeping.stop_jobs([exam.id])
        with ExitStack() as undo:
            with writing() as db:
                check(db)
                found, files = traces.find(db, exam.id, examinee_id), housekeeping.files_of_exam(db, exam.id)
                tags = found.rows["tag"].tolist()
                pseudonym = _pseudonym(db, exam, tags)
                changed = model_versions.take_out(db, found, pseudonym, paths.folder("models"), undo)
                keeping_scores.erase(db, found, pseudonym, who)
                made = Erasure(
                    *(exam.name, exam.created_at, pseudonym, len(tags), tags, changed, files, who),
                    fingerprint=fingerprints.make(examinee_id),
                )
                erasure_log.add(db, made)
            undo.pop_all()
        return _concluded(made)


@needs(Role.ADMINISTRATOR)
def returning(exam: Exam, responses: pd.DataFrame) -> list[str]:
    """A warning about examinees in an upload who were erased from this exam, if there are any."""
    with reading() as db:
        erased = {line.fingerprint for line in erasure_log.log(db) if line.exam_created_at == exam.created_at}
    back = fingerprints.among(responses["examinee_id"].unique(), erased) if any(erased) else []
    warning = (
        f"This file has responses from {quote_some(back)}, who {'were' if len(back) > 1 else 'was'} erased from "
        "this exam. Take those rows out of the file, unless you mean to bring them back."
    )
    return [warning] if back else []


@needs(Role.ADMINISTRATOR)
def delete_exam(exam: Exam, *, seen: int | None = None) -> ErasureResult:
    who = people.marker_name()
    with housekeeping.alone(), staging.stage():
        with reading() as db:
            exams.check_is_here(db, exam)
            versions.refuse_if_changed(db, exam.id, seen, housekeeping.ANY_WORK)
        housekeeping.stop_jobs([exam.id])
        with writing() as db:
            versions.refuse_if_changed(db, exam.id, seen, housekeeping.ANY_WORK)
            responses, files = exams.count_responses(db, exam.id)[0], housekeeping.files_of_exam(db, exam.id)
            made = Erasure(exam.name, exam.created_at, "", responses, [], [], files, who)
            db.execute(delete(schema.exams).filter_by(id=exam.id))
            erasure_log.add(db, made)
        return _concluded(made)


@needs_anywhere()
def log() -> list[Erasure]:
    """The erasures, newest first. Only a site administrator sees those of exams that are gone."""
    with reading() as db:
        lines = erasure_log.log(db)
        own = {exam.created_at for exam in exams.all_exams(db) if rights.administers(exam.id)}
    return [line for line in lines if rights.runs_site() or line.exam_created_at in own]


@needs_anywhere()
def backups_holding(lines: Sequence[Erasure]) -> list[list[Path]]:
    """For each erasure, every backup in the backups folder that may hold it, also those this person may not open."""
    kept = backup_files.in_folder()[0]
    with reading() as db:
        return [[backup.file for backup in erasure_log.backups_holding(db, line, kept)] for line in lines]


@needs_anywhere()
def finish() -> None:
    """Clear away the files and free pages of erasures that a crash or a full disk cut short."""
    with housekeeping.alone(), staging.stage():
        _finish()


def _concluded(made: Erasure) -> ErasureResult:
    try:
        _finish()
        problem = ""
    except UserError as error:
        problem = str(error)
    with reading() as db:
        holding = erasure_log.backups_holding(db, made, backup_files.in_folder()[0])
        has_copy = not made.pseudonym and erasure_log.is_copy_here(db, made)
    return ErasureResult(made, [backup.file.name for backup in holding], problem, has_copy)


def _pseudonym(db: Connection, exam: Exam, tags: Sequence[int]) -> str:
    """Responses erased from two copies of an exam get one name, by which a backup shows that both are clean."""
    for line in erasure_log.log(db):
        if line.exam_created_at == exam.created_at and set(line.tags) == set(tags):
            return line.pseudonym
    return f"{PSEUDONYM_PREFIX}{secrets.token_hex(4)}"


def _finish() -> None:
    with faults.explained():
        # Writing, since a worker moves its model into place just before it commits.
        with writing() as db:
            in_use = housekeeping.files_in_use(db)
            leftovers = {name for erasure in erasure_log.log(db) for name in erasure.leftovers or ()}
            # A crash can leave a model that belongs to no exam, and nobody could say whose text it holds.
            leftovers |= {f"models/{folder.name}" for folder in paths.folder("models").glob("[0-9a-f]" * 32)}
        resident.stop()  # Windows cannot delete a model's files while they are mapped.
        for name in leftovers - in_use:
            housekeeping.remove(paths.home() / name)
        cache.forget_everything()
        embedding_store.empty()
        housekeeping.clear_scratch()
        if not transactions.compact():
            raise UserError("Someone kept reading the database, so its old pages are not cleared yet.")
        with writing() as db:
            erasure_log.finish_all(db)


def _check_examinee(db: Connection, exam: Exam, examinee_id: str) -> None:
    exams.check_is_here(db, exam)
    if examinee_id not in redaction.examinees(db, exam.id):
        raise UserError(
            f"This exam has no examinee {quote(examinee_id)}. Type the identifier just as the Results page shows it."
        )
