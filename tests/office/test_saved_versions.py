"""Data that each released version saved must open in this one. `save_version.py` makes it."""

import shutil

import pandas as pd
import pytest
from alembic.script import ScriptDirectory

from grading.model import Model
from grading.store import database, engines, roles
from grading.workflow import (
    assuring,
    contents,
    erasing,
    exams,
    keys,
    probing,
    releasing,
    restoring,
    results,
    standings,
    studies,
    training,
)
from tests.office.save_version import SAVED

VERSIONS = sorted(folder.name for folder in SAVED.iterdir() if folder.is_dir())


def test_this_version_is_among_them():
    scripts = ScriptDirectory.from_config(engines.migration_config()).walk_revisions()
    assert engines.revisions() == [script.revision for script in scripts][::-1]
    assert engines.revisions()[-1] in VERSIONS


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("source", ["data", "everything.smbackup"])
def test_it_opens_whole(version, source, home):
    if source == "data":
        shutil.copytree(SAVED / version / source, home, dirs_exist_ok=True)
    else:
        restoring.restore(restoring.plan(SAVED / version / source))
    finals, resits = exams.all_exams()
    last_year, sitting = exams.sittings(finals)
    assert not database.is_damaged()
    assert contents.of_sitting(last_year).first_rows["mark"].agg(["count", "sum"]).tolist() == [83, 51]
    assert keys.key(finals)["response"].tolist() == ["insulin", "LV"]

    now = standings.current(sitting)
    assert now.policy.label == "Policy 1 (Model 1: INCITE-style, threshold 0.9)"
    assert now.rows["score"].tolist() == [1, 1, 1, 0, 1, 0, 1, 1]
    assert now.rows["who"].fillna("").tolist() == ["", "", "Marker", "", "Marker", "Marker", "", "Office"]
    appeal, first = releasing.all_releases(sitting)
    assert standings.released(sitting, first).totals["total"].tolist() == [2, 1, 1, 1]
    assert standings.released(sitting, appeal).totals["result"].tolist() == ["pass", "fail", "fail", "pass"]
    assert appeal.why == "Appeal: A bereavement in the family"
    done = results.history_table(finals.id)["action"].value_counts()
    assert done[["mark", "undo", "overrule", "appeal", "release"]].tolist() == [2, 1, 3, 1, 2]
    with database.reading() as db:
        assert roles.of_exam(db, finals.id) == {"marker@example.org": roles.Role.MARKER}
    assert (erasing.examinees(resits), [line.exam for line in erasing.log()]) == (["R1"], ["Resits"])

    (record,) = training.trained_models(finals)
    assert assuring.last_test(record).attempt == 1
    assert "aorta" in probing.suspect_marks(record)["response"].tolist()
    assert studies.findings(studies.all_studies(finals)[0]).is_complete
    asked = pd.DataFrame(
        {"item_id": ["Q1", "Q2", "Q2"], "response": ["Insulin", "right atrium", "left ventricel"]}
    )
    found = Model.load(record.path).predict(asked)
    assert found["suggested_score"].tolist() == [1, 0, 1]
    assert found["nearest_response"].tolist() == ["insulin", "right atrium", "left ventricle"]
