"""CSV files in the plain layout, as people save them."""

import math
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.files import (
    AccountLine,
    Columns,
    guess_columns,
    read_key,
    read_responses,
    read_table,
    understand,
    understand_key,
)

FIXTURES = Path(__file__).parent / "fixtures"
HEADER = "examinee_id,item_id,response,score\n"
EXPECTED = [
    ["007", "Q1", "Guillain-Barré syndrome", 1],
    ["007", "Q2", "Na <135", 1],
    ["012", "Q1", "GBS; acute, ascending", 1],
    ["012", "Q2", "None", 0],
    ["103", "Q1", "", 0],
    ["103", "Q2", "NA", 1],
    ["104", "Q1", 'Bell’s "palsy"', 0],
    ["104", "Q2", "=low sodium", 1],
]
PLAIN = ["expected.csv", "excel-europe.csv", "title-rows.xlsx"]


def read(content):
    table = read_table("exam.csv", content.encode() if isinstance(content, str) else content)
    return understand(table, guess_columns(table))


def rows(reading):
    return reading.responses[["examinee_id", "item_id", "response", "score"]].to_numpy().tolist()


def read_times(*times):
    lines = [f'{number},Q1,a,"{time}"\n' for number, time in enumerate(times)]
    return read("student,item,answer,Timestamp\n" + "".join(lines))


@pytest.mark.parametrize("name", PLAIN)
def test_plain_layouts_give_the_expected_responses(name):
    assert rows(read_responses(FIXTURES / name)) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [(unicode, end) for unicode in ("utf-8", "utf-8-sig", "utf-16") for end in ("\n", "\r\n", "\r")]
    + [("cp1252", "\n"), ("cp1252", "\r\n"), ("mac_roman", "\r")],
)
@pytest.mark.parametrize("separator", ",;\t|")
def test_encoding_and_dialect_make_no_difference(encoding, line_end, separator):
    frame = pd.DataFrame(EXPECTED, columns=HEADER.strip().split(","))
    text = f"sep={separator}\nYear 3, short answers\n\n" + frame.to_csv(
        index=False, sep=separator, lineterminator="\n"
    )
    assert rows(read(text.replace("\n", line_end).encode(encoding))) == EXPECTED


@pytest.mark.parametrize(
    "typed", ["NA", "null", "007", "1/2", "10⁹/L", "Rh-", " a  b ", "a\nb", "a\r\nb", "'=x", "[masked]", ""]
)
def test_responses_stay_as_typed(typed):
    assert read(f'{HEADER}1,Q1,"{typed}",1\n').responses["response"].tolist() == [typed]


@pytest.mark.parametrize("typed", ["→←↑↓≥≤±×÷", "✓✓✓", "↓Na⁺ ↑K⁺"])
def test_utf8_full_of_symbols_is_still_utf8(typed):
    assert read(HEADER + f"1,Q1,{typed},1\n" * 20).responses["response"].tolist() == [typed] * 20


@pytest.mark.parametrize("typed", ["it’s", "don’t know", "Sjögren", "“no”"])
def test_windows_text_is_not_taken_for_mac_text(typed):
    assert read(f"{HEADER}1,Q1,{typed},1\n".encode("cp1252")).responses["response"].tolist() == [typed]


def test_an_older_encoding_is_never_read_without_a_warning():
    reading = read(f"{HEADER}1,Q1,Barré,1\n".encode("mac_roman"))
    assert reading.responses["response"][0] in reading.warnings[0]


def test_the_frame_has_the_documented_shape():
    responses = read("Site,Student ID,Item,Answer,Mark,Question text,question\n01, 7 ,Q1,a,,Why?,x").responses
    assert responses.dtypes.astype(str).to_dict() == {
        **dict.fromkeys(["examinee_id", "item_id", "response", "question"], "str"),
        "score": "float64",
        "submitted_at": "datetime64[us]",
        "Site": "str",
        "question (in file)": "str",
    }
    assert isinstance(responses.index, pd.RangeIndex)
    assert responses.loc[0, ["examinee_id", "question", "Site"]].tolist() == ["7", "Why?", "01"]


def test_every_row_is_accounted_for():
    reading = read(f'Year 3\n\n{HEADER}1,Q1,"a\nb",1\n,,,\n{HEADER}2,Q1,c,\n3,Q1,d,0\n')
    assert reading.account == (
        AccountLine("Title rows", 1, (1,)),
        AccountLine("Header", 2, (3, 6)),
        AccountLine("Empty rows", 2, (2, 5)),
        AccountLine("Marked responses", 2, (4, 8)),
        AccountLine("Unmarked responses", 1, (7,)),
    )


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("STUDENT ID,Question,Answer,Mark (0-1)", Columns("STUDENT ID", "Question", "Answer", "Mark (0-1)")),
        ("ID,Candidate,Question,Q#,Response", Columns("Candidate", "Q#", "Response", question="Question")),
        ("Student,Item,Answer,Answer", Columns("Student", "Item")),
        ("Student,Item,Correct answer,Total score", Columns("Student", "Item")),
        ("a,b,c,d", Columns()),
    ],
)
def test_columns_are_guessed_only_where_clear(header, expected):
    assert guess_columns(read_table("exam.csv", header.encode())) == expected


def test_the_user_can_choose_columns():
    table = read_table("exam.csv", b"Mock exam\nwho,which,wrote,G1\n007,Q1,a,1\n")
    columns = Columns("who", "which", "wrote", "G1")
    assert table.head(1).index.tolist() == [3]
    assert rows(understand(table, columns)) == [["007", "Q1", "a", 1]]
    for wrong, message in [("who", "chosen twice"), (None, "for the response"), ("gone", "no column")]:
        with pytest.raises(UserError, match=message):
            understand(table, replace(columns, response=wrong))


def test_scores_as_people_write_them():
    written = {"1": 1, ".5": 0.5, "0,5": 0.5, "1.00 / 1": 1, "1/2": 1, "2\u3000": 2, "0.125": 0.125}
    written |= {"Correct": 1, "incorrect.": 0, "yes": 1, "No": 0, "TRUE": 1, "false": 0}
    written |= {"": math.nan, "NA": math.nan}
    reading = read(HEADER + "".join(f'{n},Q1,a,"{text}"\n' for n, text in enumerate(written)))
    assert reading.responses["score"].tolist() == pytest.approx(list(written.values()), nan_ok=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "1,Q1,a,1\n\n2,Q1,a,good\n", 'row 4, column "score": the score "good" is not a number'),
        (HEADER + "1,Q1,a,-1\n", "row 2.*negative"),
        (HEADER + "1,Q1,a,inf\n", "row 2.*not a number"),
        (HEADER + "1,Q1,a,1e999\n", "row 2.*not a number"),
        (HEADER + "1,Q1,a,1\n2,Q1,a,1/2\n", "row 3.*a half, or one out of two"),
        (HEADER + " ,Q1,a,1\n", 'row 2, column "examinee_id": the examinee is missing'),
        (HEADER + "1,,a,1\n", 'row 2, column "item_id": the item is missing'),
        (HEADER + "1,Q1,a, b,1\n2,Q1,c,1\n", "row 2: it has 5 cells but the header has 4"),
        (HEADER + "1,Q1,a,\n2,Q1,1,5,\n", "row 3: it has 5 cells"),
        (HEADER + '1,Q1,"a,1\n2,Q1,b,1\n', "row 2: .*quotation mark"),
        (HEADER + '1,Q1,"a,1\n2,Q1,"b",1\n', "row 2: .*quotation mark"),
        (HEADER, "nothing below the header"),
        ("", "empty"),
        ("\ufeff\n \n", "empty"),
        ("response\na\n", "only one column"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a CSV or Excel file"),
        ((FIXTURES / "title-rows.xlsx").read_bytes()[:3000], "damaged"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "bytes",
)
def test_bad_input_says_where_and_what(content, message):
    with pytest.raises(UserError, match=f"^exam.csv.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (HEADER + "1,Q1,a,1\n1,Q1,b,0\n", "same item again in row 3"),
        (HEADER + "1,Q1,a,1\n2,q1,b,0\n", "items differ only in letter case"),
        (HEADER + "1,Q1,a,1\n2,Q1,01-Feb,0\n", "into a date or time in row 3"),
        (HEADER + "1,Q1,a,1\n2,Q1,#NAME?,0\n", "for a formula in row 3"),
        (HEADER + "1,Q1,a,1\n2,Q1,b\n", "fewer cells than headers in row 3"),
        (HEADER + "1,Q1,a,1\n2,Q1,b,-\n", "not marked, in row 3"),
        ("student,item,answer,\n1,Q1,a,\n2,Q1,b,c\n", 'no header, in "Column D"'),
        ("student,item,answer,mark,mark\n1,Q1,a,1,0\n2,Q1,b,1,1\n", "No column was read as scores"),
    ],
)
def test_doubtful_rows_are_kept_with_a_warning(content, warning):
    reading = read(content)
    assert len(reading.responses) == 2
    assert [warning in each for each in reading.warnings] == [True]


def test_an_item_has_one_question_on_all_its_rows():
    reading = read("student,item,question,answer\n1,A,,a\n2,A,Why?,a\n3,A,How?,a\n1,B,,a\n")
    assert reading.responses["question"].tolist() == ["Why?", "Why?", "Why?", ""]
    assert 'item "A" (row 4)' in reading.warnings[0]


@pytest.mark.parametrize(
    "times",
    [
        ("2026-03-04 09:20", "2026-03-24T14:00:00"),
        ("2026-03-04T10:20:00+01:00", "2026-03-24T14:00:00Z"),
        ("04/03/2026 09:20", "24/03/2026 14:00"),
        ("04.03.26 09:20", "24.03.26 14:00"),
        ("3/4/2026 9:20 AM", "3/24/2026 2:00 PM"),
        ("4 March 2026  9:20 AM", "2026/03/24 2:00:00 PM GMT"),
        ("2026/03/04 9:20 AM", "24/03/2026 14:00"),
    ],
)
def test_times_in_the_usual_forms(times):
    found = read_times(*times, "").responses["submitted_at"].tolist()
    assert found == [pd.Timestamp(2026, 3, 4, 9, 20), pd.Timestamp(2026, 3, 24, 14), pd.NaT]


@pytest.mark.parametrize(
    "times",
    [("01/02/2026", "02/01/2026"), ("13/02/2026", "02/13/2026"), ("2026-03-04", "soon"), ("09:20", "09:21")],
)
def test_doubtful_times_give_way_to_file_order(times):
    reading = read_times(*times)
    assert reading.responses["submitted_at"].isna().all()
    assert "file's order is used" in reading.warnings[0]


def test_scores_can_be_left_unread(tmp_path):
    path = tmp_path / "new.csv"
    path.write_text(HEADER + "1,Q1,a,rubbish\n")
    reading = read_responses(path, scores=False)
    assert reading.responses["score"].isna().all()
    assert "rubbish" not in reading.responses.iloc[0].tolist()
    assert reading.warnings == ()


@pytest.mark.parametrize("reader", [read_responses, read_key])
def test_a_missing_file_is_a_user_error(reader, tmp_path):
    with pytest.raises(UserError, match=r"absent\.csv: cannot be opened"):
        reader(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"Question ID,Correct answer\n01,NA\n", ["01", "", "NA", 1]),
        (b"item_id,question,response,score\n1,Why?,a,0.5\n", ["1", "Why?", "a", 0.5]),
    ],
)
def test_answer_keys(content, expected):
    key = understand_key(read_table("key.csv", content))
    assert key.to_dict("records") == [
        dict(zip(["item_id", "question", "response", "score"], expected, strict=True))
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"item,answer\n1,\n", "row 2.*answer is missing"),
        (b"item,answer,score\n1,a,\n", "row 2.*score is missing"),
        (b"student,item,answer\n7,1,a\n", "looks like examinees' responses"),
    ],
)
def test_bad_answer_keys(content, message):
    with pytest.raises(UserError, match=message):
        understand_key(read_table("key.csv", content))
