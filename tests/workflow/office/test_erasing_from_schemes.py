"""Erasing an examinee whose answers the scheme scored, and whose phrases markers added to it."""

import pandas as pd
import pytest

from grading.model.fitted import Model
from grading.store import schemes
from grading.store.database.transactions import reading
from grading.workflow.exams import exams
from grading.workflow.marking.desk import open_desk
from grading.workflow.models import training
from grading.workflow.office import backups, erasures, restoration
from grading.workflow.results import danger_rulings, releases, standings
from grading.workflow.schemes import phrases
from grading.workflow.schemes.phrases import NOTHING, Verdict
from tests.support import keys
from tests.support.exams import train_here
from tests.workflow import cohort
from tests.workflow.office.rich import holders

WROTE = {
    "Subject": ["gallstones; zebrawood; marzipan; booze", "potassium xylophone", "the kumquat valve"],
    "B": ["gallstones; booze", "insulin", "kumquat valve"],
    "C": ["alcohol", "insulin", "mitral"],
}
SCHEME = pd.DataFrame(
    [
        ("Q1", "stones", "gallstones", 1.0, False),
        ("Q1", "alcohol", "alcohol", 1.0, False),
        ("Q1", "trauma", "trauma", 1.0, False),
        ("Q2", "", "insulin", 1.0, False),
        ("Q2", "", "potassium", 0.0, True),
        ("Q3", "", "mitral", 1.0, False),
    ],
    columns=["item_id", "point", "response", "score", "critical"],
).assign(question="")
SECRETS = ["zebrawood", "marzipan", "xylophone", "the kumquat"]


@pytest.fixture
def released(home):
    exam, sitting = cohort.unscored(WROTE)
    keys.replace_key(exam, SCHEME)
    verdicts = {
        "booze": Verdict(points=("alcohol",)),
        "zebrawood": Verdict(points=("trauma",)),
        "marzipan": NOTHING,
    }
    for text, verdict in verdicts.items():
        phrase = next(each for each in open_desk(sitting, "First").open_phrases("Q1") if each.text == text)
        phrases.decide(sitting, "Q1", [(phrase, verdict)], who="First")
    cohort.give(sitting, "the kumquat valve", 1)
    danger_rulings.confirm(sitting, cohort.answer(sitting, "potassium xylophone"), "potassium", who="First")
    train_here(exam, None, "exact", refit_of_id=train_here(exam, None, "exact").id)
    releases.release(sitting, waiver="Formative")
    return exam


def outcomes(exam):
    sitting = exams.sittings(exam)[0]
    both = standings.current(sitting), standings.released(sitting, releases.all_releases(sitting)[0])
    return [each.rows[["status", "score", "points", "critical", "is_confirmed"]].to_csv() for each in both]


def test_their_phrases_go_and_no_score_point_or_flag_changes(released):
    before = outcomes(released)
    assert cohort.totals_of(standings.current(exams.sittings(released)[0])) == [4, 4, 3]
    assert all(map(holders, SECRETS))
    erasures.erase_examinee(released, "Subject")
    assert [secret for secret in SECRETS if holders(secret)] == []
    assert outcomes(released) == before
    with reading() as db:
        assert "booze" in schemes.rows(db, released.id)["response"].tolist()
    assert Model.load(training.trained_models(released)[0].path).schemes["Q1"].full_marks == 3

    erasures.erase_examinee(released, "B")
    assert (holders("booze"), outcomes(released)) == (set(), before)


def test_a_restore_erases_them_again_with_their_scores_kept(released):
    before, backup = outcomes(released), backups.back_up_everything()
    erasures.erase_examinee(released, "Subject")
    restoration.restore(restoration.plan(backup.file))
    exam = exams.all_exams()[0]
    assert "zebrawood" not in standings.current(exams.sittings(exam)[0]).rows.to_csv()
    assert outcomes(exam) == before
