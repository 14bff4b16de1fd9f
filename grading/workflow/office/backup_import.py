"""Bringing a prepared backup's rows and folders into the data folder. Each move of a file can be undone."""

import json
import uuid
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection, select, update

from grading.common import paths
from grading.store import exams, history, models
from grading.store.database import schema
from grading.store.database.transactions import digest_of_ids
from grading.store.office import erasure_log, exam_copy
from grading.store.office.backup_files import SHARED, Backup
from grading.workflow.policies import guarantees

_RENUMBERED = (
    "Its rows have new numbers, to fit beside the others. Marking workbooks that were downloaded earlier "
    "do not fit this copy, and the answers for second marking are drawn anew."
)


@dataclass(frozen=True)
class UnpackedBackup:
    backup: Backup
    db: Connection
    folder: Path
    """Where the backup is unpacked. It is deleted afterwards, with whatever was set aside there."""
    is_whole: bool


def copy(unpacked: UnpackedBackup, db: Connection, who: str, undo: ExitStack) -> list[str]:
    """Copy the backup's exams in, and return notes for the user."""
    source = unpacked.db
    shifts, incoming = exam_copy.copy_exams(source, db), exams.all_exams(source)
    if unpacked.is_whole:
        exam_copy.copy_preferences(source, db)
    for erasure in erasure_log.log(source):
        if unpacked.is_whole or any(exam.created_at == erasure.exam_created_at for exam in incoming):
            erasure_log.add(db, replace(erasure, leftovers=None))
    detail = f"From a backup of {unpacked.backup.created_at:%Y-%m-%d %H:%M} UTC"
    for exam in incoming:
        exam_id = exam.id + shifts["exams"]
        for model in models.models(db, exam_id):
            _move(unpacked.folder / "models" / model.folder, model.path, undo)
            _follow_fresh_marks(db, model, shifts["responses"])
        _move_studies(unpacked, exam.id, shifts, undo)
        history.add(db, exam_id, who, history.Action.RESTORE, detail=detail)
    _move_shared(unpacked, undo)
    return [_RENUMBERED] if any(shifts.values()) else []


def set_aside(path: Path, unpacked: UnpackedBackup, undo: ExitStack) -> None:
    _move(path, unpacked.folder / "old" / uuid.uuid4().hex, undo)


def _move_studies(unpacked: UnpackedBackup, exam_id: int, shifts: exam_copy.Shifts, undo: ExitStack) -> None:
    folder, ids = unpacked.folder / "studies" / str(exam_id), schema.studies.c.id
    # The highest first, so that no file takes the name of one that is yet to be renamed.
    for study_id in unpacked.db.scalars(select(ids).filter_by(exam_id=exam_id).order_by(ids.desc())):
        if (findings := folder / f"{study_id}.json").exists():
            findings.rename(folder / f"{study_id + shifts['studies']}.json")
    target = paths.home() / "studies" / str(exam_id + shifts["exams"])
    set_aside(target, unpacked, undo)
    _move(folder, target, undo)


def _move_shared(unpacked: UnpackedBackup, undo: ExitStack) -> None:
    columns = (schema.models.c.settings, schema.studies.c.plan)
    settings = json.dumps([unpacked.db.scalars(select(column)).all() for column in columns])
    for folder in [folder for name in SHARED for folder in unpacked.folder.glob(f"{name}/*")]:
        # A new folder goes in whole. One that is here may lack the same text under another name.
        for path in [folder, *folder.glob("*")] if unpacked.is_whole or folder.name in settings else []:
            if not (target := paths.home() / path.relative_to(unpacked.folder)).exists():
                _move(path, target, undo)


def _follow_fresh_marks(db: Connection, model: models.ModelRecord, shift: int) -> None:
    """Renumber the guarantees' digests, or used marks would look untried, and a guarantee be easier to get."""
    g = schema.guarantees
    if shift and exams.sittings(db, model.exam_id):
        ids = guarantees.fresh_marks_within(db, model)["response_id"]
        of_exam = g.c.model_id.in_(select(schema.models.c.id).filter_by(exam_id=model.exam_id))
        same = update(g).where(of_exam, g.c.marks_digest == digest_of_ids(ids - shift))
        db.execute(same.values(marks_digest=digest_of_ids(ids)))


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    if source.exists():
        paths.flush(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
        undo.callback(target.rename, source)
        paths.flush_names(target.parent)
