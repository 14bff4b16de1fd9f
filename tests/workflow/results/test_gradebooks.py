import csv
import io
from dataclasses import replace

import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.files import to_csv
from grading.files.escaping import is_escaped
from grading.files.writing import gradebooks as layouts
from grading.files.writing.gradebooks import System
from grading.store.marks import Kind
from grading.workflow.exams import exams
from grading.workflow.results import gradebooks, releases, result_tables, standings
from tests.support.exams import HEADER, make_exam, reading_of
from tests.workflow import cohort

SCORED = HEADER + "A,Q1,x,1\nA,Q2,y,0.5\nB,Q1,z,0\nB,Q2,w,0\nC,Q1,x,1\nC,Q2,unmarked,\n"


def roster(**kept):
    """A has 1.5, B has 0 and C is incomplete. `kept` are columns with a value for each."""
    upload = reading_of(SCORED)
    columns = {name: [value for value in values for _ in range(2)] for name, values in kept.items()}
    upload = replace(upload, responses=upload.responses.assign(**columns))
    exams.create_exam("Finals", upload, sitting_name="May", file_name="a.csv")
    return gradebooks.roster(standings.current(exams.sittings(exams.all_exams()[0])[0]))


def usual(people, system):
    column = people.usual_column(system)
    return people.gradebook(system, column, people.usual_field(system, column), "Short answers")


def lines(table):
    return to_csv(table).decode("utf-8-sig").splitlines()


def test_canvas_gets_its_own_columns_in_order_and_no_incomplete_total():
    people = roster(
        name=["Zoë", "=Bo", "Cy"], id=["900", "901", "902"], sis_id=["007", "012", ""], section="YYZ"
    )
    made = usual(people, people.usual_system())
    assert lines(made.table) == ["Student,ID,Section,Short answers", "Zoë,900,Y,1.5", "'=Bo,901,Y,0"]
    assert made.left_out[["examinee_id", "reason"]].values.tolist() == [["C", layouts.INCOMPLETE]]
    by_sis = people.gradebook(System.CANVAS, "sis_id", people.usual_field(System.CANVAS, "sis_id"), "T")
    assert lines(by_sis.table)[:2] == ["Student,ID,SIS User ID,SIS Login ID,Section,T", "Zoë,,007,,Y,1.5"]


def test_moodle_gets_the_identifier_that_everyone_has():
    people = roster(**{"ID number": ["007", "", "9"], "Email address": ["a@x.org", "b@x.org", "c@x.org"]})
    made = usual(people, people.usual_system())
    assert lines(made.table) == ["Email address,Short answers", "a@x.org,1.5", "b@x.org,0"]


def test_with_no_personal_column_the_examinee_is_the_identifier():
    people = roster()
    assert lines(usual(people, System.MOODLE).table) == ["ID number,Short answers", "A,1.5", "B,0"]
    assert lines(usual(people, System.CANVAS).table)[1] == "A,,A,,,1.5"


def test_a_column_that_varies_within_an_examinee_is_not_offered():
    exam = make_exam(text="examinee_id,item_id,response,site,seconds\nA,Q1,x,N,5\nA,Q2,y,,9\n")
    people = gradebooks.roster(standings.current(exams.sittings(exam)[0]))
    assert people.identifiers.to_dict("records") == [{"examinee_id": "A", "site": "N"}]
    assert usual(people, System.CANVAS).table.empty


@pytest.mark.parametrize(
    ("system", "field", "values", "reason"),
    [
        (System.MOODLE, "Username", ["", "b", "c"], layouts.NO_IDENTIFIER),
        (System.MOODLE, "Username", ["C", "b", "c"], layouts.SHARED),
        (System.MOODLE, "Username", ["=a", "b", "c"], layouts.LIKE_A_FORMULA),
        (System.MOODLE, "Email address", ["anonymous", "b@x", "c@x"], layouts.NOT_AN_EMAIL),
        (System.CANVAS, "ID", ["007", "8", "9"], layouts.NOT_A_CANVAS_ID),
    ],
)
def test_an_identifier_that_would_find_nobody_or_someone_else_is_left_out(system, field, values, reason):
    made = roster(login=values).gradebook(system, "login", field, "T")
    assert made.table[field].tolist() == [values[1]]
    assert made.left_out["reason"].tolist() == [reason, layouts.INCOMPLETE]


@pytest.mark.parametrize(
    "title", ["Final Score", "Our final  grade 2026", "Current Points", "Section", " ", "=1"]
)
def test_a_title_that_canvas_would_lose_is_refused(title):
    with pytest.raises(UserError, match="title"):
        roster().gradebook(System.CANVAS, "examinee_id", "ID", title)


def test_the_usual_title_is_one_that_the_system_keeps():
    exam = make_exam("Final Grade")
    titles = [gradebooks.usual_title(exam, system) for system in System]
    assert titles == ["Short answers", "Final Grade: short answers"]


def test_a_release_keeps_its_totals_in_the_gradebook_and_the_wide_table():
    _, sitting = cohort.keyed()
    cohort.give(sitting, "left side", 0.5)
    standings.change_standard(sitting, pass_mark=0, margin=0)
    releases.release(sitting, why="", waiver="Formative")
    cohort.give(sitting, "left side", 1, Kind.OVERRULE)
    shown = standings.released(sitting, releases.all_releases(sitting)[0])
    assert lines(usual(gradebooks.roster(shown), System.MOODLE).table)[-1] == "007,2.5"
    assert lines(result_tables.wide_table(shown))[-1] == "007,1,0.5,1,2.5,0"


def test_the_wide_table_leaves_empty_what_has_no_score():
    exam = make_exam(text=SCORED + "A,Q1,again,0\n-D,=Q3,v,1\nA,total,u,\n")
    sitting = exams.sittings(exam)[0]
    standings.change_standard(sitting, weights={"Q2": 2}, treatments={"total": "withdrawn"})
    assert lines(result_tables.wide_table(standings.current(sitting))) == [
        "examinee_id,Q1,Q2,'=Q3,total (withdrawn),total,needing_a_human",
        "A,0,0.5,,,1,0",
        "B,0,0,,,0,0",
        "C,1,,,,,1",
        "'-D,,,1,,1,0",
    ]


def test_every_download_is_known_by_its_headers():
    exam = make_exam(text=SCORED)
    now = standings.current(exams.sittings(exam)[0])
    tables = [
        make(now) for make in (result_tables.response_table, result_tables.totals, result_tables.wide_table)
    ]
    tables += [result_tables.history_table(exam.id), usual(gradebooks.roster(now), System.CANVAS).table]
    for table in tables:
        assert is_escaped(next(csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig")))))
    assert not is_escaped(pd.read_csv(io.StringIO(SCORED)).columns)


def test_a_student_number_is_not_taken_for_a_canvas_id():
    assert roster(number=["101", "102", "103"]).usual_field(System.CANVAS, "number") == "SIS User ID"


def test_an_item_that_an_examinee_was_not_given_is_no_zero_in_the_wide_table():
    exam = make_exam(text="examinee_id,item_id,response,score\nA,Q1,x,0\nB,Q2,y,1\n")
    table = result_tables.wide_table(standings.current(exams.sittings(exam)[0]))
    assert table["Q1"].isna().tolist() == [False, True]
