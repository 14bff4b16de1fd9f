"""Restoring a backup: checked and prepared in a folder of its own, then copied in by one transaction."""

import itertools
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, delete

from grading.common import cache, paths
from grading.common.errors import UserError
from grading.common.quoting import quote, quote_some
from grading.jobs import resident
from grading.store import exams, roles
from grading.store.database import engines, schema, staging, transactions
from grading.store.database.faults import FILE_NAME
from grading.store.exams import Exam
from grading.store.office import backup_database, backup_files, erasure_log, model_versions, redaction, traces
from grading.store.office.backup_files import Backup, Reason, SavedExam
from grading.store.office.erasure_log import Erasure
from grading.workflow.access import people
from grading.workflow.access.rights import needs_site
from grading.workflow.exams import versions
from grading.workflow.office import backup_import, housekeeping, keeping_scores
from grading.workflow.office.backup_import import UnpackedBackup

_LOG_UNREAD = "The log of erasures cannot be read. Erase again anyone erased since this backup."


@dataclass(frozen=True)
class RestorePlan:
    backup: Backup
    exams: dict[str, SavedExam]
    """The exams that come in, by the names that they get."""
    replaced: list[Exam]
    """The exams that go, after a backup of them."""
    is_whole: bool
    erased: list[Erasure]
    """Examinees erased, and exams deleted, whom the backup may still hold."""
    rescues: bool
    """Whether the present database is damaged, so that all of it goes."""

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
        return [_LOG_UNREAD] if self.rescues else list(map(_warning, self.erased))


@dataclass(frozen=True)
class RestoreResult:
    notes: list[str]
    earlier: Backup | None
    """A backup of what was here before, if any of it went."""


@needs_site
def plan(file: Path, *, exam: str | None = None, beside: bool = False) -> RestorePlan:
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
    if not (rescues := transactions.is_damaged()):
        with transactions.reading() as db:
            present, log = exams.all_exams(db), erasure_log.log(db)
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
    return RestorePlan(backup, named, replaced, is_whole, erased, rescues)


@needs_site
def restore(shown: RestorePlan, *, erase_again: bool = True, seen: int | None = None) -> RestoreResult:
    """Restore all or nothing. With `erase_again`, examinees erased since the backup are left out."""
    who = "Second Marker" if shown.rescues else people.marker_name()
    # Not in the backups folder, which may be a link to another disk: files come in by being renamed.
    with (
        housekeeping.alone(),
        # What cannot be deleted yet must not make a finished restore look failed. `alone` clears it next time.
        tempfile.TemporaryDirectory(
            dir=paths.home(), prefix=backup_files.WORK_PREFIX, ignore_cleanup_errors=True
        ) as name,
    ):
        work, notes = Path(name), shown.warnings
        backup_files.unpack(shown.backup, work)
        with engines.opened(work / FILE_NAME) as engine:
            with backup_database.blamed_on(shown.backup):
                backup_database.check(engine, shown.backup)
                with engines.write_transaction(engine) as db:
                    backup_database.prepare(db, shown.backup, shown.exams, work)
                    if erase_again and shown.erased:
                        notes = [_erase_again(db, erasure, who, work) for erasure in reversed(shown.erased)]
            with engine.connect() as source:
                unpacked = UnpackedBackup(shown.backup, source, work, shown.is_whole)
                outcome = _rescue(unpacked, who) if shown.rescues else _merge(unpacked, shown, who, seen)
    cache.forget_everything()
    return RestoreResult(notes + outcome.notes, outcome.earlier)


@needs_site
def has_database() -> bool:
    return (paths.home() / FILE_NAME).exists()


@needs_site
def start_afresh() -> None:
    """Give an empty database to a folder that has lost its own. Its models and studies go into a backup."""
    home = paths.home()
    with housekeeping.alone():
        if has_database():
            raise UserError("There is a database here now, so nothing was changed. Reload the page.")
        if left := [*home.glob("models/*"), *home.glob("studies/*"), *home.glob(f"{FILE_NAME}-*")]:
            backup_files.write(reason=Reason.DAMAGE)
            resident.stop()  # Windows cannot delete a model's files while they are mapped.
        for path in left:
            housekeeping.remove(path)
        with engines.opened(home / FILE_NAME) as engine:
            engines.migrate(engine)
    cache.forget_everything()


def _warning(erasure: Erasure) -> str:
    exam, day = quote(erasure.exam), f"{erasure.created_at:%d %b %Y}"
    if erasure.pseudonym:
        return f"An examinee was erased from {exam} on {day}, and this backup may hold them."
    return f"The exam {exam} was deleted on {day}, and this brings it back."


def _erase_again(db: Connection, erasure: Erasure, who: str, work: Path) -> str:
    """Repeat an erasure in the unpacked backup, and return a note for the user."""
    if not erasure.pseudonym:
        return _warning(erasure)
    result = "None of the erased responses was in it, but an earlier upload of theirs may be."
    for exam in exams.all_exams(db):
        if exam.created_at == erasure.exam_created_at and (
            name := redaction.tagged(db, exam.id, erasure.tags)
        ):
            found = traces.find(db, exam.id, name)
            # Old versions, and new ones after a failure, go with the folder that the backup was unpacked into.
            model_versions.take_out(db, found, erasure.pseudonym, work / "models", ExitStack())
            keeping_scores.erase(db, found, erasure.pseudonym, who)
            result = "They have been erased again."
    return f"{_warning(erasure)} {result}"


def _merge(unpacked: UnpackedBackup, shown: RestorePlan, who: str, seen: int | None) -> RestoreResult:
    replaced = [exam.id for exam in shown.replaced]
    with transactions.reading() as db:
        _check_unchanged(db, shown, seen)
    housekeeping.stop_jobs(replaced)
    with staging.stage(), ExitStack() as undo:
        with transactions.writing() as db:
            _check_unchanged(db, shown, seen)
            # Nobody else can write now, so no mark can fall between this backup and the restore.
            exam_id = None if shown.is_whole or not replaced else replaced[0]
            earlier = backup_files.write(exam_id=exam_id, reason=Reason.RESTORE) if replaced else None
            old_files = {name for exam_id in replaced for name in housekeeping.files_of_exam(db, exam_id)}
            teams = {(exam.name, exam.created_at): roles.of_exam(db, exam.id) for exam in exams.all_exams(db)}
            db.execute(delete(schema.exams).where(schema.exams.c.id.in_(replaced)))
            notes = backup_import.copy(unpacked, db, who, undo)
            for exam in exams.all_exams(db):
                # Someone who has lost their role since must not get it back, even in a copy.
                saved = shown.exams.get(exam.name)
                if saved and (team := teams.get((saved.name, saved.created_at))) is not None:
                    for address in roles.of_exam(db, exam.id) | team:
                        roles.put(db, exam.id, address, team.get(address))
            old_files -= housekeeping.files_in_use(db)
        undo.pop_all()
    # The restore has happened, so nothing may now say that it failed.
    resident.stop()  # Windows cannot move or delete a model's files while they are mapped.
    for name in old_files:
        with suppress(OSError):
            housekeeping.remove(paths.home() / name)
    return RestoreResult(notes, earlier)


def _rescue(unpacked: UnpackedBackup, who: str) -> RestoreResult:
    home, fresh = paths.home(), unpacked.folder / "fresh.sqlite"
    engines.close(home)
    if not transactions.is_damaged():
        raise UserError("The data has changed meanwhile, so nothing was restored. Start again.")
    engines.close(home)
    earlier = backup_files.write(reason=Reason.DAMAGE)
    resident.stop()  # Windows cannot move or delete a model's files while they are mapped.
    with ExitStack() as undo:
        for old in [*home.glob("models/*"), *home.glob("studies/*")]:
            backup_import.set_aside(old, unpacked, undo)
        with engines.opened(fresh) as engine:
            engines.migrate(engine)
            with engines.write_transaction(engine) as db:
                notes = backup_import.copy(unpacked, db, who, undo)
        for old in list(home.glob(f"{FILE_NAME}-*")):
            backup_import.set_aside(old, unpacked, undo)
        fresh.replace(home / FILE_NAME)
        undo.pop_all()
    paths.flush_names(home)
    return RestoreResult(notes, earlier)


def _check_unchanged(db: Connection, shown: RestorePlan, seen: int | None) -> None:
    present = exams.all_exams(db)
    staying = [exam for exam in present if exam not in shown.replaced]
    unseen = [e for e in erasure_log.log(db) if e.pseudonym and any(map(e.came_after, shown.exams.values()))]
    if (
        any(exam not in present for exam in shown.replaced)
        or any(shown.is_whole or exam.name in shown.exams for exam in staying)
        or {e.pseudonym for e in unseen} - {e.pseudonym for e in shown.erased}
    ):
        raise UserError("The exams have changed meanwhile, so nothing was restored. Start again.")
    for exam in shown.replaced:
        versions.refuse_if_changed(db, exam.id, seen, housekeeping.ANY_WORK)
