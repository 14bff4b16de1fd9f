"""Each exam system's file: the sample, however it is saved, and the system's own catches."""

import csv
import io

import openpyxl
import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.files import read_responses, read_table
from grading.files.reading.choices import Choices
from grading.files.reading.import_questions import questions_about
from grading.files.reading.unfolding import unfold
from tests.files import systems
from tests.files.systems import FIXTURES, MOODLE, as_csv, as_workbook, read, rows

NUMBERS, NUMBERED = ["007", "012", "103", "104"], ["Q1", "Q2"]
EMAILS = [f"s{number}@example.org" for number in NUMBERS]
WORDED = ["What is the most likely diagnosis?", "Which result explains the confusion, if any?"]
SAMPLES = {
    "expected.csv": (NUMBERS, NUMBERED),
    "excel-europe.csv": (NUMBERS, NUMBERED),
    "title-rows.xlsx": (NUMBERS, NUMBERED),
    "wide.csv": (NUMBERS, NUMBERED),
    "moodle-responses.csv moodle-grades.csv": (NUMBERS, NUMBERED),
    "moodle-grades.csv moodle-responses.csv": (NUMBERS, NUMBERED),
    "canvas.csv": (NUMBERS, ["5100", "5101"]),
    "blackboard.csv": (NUMBERS, WORDED),
    "google-forms.csv": (EMAILS, WORDED),
    "microsoft-forms.xlsx": (EMAILS, WORDED),
    "qualtrics.csv": ([f"R_{number}" for number in NUMBERS], NUMBERED),
}
SAVED = {
    "semicolons, Windows": lambda t: ("sep=;\r\n" + as_csv(t, delimiter=";")).encode("cp1252"),
    "Mac": lambda t: as_csv(t).replace("\r\n", "\r").encode("mac_roman"),
    "tabs, UTF-16": lambda t: as_csv(t, delimiter="\t").encode("utf-16"),
    "UTF-16 with no mark": lambda t: as_csv(t, quoting=csv.QUOTE_ALL).encode("utf-16-le"),
    "titles and empty rows": lambda t: as_csv(
        [["Finals"], ["Name", "Year 3 short answer exam"], [], *t, [""] * 3]
    ),
    "spaced headers": lambda t: as_csv([[f"{cell}\xa0" for cell in t[0]], *t[1:]]).encode("utf-8-sig"),
    "workbook": as_workbook,
}
ONE = {"7": [("a", 1), ("b", 0)]}


def cells_of(name):
    if name.endswith(".xlsx"):
        sheet = openpyxl.load_workbook(FIXTURES / name).active
        return [["" if cell is None else cell for cell in row] for row in sheet.values]
    encoding = {"blackboard.csv": "utf-16", "excel-europe.csv": "cp1252"}.get(name, "utf-8-sig")
    separator = {"blackboard.csv": "\t", "excel-europe.csv": ";"}.get(name, ",")
    return list(csv.reader(io.StringIO((FIXTURES / name).read_text(encoding)), delimiter=separator))


def expected(names):
    examinees, items = SAMPLES[names]
    return [
        [
            examinees[NUMBERS.index(who)],
            items[NUMBERED.index(item)],
            text,
            None if "qual" in names else int(score),
        ]
        for who, item, text, score in cells_of("expected.csv")[1:]
    ]


def attempt(who, minute, *cells, state="Finished"):
    return [
        "Lee",
        "Jo",
        who,
        state,
        f"3 March 2026 9:{minute} AM",
        f"3 March 2026 10:{minute} AM",
        "",
        *cells,
    ]


@pytest.mark.parametrize("names", SAMPLES)
def test_each_sample_gives_the_expected_responses_and_accounts_for_its_rows(names):
    reading = read_responses(*(FIXTURES / name for name in names.split()))
    assert rows(reading) == expected(names)
    assert sum(line.count for line in reading.account) == sum(len(cells_of(name)) for name in names.split())


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("names", list(SAMPLES)[2:])
def test_saving_a_sample_another_way_changes_nothing(names, way):
    assert rows(read(*(SAVED[way](cells_of(name)) for name in names.split()))) == expected(names)


@pytest.mark.parametrize("write", systems.WRITERS)
def test_the_headers_letter_case_changes_no_response_or_score(write):
    shouted = [[[cell.upper() for cell in header], *body] for header, *body in write(ONE)]
    assert rows(read(*shouted), "examinee_id response score") == rows(
        read(*write(ONE)), "examinee_id response score"
    )


def test_moodle_joins_each_attempt_to_its_own_grades_and_keys_random_questions_on_their_text():
    responses = [
        [*MOODLE, "Question 1", "Response 1", "Right answer 1", "Question 2", "Response 2", "Right answer 2"],
        attempt("007", 10, "Drug?", "a", "x", "Side?", "-", "y"),
        attempt("007", 30, "Side?", "b", "y", "Drug?", "c", "x"),
        attempt("008", 10, "Drug?", "-", "x", "Dose?", "d", "z", state="In progress"),
    ]
    grades = [
        [*MOODLE, "Q. 1 /1,00", "Q. 2 /1,00"],
        attempt("008", 10, "-", "Not yet graded", state="In progress"),
        attempt("007", 30, "0,50", "Requires grading"),
        attempt("007", 10, "1,00", "-"),
        attempt("009", 10, "1,00", "1,00"),
    ]
    reading = read(grades, responses)
    assert rows(reading) == [
        ["007", "Drug?", "a", 1],
        ["007", "Side?", "", 0],
        ["007", "Drug?", "c", None],
        ["007", "Side?", "b", 0.5],
        ["008", "Drug?", "", None],
        ["008", "Dose?", "d", None],
    ]
    assert all(said in " ".join(reading.warnings) for said in ["grades in row 5", "not finished in row 4"])
    assert rows(read(responses, grades, attempts="first"), "response")[:3] == [["a"], [""], [""]]
    assert rows(read(responses, grades, attempts="last"), "response score")[:2] == [["c", None], ["b", 0.5]]


@pytest.mark.parametrize("started", ["03/03/2026 09:00", "46084.375", "2026-03-03 09:00:00"])
def test_moodle_joins_a_report_that_has_been_through_excel(started):
    grades, responses = systems.moodle({"007": ONE["7"]})
    grades[1][2:5] = ["7", "Finished", started]
    assert rows(read(responses, grades), "examinee_id score") == [["007", 1], ["007", 0]]


def test_moodles_grades_are_never_read_alone_or_given_to_another_quiz():
    grades, responses = systems.moodle(ONE)
    with pytest.raises(UserError, match="holds no responses"):
        read(grades)
    grades[1][4] = "4 March 2026  9:00 AM"
    with pytest.raises(UserError, match="none of its attempts"):
        read(responses, grades)


def test_canvas_leaves_out_what_was_not_presented_and_keeps_what_its_gradebook_needs():
    reading = read(*systems.canvas({"900": [("", ""), ("", 0)], "901": [("a", 2), ("b", "")]}))
    assert rows(reading) == [["900", "52", "", 0], ["901", "52", "b", None], ["901", "51", "a", 2]]
    assert list(reading.responses)[6:] == ["id", "section"]
    assert list(read(*systems.canvas(ONE), kept=("name",)).responses)[6:] == ["name"]


@pytest.mark.parametrize(
    ("cell", "typed"),
    [
        ("<p>10<sup>9</sup>/L</p>", "10⁹/L"),
        ('<p><span style="a: b">one</span></p><p>two<br/>three</p>', "one\ntwo\nthree"),
        ("a<b and c>d", "a<b and c>d"),
        ("D&C &notable", "D&C &notable"),
        ("<p>&lt;b&gt; &amp;lt;</p>", "<b> &lt;"),
    ],
)
def test_blackboard_loses_its_markup_and_nothing_else(cell, typed):
    (table,) = systems.blackboard(ONE)
    table[1][5] = cell
    assert read(table).responses["response"][0] == typed


def test_zeros_from_exact_matching_are_no_marks_but_a_persons_zero_is():
    (table,) = systems.blackboard({"7": [("a", ""), ("b", 0)], "8": [("c", ""), ("d", 2)]})
    table[2][13] = 1
    assert rows(read(table), "score") == [[0], [0], [1], [2]]
    assert "exact matching" in read(table).warnings[0]
    assert rows(read(table, scores="matching"), "score") == [[None], [0], [1], [2]]


def test_long_questions_that_start_alike_are_different_items_in_any_file():
    stem = "A 34-year-old man has had four days of weakness that began in both feet. "
    (table,) = systems.blackboard(ONE)
    table[1][4], table[1][10] = stem + "Diagnosis?", stem + "Treatment?"
    first = read(table).responses["item_id"].tolist()
    table[1][4], table[1][10] = table[1][10], table[1][4]
    assert read(table).responses["item_id"].tolist() == first[::-1] != first


def test_a_forms_name_question_identifies_the_examinee_and_is_no_item():
    asked = ["Your name", "Name the nerve", "Name the nerve"]
    header = [
        "Timestamp",
        "Total score",
        *(q + end for q in asked for end in ("", " [Score]", " [Feedback]")),
    ]
    row = [
        "2026/03/03 9:20:00 AM GMT+1",
        "1.00 / 2",
        "Jo",
        "-- / 0",
        "",
        "ulnar",
        "1.00 / 1",
        "",
        "x",
        "-- / 1",
        "",
    ]
    reading = read([header, row])
    assert rows(reading) == [["Jo", "Name the nerve", "ulnar", 1], ["Jo", "Name the nerve (2)", "x", None]]
    assert reading.responses["submitted_at"][0] == pd.Timestamp(2026, 3, 3, 8, 20)


def test_anonymous_examinees_stay_apart():
    (table,) = systems.microsoft_forms({"7": ONE["7"], "8": ONE["7"]})
    for number in (1, 2):
        table[number][:5] = [number, "", "", "anonymous", ""]
    reading = read(table)
    assert reading.responses["examinee_id"].unique().tolist() == ["Anonymous 1", "Anonymous 2"]
    assert "Nothing identifies" in reading.warnings[0]


def test_qualtrics_legacy_form_is_read_and_no_address_or_location_can_be_kept():
    labels = (
        "ResponseID ResponseSet Name ExternalDataReference EmailAddress IPAddress Status StartDate EndDate"
    )
    table = [
        [*(f"V{number}" for number in range(1, 10)), "Q1", "LocationLatitude"],
        [*labels.split(), "Which drug?", "LocationLatitude"],
        ["R_1", "Default", "Jo", "", "jo@example.org", "192.0.2.1", "0", "", "2026-03-03 09:20", "a", "51.5"],
    ]
    reading = read(table, kept=tuple(table[0]))
    assert rows(reading, "examinee_id item_id question response Name") == [
        ["R_1", "Q1", "Which drug?", "a", "Jo"]
    ]
    assert not {"jo@example.org", "192.0.2.1", "51.5"} & set(reading.responses.iloc[0])


@pytest.mark.parametrize(
    ("header", "items"),
    [
        ("Q1,Q1 mark,Q2,Q2 mark", NUMBERED),
        ("q1_response,q1_score,q2_response,q2_score", NUMBERED),
        ("Answer 1,Score 1,Answer 2,Score 2", NUMBERED),
        ("Question 1,Points (Q1),Question 2,Q2 Points /1", NUMBERED),
        ("1,Mark,2,Mark", NUMBERED),
        ("Drug,Drug score,Side,Score - Side", ["Drug", "Side"]),
        ("Q1: Which drug?,Q1 score,Q2: Which side?,Q2 score", ["Q1: Which drug?", "Q2: Which side?"]),
    ],
)
def test_wide_tables_under_other_headers(header, items):
    reading = read(
        f"Name,Candidate number,Site,{header},Total score\nJo,07,York,a,yes,b,0,1\nAverage,,,,1,,0,1\n"
    )
    assert rows(reading) == [["07", items[0], "a", 1], ["07", items[1], "b", 0]]
    assert reading.responses["Site"].tolist() == ["York", "York"]


def test_wide_columns_can_be_chosen_and_a_long_table_is_not_taken_for_a_wide_one():
    table = "Student,Drug,Given\n7,a,1\n"
    with pytest.raises(UserError, match="no single column"):
        read(table)
    assert rows(read(table, layout="wide", questions=(("Drug", "Given"),))) == [["7", "Drug", "a", 1]]


def test_raters_with_bare_quotes_and_a_code_for_not_marked():
    table = (
        'student\tQ#\tanswer\tG1\tG2\tG3\n7\t1\t"a" b\t1\t0\t1\n7\t2\t"c"\t-1\t-1\t-1\n7\t3\t"d\t1\t0\t-1\n'
    )
    assert '"G1", "G2", "G3" may hold some' in read(table).warnings[0]
    with pytest.raises(
        UserError, match="is negative", check=lambda e: "--not-marked -1" in e.command_line_hint
    ):
        read(table, raters=("G1", "G2", "G3"))
    reading = read(table, raters=("G1", "G2", "G3"), not_marked=("-1",))
    assert rows(reading, "response score rater_2") == [
        ['"a" b', 1, "0"],
        ['"c"', None, ""],
        ['"d', None, "0"],
    ]
    assert "no majority in row 4" in reading.warnings[0]


def test_what_is_in_doubt_is_raised_and_the_answers_are_applied():
    table = "Student,Date,Q1,Q2,Q2 score\n7,02/01/2026,new,B,-0.25\n7,01/02/2026,old,c,1\n"
    questions = questions_about(unfold(read_table("exam.csv", table.encode()), None, Choices()), Choices())
    assert (questions.multiple_choice, questions.repeaters, questions.date) == (("Q2",), 1, "02/01/2026")
    for day_first, last in [(True, "old"), (False, "new")]:
        reading = read(table, left_out=("Q2",), attempts="last", day_first=day_first)
        assert rows(reading) == [["7", "Q1", last, None]]
        assert ("Repeat attempts left out", 1) in [(line.what, line.count) for line in reading.account]


@pytest.mark.parametrize("left", ["02-Jan", "02. Jan", "01/02/2026", "46054"])
def test_an_answer_that_excel_made_a_date_is_reported_in_any_layout(left):
    assert "into a date or time in row 2" in read(*systems.wide({"7": [("a", 1), (left, 0)]})).warnings[0]


@pytest.mark.parametrize("name", ["canvas.csv", "google-forms.csv"])
def test_a_space_after_each_separator_is_no_part_of_a_response(name):
    """As people write it: with none before a quotation mark."""
    cells = [
        [as_csv([[cell]]).removesuffix("\r\n") if cell else "" for cell in row] for row in cells_of(name)
    ]
    spaced = "\n".join("".join(f",{c}" if c.startswith('"') else f", {c}" for c in row)[2:] for row in cells)
    assert rows(read(spaced)) == rows(read(cells_of(name)))
