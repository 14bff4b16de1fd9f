"""A backup as one zip: a manifest, the database, and the folders that it rests on.

Writing uses plain SQL on a few columns, because it also runs on an older database, just before a migration.
"""

import json
import re
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import Any

from grading.common import paths, unzip
from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.common.whole_files import whole_file
from grading.store.database import faults, published
from grading.store.database.faults import FILE_NAME
from grading.store.database.schema import now

SUFFIX = ".smbackup"
FORMAT = "second-marker-backup"
FORMAT_VERSION = 1
WORK_PREFIX = ".work-"
_SPARE_BYTES = 10_000_000
SHARED = ("encoders", "teaching")
"""Folders that belong to no one exam. What is in them is named after its content."""

_FOLDERS = ("models", "studies", *SHARED)
_MANIFEST = "backup.json"
_MANIFEST_BYTES = 10_000_000
# One step of a path. Windows drops a closing dot or space, and takes some names for devices.
_PLAIN_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[\w .-]{1,200}(?<![. ])", re.I)


class Reason(StrEnum):
    """Why a backup was made. The values are stored."""

    ASKED = "on request"
    RESTORE = "before a restore"
    UPDATE = "before an update"
    DAMAGE = "of damaged data"


@dataclass(frozen=True)
class SavedExam:
    name: str
    created_at: datetime
    """What tells it from other exams, on any computer and under any name."""
    erased: tuple[str, ...]
    """The pseudonyms of those who had been erased from it."""


@dataclass(frozen=True)
class Backup:
    file: Path
    size: int
    created_at: datetime
    reason: Reason
    is_whole: bool
    exams: tuple[SavedExam, ...]
    home: str
    """Where the data was, since settings name encoders and teaching material by their full paths."""


def write(file: Path | None = None, *, exam_id: int | None = None, reason: Reason = Reason.ASKED) -> Backup:
    """Write a backup into the backups folder, or to `file`. Others may write to the database meanwhile."""
    home, made = paths.home(), now()
    exams: list[dict[str, Any]] = []
    file = file or free_name(made, "everything" if exam_id is None else "exam")
    longest = max(f"/{file.name}", f"/{WORK_PREFIX}12345678/{FILE_NAME}-journal", key=len)
    paths.check_length(file.parent, len(longest))
    with (
        faults.explained(file.parent),
        tempfile.TemporaryDirectory(dir=_work_place(file), prefix=WORK_PREFIX) as work,
    ):
        if reason == Reason.DAMAGE:
            contents = {path.name: path for path in home.glob(f"{FILE_NAME}*")}
            folders = [home / name for name in _FOLDERS]
        else:
            contents = {FILE_NAME: Path(work, FILE_NAME)}
            exams, folders = _snapshot(home, contents[FILE_NAME], exam_id)
        for path in (path for folder in folders for path in sorted(folder.rglob("*")) if path.is_file()):
            if _is_plain(name := path.relative_to(home).as_posix()):
                contents[name] = path
        manifest = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "created_at": made.isoformat(),
            "reason": reason,
            "is_whole": exam_id is None,
            "exams": exams,
            "home": str(home),
        }
        with whole_file(file) as draft:
            _zip(draft, manifest, contents)
    return describe(file)


def _work_place(backup: Path) -> Path:
    """The copy of the database is made in the data folder, where what a crash leaves is private and gets cleared.

    If there is no room there, it is made beside the backup.
    """
    size = sum(path.stat().st_size for path in paths.home().glob(f"{FILE_NAME}*"))
    return paths.home() if shutil.disk_usage(paths.home()).free > 2 * size + _SPARE_BYTES else backup.parent


def free_name(moment: datetime, what: str) -> Path:
    """An unused path in the backups folder."""
    stem = f"{moment:%Y-%m-%d-%H%M%S}-{what}"
    names = (f"{stem}{f'-{number}' * (number > 1)}{SUFFIX}" for number in count(1))
    return next(file for name in names if not (file := paths.folder("backups") / name).exists())


def in_folder() -> tuple[list[Backup], list[Path]]:
    """The backups in the backups folder, newest first, and the files there that cannot be read."""
    sound, unsound = [], []
    for file in sorted(paths.folder("backups").glob(f"*{SUFFIX}")):
        try:
            sound.append(describe(file))
        except UserError:
            unsound.append(file)
    return sorted(sound, key=lambda backup: backup.created_at, reverse=True), unsound


def describe(file: Path, *, shown_as: str | None = None) -> Backup:
    """Describe a backup from its manifest alone, without checking its other files."""
    name = shown_as or file.name
    with _opened(file, name) as archive:
        with archive.open(_MANIFEST) as stream:
            manifest = json.loads(stream.read(_MANIFEST_BYTES))
        if manifest["format"] != FORMAT:
            raise ValueError
        if manifest["format_version"] > FORMAT_VERSION:
            raise too_new(name)
        exams = tuple(
            SavedExam(str(exam["name"]), datetime.fromisoformat(exam["created_at"]), tuple(exam["erased"]))
            for exam in manifest["exams"]
        )
        made, reason = datetime.fromisoformat(manifest["created_at"]), Reason(manifest["reason"])
        return Backup(
            file, file.stat().st_size, made, reason, manifest["is_whole"], exams, str(manifest["home"])
        )


def unpack(backup: Backup, folder: Path) -> None:
    """Unpack into an empty folder. Every file is checked against its checksum as it is read."""
    name = backup.file.name
    if backup.reason == Reason.DAMAGE:
        raise UserError(
            f"{name} is a copy of damaged data, kept for repair by an expert. Choose another backup."
        )
    with _opened(backup.file, name) as archive:
        for entry in archive.infolist():
            if unzip.fault_of(entry, _is_plain):
                raise UserError(
                    f"{name} holds {quote(entry.orig_filename)}, which no backup does, so nothing was restored. "
                    "Use a file just as Second Marker made it."
                )
        archive.getinfo(FILE_NAME)
        unzip.extract(archive, folder, shown_as=paths.home())


def damaged(name: str) -> UserError:
    return UserError(
        f"{name} is damaged, or is not a backup from Second Marker. Copy it again, or use another."
    )


def too_new(name: str) -> UserError:
    return UserError(f"{name} was made by a newer Second Marker. Update this one to restore it.")


@contextmanager
def _opened(file: Path, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        stream = file.open("rb")
    except OSError as error:
        raise UserError(f"{file} could not be read: {error.strerror}. Choose another backup.") from error
    try:
        with stream, zipfile.ZipFile(stream) as archive:
            yield archive
    except (*unzip.DAMAGED, KeyError, TypeError, OSError) as error:
        raise damaged(name) from error


def _is_plain(name: str) -> bool:
    steps = name.split("/")
    in_folder = len(steps) > 2 and steps[0] in _FOLDERS and all(map(_PLAIN_NAME.fullmatch, steps))
    return in_folder or name in (_MANIFEST, FILE_NAME)


def _snapshot(home: Path, file: Path, exam_id: int | None) -> tuple[list[dict[str, Any]], list[Path]]:
    """Copy the database as it is at one moment. Gives its exams, and the folders that go with them."""
    with closing(sqlite3.connect(file, isolation_level=None)) as copy:
        with closing(sqlite3.connect(home / FILE_NAME, timeout=60)) as live:
            live.backup(copy)
        for pragma in ("journal_mode = OFF", "synchronous = OFF", "foreign_keys = ON", "secure_delete = ON"):
            copy.execute(f"PRAGMA {pragma}")
        if copy.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise faults.damaged()
        if copy.execute("SELECT 1 FROM sqlite_master WHERE name = 'unpublished'").fetchone():
            for statement in published.discarding(copy.execute):
                copy.executemany(*statement)
        if exam_id is not None:
            copy.execute("DELETE FROM exams WHERE id != ?", [exam_id])
            copy.execute("DELETE FROM erasures WHERE exam_created_at NOT IN (SELECT created_at FROM exams)")
            copy.executescript("DELETE FROM preferences; VACUUM")

        def column(query: str, *values: object) -> list[Any]:
            return [value for (value,) in copy.execute(query, values)]

        erased = """SELECT DISTINCT examinee_id FROM responses JOIN sittings ON sittings.id = sitting_id
                    WHERE exam_id = ? AND tag IS NULL
                    UNION SELECT examinee_id FROM history WHERE exam_id = ? AND action = 'erase examinee'"""
        exams = [
            {"name": name, "created_at": created_at, "erased": column(erased, number, number)}
            for number, name, created_at in copy.execute("SELECT id, name, created_at FROM exams ORDER BY id")
        ]
        settings = " ".join(column("SELECT settings FROM models UNION ALL SELECT plan FROM studies"))
        folders = [home / "models" / name for name in column("SELECT folder FROM models")]
        folders += [home / "studies" / str(number) for number in column("SELECT id FROM exams")]
        shared = (folder for name in SHARED for folder in sorted(home.glob(f"{name}/*")))
        return exams, [*folders, *(f for f in shared if exam_id is None or f.name in settings)]


def _zip(file: Path, manifest: dict[str, Any], contents: dict[str, Path]) -> None:
    file.chmod(0o600)
    with zipfile.ZipFile(
        file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=2))
        for name, path in contents.items():
            try:
                archive.write(path, name, zipfile.ZIP_STORED if path.suffix == ".safetensors" else None)
            except FileNotFoundError:
                # A running study writes each file under a passing name first.
                if not name.startswith("studies/"):
                    raise
