"""Changes to a file that have nothing to do with its examinees never change who they are."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.files import systems
from tests.files.systems import read, rows

EXAM = {
    f"S{number}": [(f"drug {number}", number % 2), ("" if number == 3 else "left side", 1)]
    for number in range(1, 5)
}
JUNK = [
    "```",
    "---",
    "End of report",
    "Exported on Monday, 3 March 2026",
    "4 rows",
    "Page 1 of 1",
    "\x1a",
    "END",
]
UNRELATED = ["Site", "Room", "Notes", "Ticket", "Year", "Salle", "备注"]


def with_names(exam):
    (table,) = systems.wide(exam)
    return [[["Name", "Roll No", *table[0][1:]], *(["Jo Lee", *row] for row in table[1:])]]


def who_wrote_what(reading):
    return sorted(rows(reading, "examinee_id response"))


@pytest.mark.parametrize("write", [*systems.WRITERS, with_names])
@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_shuffled_rows_an_unrelated_column_and_a_junk_last_row_change_nobody(write, data):
    table = write(EXAM)[-1]
    top = 3 if write is systems.qualtrics else 1
    heading, body = table[:top], data.draw(st.permutations(table[top:]))
    cells = data.draw(
        st.sampled_from([["York"] * len(body), [f"X{n}" for n in range(len(body))], range(len(body))])
    )
    name, at = data.draw(st.sampled_from(UNRELATED)), data.draw(st.sampled_from([0, len(table[0])]))
    changed = [
        [*row[:at], cell, *row[at:]]
        for row, cell in zip(heading + body, [*[name] * top, *cells], strict=True)
    ]
    junk = data.draw(st.sampled_from(JUNK)).split(",")
    padding = [""] * (len(changed[0]) - len(junk)) * data.draw(st.booleans())
    reading = read([*changed, junk + padding])
    asked = reading.responses["item_id"] != name  # In a form, any column may be a question.
    assert sorted(rows(reading, "examinee_id response")[at] for at in asked.index[asked]) == who_wrote_what(
        read(table)
    )
    assert any("below the table" in warning for warning in reading.warnings) or write is systems.moodle


@pytest.mark.parametrize(
    ("others", "last"),
    [
        (["Ann", "Bo", "Cy"], ["Mary Jo", "insulin", "", ""]),
        (["S001", "S002", "S003"], ["S 004", "insulin", "", ""]),
        (["Ann Lee", "Bo Chan", "Cy Day"], ["Di Fox", "beta cells"]),
    ],
)
def test_a_space_does_not_make_a_note_of_a_last_row_with_a_response(others, last):
    table = [["Student", "Q1", "Q2", "Q3"], *([who, "insulin", "aorta", "gout"] for who in others), last]
    assert last[:2] in rows(read(table), "examinee_id response")


@pytest.mark.parametrize(
    ("others", "last", "is_examinee"),
    [
        (["Ann Lee", "Bo Chan"], "Sukarno", True),
        (["ANN LEE", "BO CHAN"], "SUKARNO", True),
        (["Ann", "Bo"], "Di van Berg", True),
        (["S001", "S002"], "guest", True),
        (["Ann Lee", "Bo Chan"], "END", False),
        (["Ann Lee", "Bo Chan"], "Total", False),
        (["S001", "S002"], "Strictly Confidential", False),
    ],
)
def test_a_last_row_with_only_an_unusual_name_is_an_examinee(others, last, is_examinee):
    table = [["Student", "Q1", "Q2", "Q3"], *([who, "insulin", "aorta", "gout"] for who in others)]
    assert ([last, ""] in rows(read([*table, [last, "", "", ""]]), "examinee_id response")) == is_examinee


@pytest.mark.parametrize("header", ["examinee_id", "Name"])
def test_one_word_below_a_row_for_each_response_is_a_note(header):
    table = [[header, "item_id", "response"], ["Ann Lee", "Q1", "gout"], ["Bo Chan", "Q1", "aorta"]]
    reading = read([*table, ["Confidential", "", ""]])
    assert len(reading.responses) == 2 and "below the table" in reading.warnings[0]
