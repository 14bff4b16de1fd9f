"""Restoring a backup: checked and prepared in a folder of its own, then copied in by one transaction."""

import itertools
import json
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, delete, select, update
from sqlalchemy.exc import DBAPIError

from grading import paths
from grading.errors import DamagedDatabase, UserError
from grading.files.wording import quote, quote_some
from grading.store import (
    backup_files,
    copying,
    database,
    engines,
    erasing,
    erasures,
    exams,
    faults,
    history,
    models,
    roles,
    schema,
)
from grading.store.backup_files import SHARED, Backup, Reason, SavedExam
from grading.store.erasures import Erasure
from grading.store.exams import Exam
from grading.store.faults import FILE_NAME
from grading.workflow import _upkeep, assuring, people
from grading.workflow.rights import needs_site

ACTION = "restore"


@dataclass(frozen=True)
class Plan:
    backup: Backup
    exams: dict[str, SavedExam]
    """What comes in, by the name that it gets."""
    replaced: list[Exam]
    """What goes, after a backup of it."""
    is_whole: bool
    erased: list[Erasure]
    """Examinees erased, and exams deleted, whom the backup may still hold."""
    rescues: bool
    """The present database is damaged, so all of it goes."""

    @property
    def summary(self) -> str:
        said = f"This restores {quote_some(self.exams) or 'a folder with no exam'}."
        if self.rescues:
            return f"{said} The damaged data is moved into a backup, and only what is restored will be here."
        if not self.replaced:
            return f"{said} Nothing that is here changes."
        return (
            f"{said} It removes the present {quote_some([exam.name for exam in self.replaced])}, with every mark "
            "given since, and stops any training there. The present data is backed up first."
        )

    @property
    def warnings(self) -> list[str]:
        return [
            f"An examinee was erased from {quote(e.exam)} on {e.created_at:%d %b %Y}, and this backup may hold them."
            if e.pseudonym
            else f"The exam {quote(e.exam)} was deleted on {e.created_at:%d %b %Y}, and this brings it back."
            for e in self.erased
        ] + [
            "The log of erasures cannot be read. Erase again anyone erased since this backup."
        ] * self.rescues


@dataclass(frozen=True)
class Outcome:
    notes: list[str]
    earlier: Backup | None
    """Of what was here before, if any of it went."""


@needs_site
def plan(file: Path, *, exam: str | None = None, beside: bool = False) -> Plan:
    """A backup of everything replaces everything, unless one `exam` of it is named.

    One exam replaces itself if it is here. With `beside`, nothing is replaced.
    """
    backup = backup_files.describe(file)
    chosen = [saved for saved in backup.exams if exam in (None, saved.name)]
    if exam is not None and not chosen:
        names = quote_some([saved.name for saved in backup.exams])
        raise UserError(f"{file.name} has no exam {quote(exam)}. It has: {names or 'none'}.")
    present: list[Exam] = []
    log: list[Erasure] = []
    if not (rescues := database.is_damaged()):
        with database.reading() as db:
            present, log = exams.all_exams(db), erasures.log(db)
    is_whole = backup.is_whole and exam is None and not beside
    same = {(saved.name, saved.created_at) for saved in chosen if not beside}
    replaced = [e for e in present if is_whole or (e.name, e.created_at) in same]
    taken = {e.name for e in present if e not in replaced}
    named: dict[str, SavedExam] = {}
    for saved in chosen:
        others = (f"{saved.name} (restored{f' {n}' * (n > 1)})" for n in itertools.count(1))
        named[next(n for n in itertools.chain([saved.name], others) if n not in taken | set(named))] = saved
    here = {e.created_at for e in present}
    erased = [
        e for e in log if any(map(e.came_after, chosen)) and (e.pseudonym or e.exam_created_at not in here)
    ]
    return Plan(backup, named, replaced, is_whole, erased, rescues)


@needs_site
def restore(shown: Plan, *, erase_again: bool = True) -> Outcome:
    """All or nothing. With `erase_again`, examinees erased since the backup are left out of what comes in."""
    folder, who = paths.folder("backups"), "Second Marker" if shown.rescues else people.marker_name()
    with _upkeep.alone(), tempfile.TemporaryDirectory(dir=folder, prefix=backup_files.WORK_PREFIX) as name:
        work = Path(name)
        backup_files.unpack(shown.backup, work)
        with engines.opened(work / FILE_NAME) as staged:
            with _blamed_on(shown.backup):
                _check(staged, shown.backup)
                with engines.write_transaction(staged) as db:
                    _prepare(db, shown, work)
                    notes = _erase_again(db, shown, who) if erase_again else shown.warnings
            with staged.connect() as source:
                return (_rescue if shown.rescues else _merge)(source, shown, work, who, notes)


@contextmanager
def _blamed_on(backup: Backup) -> Iterator[None]:
    try:
        with faults.explained():
            yield
    except (DamagedDatabase, DBAPIError, ValueError, KeyError, TypeError) as error:
        raise backup_files.damaged(backup.file.name) from error


def _check(staged: Engine, backup: Backup) -> None:
    with staged.connect() as db:
        if db.exec_driver_sql("PRAGMA integrity_check(1)").scalar() != "ok":
            raise backup_files.damaged(backup.file.name)
        if not engines.is_known(db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()):
            raise backup_files.too_new(backup.file.name)
    engines.migrate(staged)
    with staged.connect() as db:
        for table in schema.metadata.sorted_tables:
            db.execute(select(table).limit(1)).all()
        listed = {(saved.name, saved.created_at) for saved in backup.exams}
        broken = db.exec_driver_sql("PRAGMA foreign_key_check").first()
        if broken or listed != {(exam.name, exam.created_at) for exam in exams.all_exams(db)}:
            raise backup_files.damaged(backup.file.name)


def _prepare(db: Connection, shown: Plan, work: Path) -> None:
    """New folder names and revisions, which are what caches in any process go by."""
    e, m, s = schema.exams, schema.models, schema.studies
    ids = {exam.name: exam.id for exam in exams.all_exams(db)}
    db.execute(delete(e).where(e.c.name.not_in([saved.name for saved in shown.exams.values()])))
    for name, saved in reversed(shown.exams.items()):
        if name != saved.name:
            db.execute(update(e).filter_by(id=ids[saved.name]).values(name=name, is_demo=False))
    for sitting_id in db.scalars(select(schema.sittings.c.id)).all():
        db.execute(update(schema.sittings).filter_by(id=sitting_id).values(revision=schema.new_revision()))
    unpacked = {folder.name: folder for folder in work.glob("models/*")}
    for model in db.execute(select(m.c.id, m.c.folder, m.c.settings)).all():
        folder = uuid.uuid4().hex
        if model.folder in unpacked:
            unpacked.pop(model.folder).rename(work / "models" / folder)
        settings = _moved(model.settings, shown.backup.home)
        db.execute(update(m).filter_by(id=model.id).values(folder=folder, settings=settings))
    for study in db.execute(select(s.c.id, s.c.plan)).all():
        db.execute(update(s).filter_by(id=study.id).values(plan=_moved(study.plan, shown.backup.home)))


def _moved(value: Any, old_home: str) -> Any:
    """With paths into the backup's data folder, perhaps on another system, changed to this one."""
    if isinstance(value, dict):
        return {name: _moved(each, old_home) for name, each in value.items()}
    if isinstance(value, list):
        return [_moved(each, old_home) for each in value]
    found = isinstance(value, str) and re.fullmatch(rf"{re.escape(old_home)}[/\\](.+)", value)
    return str(paths.home().joinpath(*re.split(r"[/\\]", found[1]))) if found else value


def _erase_again(db: Connection, shown: Plan, who: str) -> list[str]:
    notes = []
    for erasure, warning in zip(shown.erased[::-1], shown.warnings[: len(shown.erased)][::-1], strict=True):
        done = False
        for exam in exams.all_exams(db):
            if exam.created_at == erasure.exam_created_at and (
                name := erasing.tagged(db, exam.id, erasure.tags)
            ):
                erasing.erase(db, erasing.traces(db, exam.id, name), erasure.pseudonym, who)
                done = True
        result = "They have been erased again." if done else "None of the erased responses was in it."
        notes.append(f"{warning} {result}" if erasure.pseudonym else warning)
    return notes + shown.warnings[len(shown.erased) :]


def _merge(source: Connection, shown: Plan, work: Path, who: str, notes: list[str]) -> Outcome:
    with database.reading() as db:
        _check_unchanged(db, shown)
    _upkeep.stop_jobs([exam.id for exam in shown.replaced])
    with ExitStack() as undo:
        with database.writing() as db:
            _check_unchanged(db, shown)
            # Nobody else can write now, so no mark can fall between this backup and the restore.
            earlier = _back_up(shown)
            old_files = [name for exam in shown.replaced for name in _upkeep.files_of_exam(db, exam.id)]
            teams = {(exam.name, exam.created_at): roles.of_exam(db, exam.id) for exam in shown.replaced}
            db.execute(
                delete(schema.exams).where(schema.exams.c.id.in_([exam.id for exam in shown.replaced]))
            )
            notes = notes + _copy(source, db, shown, work, who, undo)
            for exam in exams.all_exams(db):
                # Someone who has lost their role since must not get it back.
                if (team := teams.get((exam.name, exam.created_at))) is not None:
                    for address in roles.of_exam(db, exam.id) | team:
                        roles.put(db, exam.id, address, team.get(address))
            in_use = {name for exam in exams.all_exams(db) for name in _upkeep.files_of_exam(db, exam.id)}
        undo.pop_all()
    _tidy([paths.home() / name for name in old_files if name not in in_use])
    return Outcome(notes, earlier)


def _rescue(source: Connection, shown: Plan, work: Path, who: str, notes: list[str]) -> Outcome:
    home, fresh = paths.home(), work / "fresh.sqlite"
    engines.close(home)
    if not database.is_damaged():
        raise UserError("The data has changed meanwhile, so nothing was restored. Start again.")
    engines.close(home)
    earlier = backup_files.write(reason=Reason.DAMAGE)
    with ExitStack() as undo:
        for old in [*home.glob("models/*"), *home.glob("studies/*")]:
            _move(old, work / "old" / uuid.uuid4().hex, undo)
        with engines.opened(fresh) as engine:
            engines.migrate(engine)
            with engines.write_transaction(engine) as db:
                notes = notes + _copy(source, db, shown, work, who, undo)
        for old in home.glob(f"{FILE_NAME}-*"):
            _move(old, work / "old" / old.name, undo)
        fresh.replace(home / FILE_NAME)
        undo.pop_all()
    paths.flush_names(home)
    _tidy([])
    return Outcome(notes, earlier)


def _check_unchanged(db: Connection, shown: Plan) -> None:
    present = exams.all_exams(db)
    staying = [exam for exam in present if exam not in shown.replaced]
    unseen = [e for e in erasures.log(db) if e.pseudonym and any(map(e.came_after, shown.exams.values()))]
    if (
        any(exam not in present for exam in shown.replaced)
        or any(shown.is_whole or exam.name in shown.exams for exam in staying)
        or {e.pseudonym for e in unseen} - {e.pseudonym for e in shown.erased}
    ):
        raise UserError("The exams have changed meanwhile, so nothing was restored. Start again.")


def _back_up(shown: Plan) -> Backup | None:
    if not shown.replaced:
        return None
    return backup_files.write(exam_id=None if shown.is_whole else shown.replaced[0].id, reason=Reason.RESTORE)


def _copy(
    source: Connection, db: Connection, shown: Plan, work: Path, who: str, undo: ExitStack
) -> list[str]:
    shifts, home, incoming = copying.copy_exams(source, db), paths.home(), exams.all_exams(source)
    if shown.is_whole:
        copying.copy_preferences(source, db)
    for erasure in erasures.log(source):
        if shown.is_whole or any(exam.created_at == erasure.exam_created_at for exam in incoming):
            erasures.add(db, replace(erasure, leftovers=None))
    for exam in incoming:
        exam_id, studies = exam.id + shifts["exams"], work / "studies" / str(exam.id)
        for model in models.models(db, exam_id):
            _move(work / "models" / model.folder, model.path, undo)
            _follow_fresh_marks(db, model, shifts["responses"])
        for study_id in sorted(source.scalars(select(schema.studies.c.id).filter_by(exam_id=exam.id)))[::-1]:
            if (findings := studies / f"{study_id}.json").exists():
                findings.rename(studies / f"{study_id + shifts['studies']}.json")
        _move(home / "studies" / str(exam_id), work / "old" / uuid.uuid4().hex, undo)
        _move(studies, home / "studies" / str(exam_id), undo)
        history.add(
            db, exam_id, who, ACTION, detail=f"From a backup of {shown.backup.created_at:%Y-%m-%d %H:%M} UTC"
        )
    settings = json.dumps(
        [*source.scalars(select(schema.models.c.settings)), *source.scalars(select(schema.studies.c.plan))]
    )
    for folder in [folder for name in SHARED for folder in work.glob(f"{name}/*")]:
        # A new folder goes in whole. One that is here may lack the same text under another name.
        for path in [folder, *folder.glob("*")] if shown.is_whole or folder.name in settings else []:
            if not (target := home / path.relative_to(work)).exists():
                _move(path, target, undo)
    if not any(shifts.values()):
        return []
    return [
        "Its rows have new numbers, to fit beside the others. Marking workbooks that were downloaded earlier "
        "do not fit this copy, and the answers for second marking are drawn anew."
    ]


def _follow_fresh_marks(db: Connection, model: models.ModelRecord, shift: int) -> None:
    """Or new ids would make used marks look untried, and a guarantee easier to get."""
    g = schema.guarantees
    if shift and exams.sittings(db, model.exam_id):
        ids = assuring.fresh_marks_within(db, model)["response_id"]
        of_exam = g.c.model_id.in_(select(schema.models.c.id).filter_by(exam_id=model.exam_id))
        same = update(g).where(of_exam, g.c.marks_digest == copying.digest_of_ids(ids - shift))
        db.execute(same.values(marks_digest=copying.digest_of_ids(ids)))


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    if source.exists():
        paths.flush(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
        undo.callback(target.rename, source)
        paths.flush_names(target.parent)


def _tidy(old: list[Path]) -> None:
    """The restore has happened, so nothing here may say that it failed."""
    with suppress(OSError, UserError):
        for path in old:
            _upkeep.remove(path)
        _upkeep.forget()
