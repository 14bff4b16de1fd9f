"""Each gradebook file, read by an importer that is written from its system's rules and shares no code with ours."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st

from grading.common.errors import UserError
from grading.files import read_responses
from grading.files.writing.csv_file import to_csv
from grading.files.writing.gradebooks import FIELDS, System
from grading.workflow.exams import exams
from grading.workflow.results import gradebooks, standings
from tests.files.systems import FIXTURES

COURSE = [
    {
        "Student": f"Test Student{n + 1}",
        "ID": f"90{n}",
        "SIS User ID": number,
        "SIS Login ID": f"s{number}",
        "ID number": number,
        "Email address": f"s{number}@example.org",
        "Username": f"s{number}",
    }
    for n, number in enumerate(["007", "012", "103", "104"])
]
DROPPED = [f"{when} {what}" for when in ("Current", "Final") for what in ("Score", "Points", "Grade")]
DROPPED += ["Override Score", "Override Grade"]


def rows_of(data):
    header, *rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert all(len(row) == len(header) for row in rows)
    return header, rows


def import_into_canvas(data):
    """The columns that name a student are read by position. The grades are by title and place in the course."""
    header, rows = rows_of(data)
    leading = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    leading = leading if header[2] == "SIS User ID" else ["Student", "ID", "Section"]
    assert header[: len(leading)] == leading
    grades = {}
    for row in rows:
        student = dict(zip(leading, row, strict=False))
        (place,) = {place for field in leading[1:-1] for place in places_of(field, student[field])}
        for title, grade in zip(header[len(leading) :], row[len(leading) :], strict=True):
            if not any(words in title for words in DROPPED):
                assert place not in grades.setdefault(title, {})
                grades[title][place] = float(grade)
    return grades


def import_into_moodle(data):
    """Any headers will do. The teacher maps the first to the field that it names. One unknown user aborts."""
    (field, title), rows = rows_of(data)
    grades = {}
    for identifier, grade in rows:
        (place,) = places_of(field, identifier)
        assert place not in grades
        grades[place] = float(grade)
    return {title: grades} if grades else {}


def places_of(field, identifier):
    return [place for place, student in enumerate(COURSE) if student[field] == identifier]


IMPORTERS = {System.CANVAS: import_into_canvas, System.MOODLE: import_into_moodle}


@pytest.mark.parametrize(
    ("files", "system"),
    [
        (["canvas.csv"], System.CANVAS),
        (["moodle-responses.csv", "moodle-grades.csv"], System.MOODLE),
        *(([name], system) for name in ("expected.csv", "blackboard.csv") for system in System),
        (["google-forms.csv"], System.MOODLE),
    ],
)
def test_a_systems_own_file_goes_back_with_no_choice_changed(files, system):
    upload = read_responses(*(FIXTURES / name for name in files))
    exams.create_exam("Final Score, “2026”", upload, sitting_name="May", file_name=files[0])
    (exam,) = exams.all_exams()
    shown = standings.current(exams.sittings(exam)[0])
    roster, title = gradebooks.roster(shown), gradebooks.usual_title(exam, system)
    column = roster.usual_column(system)
    made = roster.gradebook(system, column, roster.usual_field(system, column), title)
    assert IMPORTERS[system](gradebooks.as_file(shown, made)) == {title: {0: 2, 1: 1, 2: 1, 3: 1}}


AWKWARD = st.lists(
    st.sampled_from([*DROPPED, *COURSE[0], "Section", "é", ",", ";", '"', "\n", "\r", " ", "=", "-", "Quiz"]),
    max_size=4,
).map("".join)


@settings(max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    target=st.sampled_from([(system, field) for system in System for field in FIELDS[system]]),
    title=AWKWARD,
    name=AWKWARD,
    totals=st.lists(st.none() | st.floats(0, 1e6), min_size=4, max_size=4),
)
def test_whatever_is_not_refused_arrives_whole(target, title, name, totals):
    system, field = target
    people = pd.DataFrame(COURSE).assign(examinee_id=list("ABCD"), name=name, section=name)
    roster = gradebooks.Roster(people, pd.Series(totals, dtype=float))
    try:
        made = roster.gradebook(system, field, field, f"Quiz {title}" if name else title)
    except UserError:
        reject()
    complete = {place: total for place, total in enumerate(totals) if total is not None}
    assert list(IMPORTERS[system](to_csv(made.table)).values()) == ([complete] if complete else [])
