"""Letter case keeps symbols, genotypes and units apart, in new data and in data from before it did."""

import sqlite3
from contextlib import closing
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from shutil import copyfile

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from grading.common import paths
from grading.common.progress import silent
from grading.files.reading import marked_workbook
from grading.language.normalising import normalise
from grading.model.fitted import Model
from grading.policy.thresholds import Thresholds
from grading.store import intake
from grading.store.database import engines
from grading.store.database.transactions import writing
from grading.store.marks import Kind
from grading.values.settings import Settings
from grading.workflow.exams import exams
from grading.workflow.marking import audit, workbook_marks, workbooks
from grading.workflow.marking.desk import open_desk
from grading.workflow.models import tasks, training
from grading.workflow.office import erasures
from grading.workflow.policies import thresholds
from grading.workflow.results import appeals, releases, scores, standings
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, make_exam, store_result
from tests.support.workbooks import filled_in
from tests.workflow import cohort

MARKS = {"CO": 1, "Co": 0, "Aa": 1, "aa": 0, "4 mM": 1, "4 mm": 0}
RELEASED = Path(__file__).parents[2] / "released/stored/clinic/data/second-marker.sqlite"


def csv_of(texts, marks=None, prefix="E"):
    rows = (f"{prefix}{at},Q1,{text},{(marks or {}).get(text, '')}\n" for at, text in enumerate(texts))
    return HEADER + "".join(rows)


def scores_in(sitting):
    rows = standings.current(sitting).rows
    return dict(zip(rows["response"], rows["score"].fillna(-1), strict=True))


def train(exam, version, **more):
    settings = asdict(Settings(guards_version=version))
    finish = tasks.train(
        paths.folder("scratch"), silent, exam_id=exam.id, name="exact", settings=settings, **more
    )
    store_result(finish)
    return training.trained_models(exam)[0]


def scored_by(exam, version):
    thresholds.save_policy(train(exam, version), Thresholds(1), [exams.sittings(exam)[-1].id], "Staff")
    return exams.sittings(exam)[-1]


@pytest.fixture
def upgrade(monkeypatch):
    """Until it is called, responses are stored as the first release stored them."""
    today = intake.normalise_keeping_symbols
    monkeypatch.setattr(intake, "normalise_keeping_symbols", normalise)

    def run(exam):
        monkeypatch.setattr(intake, "normalise_keeping_symbols", today)
        with writing() as db, Operations.context(MigrationContext.configure(db)):
            for column in ("other_texts", "split_from"):
                db.exec_driver_sql(f"ALTER TABLE answers DROP COLUMN {column}")
            import_module("grading.store.database.migrations.versions.0004_letter_case").upgrade()
            # A real upgrade comes before anything is cached.
            db.exec_driver_sql("UPDATE sittings SET revision = hex(randomblob(16))")
        return exams.sittings(exam)[-1]

    return run


def test_each_spelling_has_its_own_prediction_and_its_own_mark():
    exam = make_exam(text=csv_of([*MARKS] * 5, MARKS))
    add_sitting(exam, csv_of(MARKS, prefix="N"))
    sitting = scored_by(exam, 2)
    assert scores_in(sitting) == MARKS

    cohort.give(sitting, "CO", 0.5, Kind.OVERRULE)
    assert scores_in(sitting) == MARKS | {"CO": 0.5}

    def found(text):
        return set(audit.cards(scores.current(sitting), audit.Filter(text=text))["response"])

    assert [found("Co"), found("4 mM"), found("co")] == [{"Co"}, {"4 mM"}, {"CO", "Co"}]


def test_a_model_of_version_1_goes_on_ignoring_case():
    exam = make_exam(text=csv_of(["CO", "zinc"] * 5, {"CO": 1, "zinc": 0}))
    add_sitting(exam, csv_of(["CO", "Co", "co"], prefix="N"))
    assert scores_in(scored_by(exam, 1)) == {"CO": 1, "Co": 1, "co": 1}


def test_the_key_holds_both_spellings_of_a_symbol_and_one_of_a_word():
    exam = make_exam(text=csv_of(MARKS))
    for text, score in [("CO", 1), ("Co", 0), ("Cobalt", 1), ("COBALT", 0)]:
        keys.set_entry(exam, "Q1", text, score)
    assert keys.key(exam)[["response", "score"]].to_numpy().tolist() == [["CO", 1], ["Co", 0], ["COBALT", 0]]


@pytest.mark.parametrize(("version", "left"), [(1, {"co", "zinc"}), (2, {"CO", "zinc"})])
def test_erasure_finds_a_symbol_in_a_model_of_either_version(version, left):
    exam = make_exam(text=csv_of(["Co", "BbEe", "CO", "zinc"], {"Co": 0, "BbEe": 0, "CO": 1, "zinc": 0}))
    train(exam, version, refit_of_id=train(exam, version).id)
    for examinee in ("E0", "E1"):
        erasures.erase_examinee(exam, examinee)
    (item,) = Model.load(training.trained_models(exam)[0].path).items
    assert {reference.text for reference in item.references} == left
    assert "Co" not in {reference.response for reference in item.references}


def test_the_upgrade_splits_what_nobody_marked_and_changes_no_score(upgrade):
    exam = make_exam(text=csv_of(["CO", "zinc"] * 5, {"CO": 1, "zinc": 0}))
    add_sitting(exam, csv_of(["Co", "CO", "Aa", "aa", "4 mM", "4 mm", "Bb"], prefix="N"))
    sitting = scored_by(exam, 1)
    for text in ("Aa", "4 mM", "Bb"):
        cohort.give(sitting, text, 1)
    release = releases.release(sitting, waiver="Formative")
    appeals.decide(sitting, release, int(cohort.row(sitting, "N0", "Q1")["response_id"]), 0, why="Cobalt")
    before, released = scores_in(sitting), standings.released(sitting, release).rows["score"].tolist()

    sitting = upgrade(exam)

    assert scores_in(sitting) == before == dict.fromkeys(before, 1) | {"Co": 0}
    assert standings.released(sitting, release).rows["score"].tolist() == released
    assert cohort.answer(sitting, "Co") != cohort.answer(sitting, "CO")
    assert cohort.row(sitting, "N0", "Q1")["suggested_score"] == 1
    assert cohort.made(sitting)["answer_id"].iloc[-1] == cohort.answer(sitting, "Co")
    later = add_sitting(exam, csv_of(["Aa", "aa", "4 mm", "Bb", "AA", "bb"], prefix="L"), "Next year")
    marks = standings.current(later).rows["mark"].fillna(-1).tolist()
    assert marks == [1, 1, 1, 1, -1, -1]


def test_a_workbook_from_before_the_upgrade_marks_the_spelling_that_it_shows(upgrade):
    exam = make_exam(text=csv_of(["CO", "Aa"]))
    sitting = add_sitting(exam, csv_of(["Co", "aa", "Aa"], prefix="N"))
    cohort.give(sitting, "Co", None, Kind.SKIP)
    handed_out = workbooks.workbook(exam, open_desk(sitting, "Staff"))

    sitting = upgrade(exam)

    assert cohort.made(sitting)["answer_id"].tolist() == [cohort.answer(sitting, "Co")]
    returned = marked_workbook.read("marked.xlsx", filled_in(handed_out, {"Co": 0, "aa": 1}))
    workbook_marks.store(sitting, returned, workbooks.review(sitting, returned, who="Roy"), who="Roy")
    assert scores_in(sitting) == {"Co": 0, "aa": 1, "Aa": -1}


def test_the_released_database_is_upgraded_with_its_predictions(tmp_path):
    file = copyfile(RELEASED, tmp_path / "old.sqlite")
    with closing(sqlite3.connect(file)) as db, db:
        (answer_id,) = db.execute(
            "SELECT answer_id FROM responses WHERE answer_id NOT IN (SELECT answer_id FROM decisions) "
            "GROUP BY answer_id ORDER BY count(*) DESC"
        ).fetchone()
        db.execute("UPDATE answers SET text = 'co' WHERE id = ?", [answer_id])
        db.execute("UPDATE responses SET response = 'CO' WHERE answer_id = ?", [answer_id])
        db.execute(
            "UPDATE responses SET response = 'Co' WHERE id = (SELECT max(id) FROM responses WHERE response = 'CO')"
        )
        predicted = (
            "SELECT r.id, model_id, suggested_score, evidence FROM responses r "
            "JOIN predictions USING (answer_id) ORDER BY 1, 2"
        )
        before = db.execute(predicted).fetchall()

    with engines.opened(file) as engine:
        engines.migrate(engine)

    with closing(sqlite3.connect(file)) as db:
        assert db.execute(predicted).fetchall() == before != []
        parts = db.execute("SELECT text FROM answers WHERE ? IN (id, split_from) ORDER BY id", [answer_id])
        assert parts.fetchall() == [("CO",), ("Co",)]


def test_erasure_clears_the_spellings_that_an_upgrade_kept_together(upgrade):
    exam = make_exam(text=csv_of(["BbEe", "bbEe"]))
    cohort.give(exams.sittings(exam)[0], "BbEe", 1)
    upgrade(exam)
    for examinee in ("E0", "E1"):
        erasures.erase_examinee(exam, examinee)
    with writing() as db:
        assert "bbee" not in str(db.exec_driver_sql("SELECT * FROM answers").all()).casefold()
