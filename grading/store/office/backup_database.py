"""The database of an unpacked backup: checking it, and fitting it to this computer before any of it is copied in."""

import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, delete, select, update
from sqlalchemy.exc import DBAPIError

from grading.common import paths
from grading.common.errors import DamagedDatabase
from grading.store import exams
from grading.store.database import engines, faults, schema
from grading.store.office import backup_files
from grading.store.office.backup_files import Backup, SavedExam


@contextmanager
def blamed_on(backup: Backup) -> Iterator[None]:
    """Damage that is met inside is the backup's, not the live database's."""
    try:
        with faults.explained():
            yield
    except (DamagedDatabase, DBAPIError, ValueError, KeyError, TypeError) as error:
        raise backup_files.damaged(backup.file.name) from error


def check(engine: Engine, backup: Backup) -> None:
    """Refuse a damaged database, and bring one from an older version up to this one."""
    with engine.connect() as db:
        if db.exec_driver_sql("PRAGMA integrity_check(1)").scalar() != "ok":
            raise backup_files.damaged(backup.file.name)
        if not engines.is_known(db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()):
            raise backup_files.too_new(backup.file.name)
    engines.migrate(engine)
    with engine.connect() as db:
        for table in schema.metadata.sorted_tables:
            db.execute(select(table).limit(1)).all()
        listed = {(saved.name, saved.created_at) for saved in backup.exams}
        broken = db.exec_driver_sql("PRAGMA foreign_key_check").first()
        if broken or listed != {(exam.name, exam.created_at) for exam in exams.all_exams(db)}:
            raise backup_files.damaged(backup.file.name)


def prepare(db: Connection, backup: Backup, chosen: Mapping[str, SavedExam], work: Path) -> None:
    """Leave the `chosen` exams, under their new names.

    They get new folder names and revisions, which are what caches in any process go by.
    """
    e, m, s = schema.exams, schema.models, schema.studies
    ids = {exam.name: exam.id for exam in exams.all_exams(db)}
    db.execute(delete(e).where(e.c.name.not_in([saved.name for saved in chosen.values()])))
    for name, saved in reversed([*chosen.items()]):
        if name != saved.name:
            db.execute(update(e).filter_by(id=ids[saved.name]).values(name=name, is_demo=False))
    for sitting_id in db.scalars(select(schema.sittings.c.id)).all():
        db.execute(update(schema.sittings).filter_by(id=sitting_id).values(revision=schema.new_revision()))
    unpacked = {folder.name: folder for folder in work.glob("models/*")}
    for model in db.execute(select(m.c.id, m.c.folder, m.c.settings)).all():
        folder = uuid.uuid4().hex
        if model.folder in unpacked:
            unpacked.pop(model.folder).rename(work / "models" / folder)
        settings = _moved(model.settings, backup.home)
        db.execute(update(m).filter_by(id=model.id).values(folder=folder, settings=settings))
    for study in db.execute(select(s.c.id, s.c.plan)).all():
        db.execute(update(s).filter_by(id=study.id).values(plan=_moved(study.plan, backup.home)))


def _moved(value: Any, old_home: str) -> Any:
    """The value, with its paths into the backup's data folder, perhaps on another system, changed to this one."""
    if isinstance(value, dict):
        return {name: _moved(each, old_home) for name, each in value.items()}
    if isinstance(value, list):
        return [_moved(each, old_home) for each in value]
    found = isinstance(value, str) and re.fullmatch(rf"{re.escape(old_home)}[/\\](.+)", value)
    if not found:
        return value
    return str(paths.home().joinpath(*map(paths.avoid_device, re.split(r"[/\\]", found[1]))))
