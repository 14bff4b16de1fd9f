"""The cohort's totals are 3, 2, 1, 0, and 2 with one response unmatched."""

import io

import pandas as pd
import pytest
from sqlalchemy import update

from grading import files
from grading.common.errors import UserError
from grading.evaluation.totals import CREDITED, WITHDRAWN
from grading.store.database import schema
from grading.store.database.transactions import writing
from grading.workflow.exams import exams
from grading.workflow.results import appeals, judges, releases, standard_setting, standings
from grading.workflow.results.judges import Unit
from grading.workflow.results.standard_setting import ANGOFF, COHEN, TYPED
from tests.support import keys
from tests.workflow import cohort

PANEL = "Item,Question,First,Second,Mean\nQ1,Which?,80,60%,70\nq2,,50,40,45\nQ3,,30,20,25\nTotal,,160,120,\n"


@pytest.fixture
def sitting():
    exam, _ = cohort.unscored()
    keys.replace_key(exam, cohort.KEY)
    return exams.sittings(exam)[0]


def upload(sitting, text):
    return judges.upload(standings.current(sitting), files.read_table("panel.csv", text.encode()))


def proposed(sitting, method):
    return standard_setting.proposals(standings.current(sitting))[method]


def test_uploaded_estimates_give_a_pass_mark_with_its_spread(sitting):
    assert upload(sitting, PANEL) == ["First", "Second"]
    angoff = proposed(sitting, ANGOFF)
    assert angoff.pass_mark == 1.4
    assert "from 1.2 to 1.6, with a standard deviation of 0.28" in angoff.workings
    assert standard_setting.pass_rate(standings.current(sitting), 1.4) == "3 of 5 (60.0%) pass"
    assert standard_setting.pass_rate(standings.current(sitting), 3) == "1 of 5 pass, 3 fail, 1 still open"


@pytest.mark.parametrize(
    ("unit", "values"), [("percent", "75 50"), ("proportion", ".75 .5"), ("marks", "3 .5")]
)
def test_every_unit_follows_full_marks_and_weights(sitting, unit, values):
    standings.change_standard(sitting, full_marks={"Q1": 4}, weights={"Q2": 3}, treatments={"Q3": WITHDRAWN})
    judges.change_settings(sitting, unit=Unit(unit))
    upload(sitting, "Item,Only\nQ1,{}\nQ2,{}\n".format(*values.split()))
    assert proposed(sitting, ANGOFF).pass_mark == 4.5


@pytest.mark.parametrize(
    ("column", "problem"),
    [
        ("80,150,30", '"Third" gave 150 for item "Q2", outside 0 to 100'),
        ("80,,30", '"Third" has no estimate for "Q2"'),
        ("0.8,0.5,0.3", '"Third" are too small to be percentages'),
    ],
)
def test_doubtful_estimates_are_kept_but_give_no_pass_mark(sitting, column, problem):
    upload(sitting, PANEL)
    upload(sitting, "Item,Third\nQ1,{}\nQ2,{}\nQ3,{}\n".format(*column.split(",")))
    angoff = proposed(sitting, ANGOFF)
    assert angoff.pass_mark is None and problem in angoff.workings
    judges.remove(sitting, "Third")
    assert proposed(sitting, ANGOFF).pass_mark == 1.4


def test_a_bad_file_says_where_and_stores_nothing(sitting):
    for text, problem in [
        ("Item,First\nQ1,60\nQ2,high\n", 'row 3, column "First": the estimate "high"'),
        ("Item,First\nQ1,60\nQ9,60\n", 'row 3, column "Item": this sitting has no item "Q9"'),
        ("Item,First\nQ1,60\nQ1,70\n", "is in row 2 too"),
        ("Judge,Q1\nFirst,60\n", 'no column is headed "Item"'),
        ("Item,First\nQ1,\n", "no estimates"),
    ]:
        with pytest.raises(UserError, match=problem):
            upload(sitting, text)
    assert judges.draft(sitting).estimates == {}


def test_the_template_is_read_back_once_filled_in(sitting):
    now = standings.current(sitting)
    filled = pd.read_excel(io.BytesIO(judges.template(now)), engine="calamine").assign(
        **{"Judge 2": [90, 60, 10]}
    )
    assert judges.upload(now, files.read_table("t.xlsx", files.to_excel({"Estimates": filled}))) == [
        "Judge 2"
    ]
    assert proposed(sitting, ANGOFF).pass_mark == 1.6


def test_cohen_waits_only_for_marks_that_could_move_it(sitting):
    assert proposed(sitting, COHEN).pass_mark == 1.8
    judges.change_settings(sitting, cohen_percentile=60, cohen_percent=65)
    assert proposed(sitting, COHEN).pass_mark is None
    cohort.give(sitting, "left side", 0)
    assert proposed(sitting, COHEN).pass_mark == 1.3


def test_cohen_leaves_a_credited_item_whole(sitting):
    standings.change_standard(sitting, treatments={"Q2": CREDITED})
    assert proposed(sitting, COHEN).pass_mark == 2.2


def test_a_pass_mark_that_has_moved_since_it_was_shown_is_not_adopted(sitting):
    upload(sitting, PANEL)
    shown = proposed(sitting, ANGOFF)
    judges.save_estimates(sitting, {("First", "Q1"): 100})
    with pytest.raises(UserError, match=r"now gives 1\.5"):
        standard_setting.adopt(sitting, shown)
    assert standard_setting.how_set(standings.current(sitting)) is None


def test_a_release_and_its_appeals_keep_how_the_pass_mark_was_set(sitting):
    cohort.give(sitting, "left side", 0)
    upload(sitting, PANEL)
    standard_setting.adopt(sitting, proposed(sitting, ANGOFF), why="The panel met, before student 007 sat")
    standings.change_standard(sitting, margin=0, why="Not about the pass mark")
    first = releases.release(sitting, waiver="Formative")
    judges.remove(sitting, "First")
    standings.change_standard(sitting, pass_mark=1, why="Lowered")
    response_id = int(cohort.row(sitting, "D", "Q1")["response_id"])
    second = appeals.decide(sitting, first, response_id, 1, why="Upheld")
    for release in (first, second):
        how = standard_setting.how_set(standings.released(sitting, release))
        assert (how.method, how.reason) == (ANGOFF, "The panel met, before student [examinee] sat")
        assert "2 judges on 3 items" in how.workings
    now = standard_setting.how_set(standings.current(sitting))
    assert (now.method, now.workings, now.reason) == (TYPED, "", "Lowered")


def test_a_pass_mark_stored_without_its_time_finds_its_reason(sitting):
    standings.change_standard(sitting, pass_mark=2, why="As last year")
    with writing() as db:
        db.execute(update(schema.sittings).values(scheme={"pass_mark": 2}))
    assert standard_setting.how_set(standings.current(sitting)).reason == "As last year"
