"""Making backups, and looking after those in the backups folder."""

import tempfile
from pathlib import Path

from grading.common import paths
from grading.common.errors import UserError
from grading.store import exams
from grading.store.database import faults
from grading.store.database.transactions import reading
from grading.store.exams import Exam
from grading.store.office import backup_files
from grading.store.office.backup_files import SUFFIX as SUFFIX
from grading.store.office.backup_files import Backup as Backup
from grading.store.office.backup_files import Reason as Reason
from grading.workflow.access import rights
from grading.workflow.access.rights import Role, needs, needs_site
from grading.workflow.office import housekeeping


@needs_site
def back_up_everything(file: Path | None = None) -> Backup:
    """The backup goes into the backups folder, unless `file` is given."""
    return _back_up(None, file)


@needs(Role.ADMINISTRATOR)
def back_up_exam(exam: Exam, file: Path | None = None) -> Backup:
    return _back_up(exam, file)


@rights.open_to_all
def kept() -> list[Backup]:
    """The backups in the folder, newest first. An exam's administrator gets those of that exam alone."""
    found = backup_files.in_folder()[0]
    if rights.runs_site():
        return found
    with reading() as db:
        # The name too: a copy restored beside an exam shares its time of creation, but not its team.
        own = {(exam.name, exam.created_at) for exam in exams.all_exams(db) if rights.administers(exam.id)}
    return [
        b for b in found if not b.is_whole and {(saved.name, saved.created_at) for saved in b.exams} <= own
    ]


@needs_site
def unreadable() -> list[Path]:
    """Files in the backups folder that are damaged, or from a newer version."""
    return backup_files.in_folder()[1]


@rights.open_to_all
def contents(backup: Backup) -> bytes:
    if backup not in kept():
        raise UserError("That backup has been deleted, or is not of your exam. Reload the page.")
    return backup.file.read_bytes()


@needs_site
def receive(name: str, data: bytes | memoryview) -> Backup:
    """Keep an uploaded file with the others, where an erasure will point to it."""
    with (
        housekeeping.alone(),
        tempfile.TemporaryDirectory(dir=paths.folder("backups"), prefix=backup_files.WORK_PREFIX) as work,
    ):
        (file := Path(work, "upload")).write_bytes(data)
        described = backup_files.describe(file, shown_as=name)
        for known in kept():
            if known.size == described.size and known.file.read_bytes() == data:
                return known
        paths.flush(file)
        return backup_files.describe(file.replace(backup_files.free_name(described.created_at, "uploaded")))


@needs_site
def delete(file: Path) -> None:
    """Deleting needs no room and no database, so it can free a full disk."""
    with faults.explained():
        (paths.folder("backups") / file.name).unlink(missing_ok=True)


def _back_up(exam: Exam | None, file: Path | None) -> Backup:
    if file and (file.exists() or not file.parent.is_dir()):
        raise UserError(f"{file} cannot be written. Name a new file in a folder that exists.")
    with housekeeping.alone():
        # Also for everything, since opening the database makes it, or finds it damaged.
        with reading() as db:
            if exam:
                exams.check_is_here(db, exam)
        return backup_files.write(file, exam_id=exam.id if exam else None)
