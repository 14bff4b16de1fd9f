"""What `second-marker doctor` looks at."""

import os
import platform
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Literal

from packaging.requirements import Requirement

from grading.commands import dashboard
from grading.common import paths
from grading.common.errors import UserError
from grading.model.fitted import Model
from grading.store.database import engines, faults
from grading.training.encoders import download
from grading.training.encoders.catalogue import SUGGESTED
from grading.values.settings import ENCODER_VARIABLE, MINILM
from grading.workflow.access import site_settings

_ENOUGH_GB = 2
_SHOWN = ("streamlit", "torch", "transformers", "sentence-transformers", "pandas")
_NO_ACCESS = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM, sqlite3.SQLITE_BUSY)
_INSTALL_AGAIN = "Install Second Marker again, in a new environment."


@dataclass(frozen=True)
class Finding:
    text: str
    level: Literal["OK", "Note", "Problem"] = "OK"
    remedy: str = ""


def findings() -> Iterator[tuple[str, Finding]]:
    """Each finding comes with its subject. A check that fails does not stop the others."""
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "Versions": _versions,
        "Device": _device,
        "Data folder": _data_folder,
        "Database": _database,
        "Disk space": _disk_space,
        "Encoders": _encoders,
        "Trained models": _trained_models,
        "Sign-in": _sign_in,
    }
    for subject, check in checks.items():
        try:
            for finding in check():
                yield subject, finding
        except UserError as error:
            yield subject, Finding(str(error), "Problem")
        except OSError as error:
            yield (
                subject,
                Finding(f"{error}.", "Problem", "Check that this account may read and write there."),
            )


def _versions() -> Iterator[Finding]:
    yield Finding(
        f"Second Marker {metadata.version('second-marker')}, Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}, {platform.system()} on {platform.machine()}"
    )
    shown = []
    for needed in map(Requirement, metadata.requires("second-marker") or []):
        if needed.marker and not needed.marker.evaluate({"extra": ""}):
            continue
        try:
            version = metadata.version(needed.name)
        except metadata.PackageNotFoundError:
            yield Finding(f"{needed.name} is not installed.", "Problem", _INSTALL_AGAIN)
            continue
        if not needed.specifier.contains(version, prereleases=True):
            yield Finding(
                f"{needed.name} is {version}, but {needed.specifier} is needed.", "Problem", _INSTALL_AGAIN
            )
        elif needed.name in _SHOWN:
            shown.append(f"{needed.name} {version}")
    yield Finding(", ".join(shown))


def _device() -> Iterator[Finding]:
    try:
        from grading.training.speed import best_device_with_advice
        from grading.workflow.models.device_check import short_check
    except (ImportError, OSError) as error:
        yield Finding(f"PyTorch does not load ({error}).", "Problem", _INSTALL_AGAIN)
        return
    device, advice = best_device_with_advice()
    yield Finding(f"{device}; {os.cpu_count()} processor cores")
    if advice:
        yield Finding(advice, "Note")
    failures = short_check()
    remedy = "Use the processor: choose it on the Models page, or give --device cpu."
    for failure in failures:
        yield Finding(failure, "Problem", _INSTALL_AGAIN if device.kind == "cpu" else remedy)
    if not failures:
        yield Finding(
            "A small ACTA, ACTA plus, BERT and DAPT each trained, saved, loaded and scored as they should"
        )


def _nearest_existing() -> Path:
    return next(path for path in (paths.home(), *paths.home().parents) if path.exists())


def _data_folder() -> Iterator[Finding]:
    home = paths.home()
    paths.check_length(home, paths.DEEPEST)
    try:
        with tempfile.TemporaryFile(dir=_nearest_existing()):
            pass
    except OSError as error:
        remedy = "Let this account write there, or set SECOND_MARKER_HOME to another folder."
        yield Finding(f"{home} cannot be written: {error.strerror}.", "Problem", remedy)
        return
    yield Finding(str(home) if home.exists() else f"{home}, to be made at the first start")
    if home.exists() and _others_can_read(home):
        yield Finding("Other accounts on this computer can open it.", "Note", f'Run: chmod 700 "{home}"')


def _others_can_read(path: Path) -> bool:
    """Windows does not keep its permissions in these bits."""
    return os.name == "posix" and bool(path.stat().st_mode & 0o044)


def _database() -> Iterator[Finding]:
    engines.check_sqlite()
    file = paths.home() / faults.FILE_NAME
    if not file.exists():
        if engines.was_used(paths.home()):
            raise faults.missing()
        yield Finding("None yet")
        return
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db:
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
            (revision,) = db.execute("SELECT version_num FROM alembic_version").fetchone()
    except sqlite3.Error as error:
        # Reading a database in WAL mode takes write access to its folder, so these say nothing of damage.
        if error.sqlite_errorcode & 0xFF in _NO_ACCESS:
            remedy = "Let this account write to it and its folder, or try again when it is less busy."
            yield Finding(f"{file} cannot be opened ({error}).", "Problem", remedy)
            return
        verdict = str(error)
    if verdict != "ok":
        remedy = "Keep a copy of the data folder, then use `second-marker restore` with your latest backup."
        yield Finding(f"{file} cannot be read ({' '.join(verdict.split())}).", "Problem", remedy)
    elif not engines.is_known(revision):
        yield Finding("It was saved by a newer Second Marker.", "Problem", "Update this one to open it.")
    else:
        yield Finding(f"Sound, {file.stat().st_size / 1e6:,.1f} MB, revision {revision}")


def _disk_space() -> Iterator[Finding]:
    free = shutil.disk_usage(_nearest_existing()).free / 1e9
    if free < _ENOUGH_GB:
        remedy = (
            f"Free at least {_ENOUGH_GB} GB for models and backups, or move the data folder to a larger disk."
        )
        yield Finding(f"Only {free:.1f} GB is free.", "Problem", remedy)
    else:
        yield Finding(f"{free:,.1f} GB free")


def _encoders() -> Iterator[Finding]:
    default = os.environ.get(ENCODER_VARIABLE) or MINILM
    for name in dict.fromkeys([default, *SUGGESTED]):
        if folder := download.local_folder(name):
            yield Finding(f"{name} is in {folder}")
        elif not download.is_hub_name(name):
            yield Finding(f"There is no folder {name}.", "Problem", f"Correct or remove {ENCODER_VARIABLE}.")
        elif name == default:
            remedy = "The first model will download it. To do so now, run `second-marker fetch`."
            yield Finding(f"{name} is not on disk.", "Note", remedy)


def _trained_models() -> Iterator[Finding]:
    folders = sorted(folder for folder in paths.home().glob("models/*") if folder.is_dir())
    size = sum(file.stat().st_size for folder in folders for file in folder.rglob("*") if file.is_file())
    yield Finding(f"{len(folders)} on disk, {size / 1e6:,.0f} MB" if folders else "None yet")
    for folder in folders:
        try:
            Model.load(folder)
        except UserError as error:
            yield Finding(str(error), "Problem")


def _sign_in() -> Iterator[Finding]:
    shared = dashboard.check()
    if not shared:
        yield Finding(f"Off: for this computer only. To share it, write {site_settings.settings_file()}")
        return
    yield Finding(f"On, at {shared.url}; run by {', '.join(sorted(shared.administrators))}")
    if _others_can_read(site_settings.settings_file()) and _others_can_read(paths.home()):
        remedy = f'Run: chmod 600 "{site_settings.settings_file()}"'
        yield Finding("Other accounts can read the secrets, and so sign in as anyone.", "Problem", remedy)
