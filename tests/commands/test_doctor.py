import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from streamlit import config
from typer.testing import CliRunner

from grading import cli
from grading.commands import doctor_checks
from grading.store.database import engines
from grading.store.database.faults import FILE_NAME
from grading.training.encoders import download
from grading.training.encoders.encoder import Encoder
from grading.values.settings import MINILM
from grading.workflow.access import site_settings
from grading.workflow.models import device_check
from tests.support.exams import make_exam, train_here
from tests.ui.serving import set_up_sign_in


@pytest.fixture(autouse=True)
def bare_computer(monkeypatch, tmp_path):
    monkeypatch.setattr(download.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50e9))
    monkeypatch.setattr(device_check, "short_check", list)
    for name in ("_main_script_path", "_config_options"):
        monkeypatch.setattr(config, name, getattr(config, name))


def report(status):
    result = CliRunner().invoke(cli.app, ["doctor"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.output.split())


def test_a_new_computer_has_no_problem_and_is_left_as_it_was(monkeypatch, home):
    monkeypatch.setenv("SECOND_MARKER_HOME", str(home / "new"))
    said = report(0)
    for part in (
        "torch 2.",
        "OK Device",
        str(home / "new"),
        "50.0 GB free",
        "second-marker fetch",
        "Sign-in Off",
    ):
        assert part in said
    assert list(home.iterdir()) == []


def test_a_model_that_fails_on_the_device_is_a_problem(monkeypatch):
    monkeypatch.setattr(device_check, "short_check", lambda: ["BERT failed (no kernel)."])
    assert "Problem Device BERT failed (no kernel)." in report(1)


def test_a_shared_site_in_good_order():
    train_here(make_exam(), None, "exact")
    set_up_sign_in()
    said = report(0)
    for part in ("Database Sound", "1 on disk", "https://exams.example.org/; run by head@example.org"):
        assert part in said
    assert site_settings.read().auth["cookie_secret"] not in said


def test_each_problem_comes_with_what_to_do(monkeypatch, home):
    train_here(make_exam(), None, "exact")
    next(home.glob("models/*/references.json")).write_text("[]")
    with closing(sqlite3.connect(home / FILE_NAME)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3e8))
    monkeypatch.setattr(doctor_checks.metadata, "requires", lambda _: ["pandas>=99", "no-such-package"])
    monkeypatch.setenv("SECOND_MARKER_ENCODER", str(home / "gone"))
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "0.0.0.0")
    said = report(1)
    for remedy in (
        ">=99 is needed. Install Second Marker again",
        "no-such-package is not installed. Install",
        "newer Second Marker. Update",
        "0.3 GB is free. Free at least",
        "Correct or remove SECOND_MARKER_ENCODER",
        "Train a new one",
        "set up sign-in in",
        "Problems: 7.",
    ):
        assert remedy in said


def test_a_damaged_database_and_a_folder_that_cannot_be_written(monkeypatch, home):
    (home / FILE_NAME).write_bytes(b"not a database" * 100)
    assert "second-marker restore" in report(1)
    monkeypatch.setenv("SECOND_MARKER_HOME", str(home / FILE_NAME / "inside"))
    assert "set SECOND_MARKER_HOME to another folder" in report(1)


def test_a_database_that_has_gone_is_a_problem(home):
    make_exam()
    engines.close(home)
    (home / FILE_NAME).unlink()
    assert f"Problem Database The database, {FILE_NAME}, has gone" in report(1)


def test_a_database_that_cannot_be_opened_is_not_called_damaged(home):
    (home / FILE_NAME).mkdir()
    with pytest.raises(sqlite3.Error) as refusal:
        sqlite3.connect(home / FILE_NAME)
    with patch.object(sqlite3, "connect", side_effect=refusal.value):
        said = report(1)
    assert "cannot be opened" in said
    assert "restore" not in said


def test_a_fetched_encoder_is_found_in_another_computers_data_folder(
    monkeypatch, home, tmp_path, tiny_encoder
):
    with monkeypatch.context() as connected:
        connected.setattr(download, "fetch", lambda *_: tiny_encoder)
        CliRunner().invoke(cli.app, ["fetch", "--to", str(tmp_path / "stick")], catch_exceptions=False)
    assert not download.is_on_disk(MINILM)
    shutil.copytree(tmp_path / "stick" / "pretrained", home / "pretrained")
    assert f"{MINILM} is in {home}" in report(0)
    carried, original = (Encoder.load(folder) for folder in (download.fetch(MINILM), tiny_encoder))
    assert (carried.embed([[2, 40, 3]]) == original.embed([[2, 40, 3]])).all()
