"""The Office page in odd states, and every page after an erasure."""

import sqlite3

import pytest
from streamlit.testing.v1 import AppTest

from grading.store import preferences
from grading.store.database import engines
from grading.store.database.faults import FILE_NAME
from grading.store.database.transactions import writing
from grading.ui.common import navigation
from grading.values.speed import Speed
from grading.workflow.office import backups, erasures
from tests.workflow.office.rich import SECRETS, SUBJECT


def run(title, monkeypatch, **query):
    monkeypatch.setattr(navigation, "HOME", next(place for place in navigation.ALL if place.title == title))
    app = AppTest.from_string("from app import main\nmain()", default_timeout=60)
    app.query_params.update(query)
    app.session_state["marker"] = "Office"
    app.run()
    assert not app.exception
    return app


def words_of(app):
    tables = [table.value.to_csv() for table in app.dataframe]
    return " ".join([*(element.proto.body for element in app.get("html")), *tables])


def test_every_page_works_after_an_erasure_and_shows_nothing_of_them(exam, monkeypatch):
    with writing() as db:
        preferences.put(db, "speed", vars(Speed("CPU, float32", False, "", 1, [1e-5, 4e-5], [1e-5, 4e-5])))
    erasures.erase_examinee(exam, SUBJECT)
    for place in navigation.ALL:
        shown = words_of(run(place.title, monkeypatch))
        assert shown
        assert [word for word in [*SECRETS, 'role="alert"'] if word in shown] == [], place.title


@pytest.mark.parametrize(
    ("view", "message"), [("Backups", "none yet"), ("Erase", "Nothing yet"), ("Team", "no exam")]
)
def test_the_office_opens_with_no_exam(view, message, monkeypatch):
    assert message in words_of(run("Office", monkeypatch, view=view))


def test_the_office_offers_the_backups_when_the_database_is_damaged(exam, home, monkeypatch):
    backups.back_up_everything()
    engines.close(home)
    (home / FILE_NAME).write_bytes(b"\xff" * 8192)
    assert words_of(run("Results", monkeypatch)).count("is damaged") == 1
    app = run("Office", monkeypatch)
    assert "is damaged" in words_of(app)
    assert "Restore" in [button.label for button in app.button]


@pytest.mark.parametrize("title", ["Home", "Office"])
def test_the_dashboard_says_when_sqlite_is_too_old(title, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    assert "needs 3.35 or newer" in words_of(run(title, monkeypatch))
