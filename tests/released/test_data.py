"""The release's data folders and backups open whole, and a workbook that it handed out still comes back."""

import hashlib
import io
import json

import openpyxl
import pandas as pd
import pytest

from tests.released import adapter
from tests.released.adapter import DATABASE, KEPT, STORED

RESULTS = json.loads((KEPT / "results.json").read_bytes())
# Which cards people had in view is no one's work. A model's sentences may be reworded, and a job's code moved.
PASSING_TABLES = {"alembic_version", "sqlite_sequence", "claims"}
PASSING_COLUMNS = {"predictions": {"reason", "hold", "guard_reason"}, "jobs": {"task"}}
# A model's settings name its encoder's folder, which a restore points at the new data folder.
RENEWED_BY_RESTORING = {"models": {"folder", "settings"}, "sittings": {"revision"}}


def files_in(data):
    """The name and digest of each file of a model, study, encoder or teaching material."""
    return {(file.name, hashlib.sha256(file.read_bytes()).hexdigest()) for file in data.glob("*/*/**/*.*")}


def assert_results_as_kept(kept, **address):
    """As the Results page shows them."""
    address = kept["address"] | address
    for part, tab in [("scores", "Scores by response"), ("totals", "Totals")]:
        expected = pd.DataFrame(kept[part])
        if "result" in expected and not expected["result"].fillna("").any():
            expected = expected.drop(columns="result")  # The sitting has no pass mark.
        page = adapter.visit("results", tab=tab, **address)
        found = next(each.value for each in page.dataframe if set(expected) <= set(each.value))
        found, expected = (table[list(expected)].reset_index(drop=True) for table in (found, expected))
        if "status" in expected:
            # The page has its own word for each status, so what must hold is which responses share one.
            for table in (found, expected):
                table["status"] = pd.factorize(table["status"])[0]
        found, expected = (table.astype(object).where(table.notna(), None) for table in (found, expected))
        assert found.to_dict("records") == expected.to_dict("records"), address


@pytest.mark.parametrize("name", RESULTS)
@pytest.mark.parametrize("source", ["data", "everything.smbackup"])
def test_every_row_and_file_is_still_there(name, source, home, copy_of, tmp_path):
    if source == "data":
        copy_of(f"{name}/data", home)
        # A backup is the quickest command that opens the database, and so migrates it.
        adapter.command("backup")
    else:
        adapter.command("restore", copy_of(f"{name}/{source}"), "--yes")
    released = copy_of(f"{name}/data/{DATABASE}")
    tables = {
        table for (table,) in adapter.query(released, "SELECT name FROM sqlite_master WHERE type='table'")
    }
    # A backup holds no jobs.
    for table in sorted(tables - PASSING_TABLES - (set() if source == "data" else {"jobs"})):
        columns = [row[1] for row in adapter.query(released, f"PRAGMA table_info({table})")]
        columns = [column for column in columns if column not in PASSING_COLUMNS.get(table, ())]
        if source != "data":
            columns = [column for column in columns if column not in RENEWED_BY_RESTORING.get(table, ())]
        then = adapter.query(released, f"SELECT {', '.join(f'[{c}]' for c in columns)} FROM {table}")
        if source != "data" and table == "preferences":
            then = [row for row in then if row[0] != "speed"]  # Each computer measures its own.
        assert set(then) - set(adapter.rows_today(home / DATABASE, table, columns)) == set(), table
    assert adapter.query(home / DATABASE, "PRAGMA foreign_key_check") == []
    assert files_in(STORED / name / "data") - files_in(home) == set()
    for (folder,) in adapter.rows_today(home / DATABASE, "models", ["folder"]):
        assert (home / "models" / folder / "model.json").exists()


@pytest.mark.parametrize("name", RESULTS)
def test_scores_totals_and_releases_are_unchanged(name, home, copy_of):
    copy_of(f"{name}/data", home)
    for kept in RESULTS[name]:
        assert_results_as_kept(kept)


def test_a_backup_of_one_exam_gives_its_scores_on_another_computer(home, copy_of):
    adapter.command("restore", copy_of("clinic/one-exam.smbackup"))
    ((sitting, exam),) = adapter.rows_today(home / DATABASE, "sittings", ["id", "exam_id"])[-1:]
    assert_results_as_kept(RESULTS["clinic"][0], exam=exam, sitting=sitting)


def test_a_workbook_that_was_handed_out_comes_back(home, copy_of):
    copy_of("clinic/data", home)
    book, marked = openpyxl.load_workbook(copy_of("clinic/to-mark.xlsx")), io.BytesIO()
    given = {}
    for number, row in enumerate(book["Answers"].iter_rows(min_row=2)):
        row[4].value = given[row[0].value, row[3].value] = number % 2
    book.save(marked)
    address = RESULTS["clinic"][0]["address"]

    page = adapter.visit("marking", task="Offline", **address)
    page.file_uploader[0].set_value(("marked.xlsx", marked.getvalue(), "application/octet-stream")).run()
    next(button for button in page.button if button.proto.type == "primary").click().run()

    scores = [
        given.get((row["item_id"], row["response"]), row["score"]) for row in RESULTS["clinic"][0]["scores"]
    ]
    shown = adapter.visit("results", tab="Scores by response", **address).dataframe
    found = next(each.value for each in shown if "response" in each.value)
    assert given
    assert found["score"].fillna(-1).tolist() == [-1 if score is None else score for score in scores]
