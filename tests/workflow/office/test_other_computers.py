"""The data folder under Windows' rules, and with an old SQLite."""

import os
import shutil
import sqlite3
import zipfile
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import pytest

from grading.common import paths
from grading.common.errors import UserError
from grading.files.corpus import Document
from grading.jobs import resident
from grading.model import archive
from grading.model.fitted import Model
from grading.store.database import engines, schema
from grading.store.database.faults import FILE_NAME
from grading.store.database.transactions import writing
from grading.store.office.backup_files import WORK_PREFIX
from grading.values.settings import Settings
from grading.workflow.exams import exams
from grading.workflow.models import materials, model_files, training
from grading.workflow.office import backups, erasures, housekeeping, restoration
from tests.scorers.frames import GOUT
from tests.support.windows import fake_registry

TEXT = " ".join(f"word{number}" for number in range(1200))


@pytest.fixture
def windows(monkeypatch):
    def become(long_paths=0):
        monkeypatch.setattr(paths, "sys", SimpleNamespace(platform="win32"))
        fake_registry(monkeypatch, long_paths)

    return become


def of_length(length, parent):
    return parent / ("x" * (length - len(str(parent)) - 1))


@pytest.mark.parametrize(
    ("length", "long_paths", "opens"), [(139, 0, True), (140, 0, False), (140, None, False), (200, 1, True)]
)
def test_a_data_folder_needs_room_for_its_paths(windows, monkeypatch, tmp_path, length, long_paths, opens):
    windows(long_paths)
    monkeypatch.setenv("SECOND_MARKER_HOME", str(of_length(length, tmp_path)))
    if opens:
        assert exams.all_exams() == []
        return
    for use in (exams.all_exams, lambda: paths.folder("models")):
        with pytest.raises(UserError, match="at most 139 characters"):
            use()
    assert not paths.home().exists()


def test_the_deepest_paths_fit_the_room_that_is_kept(exam, home, tiny_encoder):
    materials.keep_documents([Document("long name " * 20 + ".pdf", TEXT)])
    model = Model.fit(GOUT, "acta-untuned", settings=Settings(encoder=str(tiny_encoder)))
    model.save(saved := home / "models" / ("f" * 32))
    inside = max(len(str(path)) for path in home.rglob("*")) - len(str(home))
    assert inside + len(f"/{WORK_PREFIX}12345678") <= paths.DEEPEST
    inside = max(len(str(path)) for path in saved.rglob("*")) - len(str(saved))
    assert inside + len("/.saving-12345678/new") <= model_files._DEEPEST


def test_a_chosen_place_that_is_too_deep_is_refused_in_plain_words(exam, windows, tmp_path):
    model, deep = Model.fit(GOUT, "exact"), of_length(250, tmp_path)
    model_files.save_model(model, tmp_path / "model.smmodel")
    deep.mkdir()
    windows()
    for write in (
        lambda: model_files.save_model(model, deep),
        lambda: model_files.save_model(model, deep / "a.smmodel"),
        lambda: archive.unpack(tmp_path / "model.smmodel", deep),
        lambda: backups.back_up_exam(exam, deep / "a"),
    ):
        with pytest.raises(UserError, match="too long for Windows"):
            write()
    assert list(deep.iterdir()) == []


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("con.pdf", "con_.txt"),
        ("AUX.docx", "AUX_.txt"),
        ("nul .md", "nul_ .txt"),
        ("COM¹.txt", "COM¹_.txt"),
        ("lpt9.txt", "lpt9_.txt"),
        ("con.1.txt", "con_1.txt"),
        ("conduction.txt", "conduction.txt"),
        ("com10.txt", "com10.txt"),
    ],
)
def test_teaching_material_is_never_named_as_a_device(given, kept):
    (file,) = map(Path, materials.keep_documents([Document(given, TEXT)]))
    assert (file.name, file.read_text()) == (kept, TEXT)


def test_a_backup_that_holds_a_devices_name_is_restored_under_another(exam, move_house):
    (file := paths.folder("teaching/0123") / "con.txt").write_text(TEXT)
    settings = asdict(training.trained_models(exam)[0].settings) | {"corpus": [str(file)]}
    with writing() as db:
        db.execute(schema.models.update().values(settings=settings))
    backup = backups.back_up_exam(exam)
    with zipfile.ZipFile(backup.file) as held:
        assert "teaching/0123/con.txt" in held.namelist()
    home = move_house()
    restoration.restore(restoration.plan(backup.file))
    (restored,) = training.trained_models(exams.all_exams()[0])[0].settings.corpus
    assert [Path(restored)] == list(home.glob("teaching/*/*")) == [home / "teaching/0123/con_.txt"]
    assert Path(restored).read_text() == TEXT


@pytest.fixture
def mapped(exam, home, monkeypatch):
    """A model's folder that cannot be deleted or moved until the resident worker ends."""
    (folder,) = home.glob("models/*")
    held = {folder}
    monkeypatch.setattr(resident, "stop", held.clear)

    def refusing(function):
        def call(path, *arguments, **options):
            if Path(path) in held:
                raise PermissionError(13, "The file is being used by another process")
            return function(path, *arguments, **options)

        return call

    monkeypatch.setattr(shutil, "rmtree", refusing(shutil.rmtree))
    monkeypatch.setattr(os, "rename", refusing(os.rename))
    return folder


def test_deleting_an_exam_deletes_a_model_that_is_loaded(exam, mapped):
    assert not erasures.delete_exam(exam).problem
    assert not mapped.exists()


@pytest.mark.parametrize("is_damaged", [False, True])
def test_restoring_replaces_a_model_that_is_loaded(exam, mapped, home, is_damaged):
    backup = backups.back_up_everything()
    if is_damaged:
        engines.close(home)
        (home / FILE_NAME).write_bytes(b"not a database" * 1000)
    restoration.restore(restoration.plan(backup.file))
    assert not mapped.exists()
    assert training.trained_models(exams.all_exams()[0])[0].path.is_dir()


def test_a_file_that_is_open_for_a_moment_is_still_removed(tmp_path, monkeypatch):
    (log := tmp_path / "1.log").touch()
    unlink = Path.unlink

    def refuse_once(path, missing_ok):
        monkeypatch.setattr(Path, "unlink", unlink)
        raise PermissionError

    monkeypatch.setattr(Path, "unlink", refuse_once)
    housekeeping.remove(log)
    assert not log.exists()


def test_an_old_sqlite_is_named_before_any_database_is_made(home, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    for use in (exams.all_exams, backups.back_up_everything):
        with pytest.raises(UserError, match=r"has SQLite 3\.34\.1.*needs 3\.35"):
            use()
    assert not (home / FILE_NAME).exists()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 35, 0))
    assert exams.all_exams() == []
