"""What holds for any text and any bytes."""

from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grading.common.errors import UserError
from grading.files import read_table, to_csv, to_excel, understand, understand_key
from tests.files import systems

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=50)
FIXTURES = Path(__file__).parent / "fixtures"
HEADER = b"examinee_id,item_id,response,score,question,submitted_at\n"

pieces = st.sampled_from([*"=+-@'\" \t\r\n,;", "NA", "007", "é", "10⁹/L", "_x000D_", "<r>", "</r>"])
texts = st.lists(pieces | st.characters(codec="utf-8", exclude_characters="\0"), max_size=6).map("".join)
scores = st.none() | st.integers(0, 800).map(lambda eighths: eighths / 8)
attempts = st.lists(st.tuples(texts, st.sampled_from([0, 0.5, 1, 2])), min_size=2, max_size=2)
cells = st.sampled_from([b"", b"1", b"Q1", b"1/2", b"13/13/2026", b"0001-01-01", b'"']) | st.binary(
    max_size=4
)
tables = st.lists(st.lists(cells, min_size=3, max_size=6).map(b",".join), max_size=4).map(b"\n".join)


def read(data):
    return understand(read_table("exam", data))


@st.composite
def damaged_files(draw):
    data = (
        FIXTURES / draw(st.sampled_from(sorted(path.name for path in FIXTURES.glob("[a-z]*"))))
    ).read_bytes()
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.binary(max_size=4)) + data[at + draw(st.integers(0, 4)) :]


@pytest.mark.parametrize("write", [to_csv, lambda frame: to_excel({"Scores": frame})], ids=["csv", "excel"])
@SEEDED
@given(rows=st.lists(st.tuples(texts, scores), min_size=1, max_size=6))
def test_an_export_reads_back_the_same(write, rows):
    frame = pd.DataFrame(rows, columns=["response", "score"]).astype({"score": float})
    frame = frame.assign(examinee_id="-7", item_id="@1", **{"=note": frame["response"]})
    reading = read(write(frame.assign(status="marked", reason="")))
    pd.testing.assert_frame_equal(reading.responses[frame.columns], frame, check_exact=True)


@SEEDED
@given(st.lists(texts, min_size=1, max_size=6))
def test_plain_output_reads_back_the_same(responses):
    frame = pd.DataFrame({"examinee_id": "007", "item_id": "1", "response": responses})
    assert read(to_csv(frame, for_spreadsheet=False)).responses["response"].tolist() == responses


@pytest.mark.parametrize("write", systems.WRITERS)
@settings(SEEDED, max_examples=25)
@given(
    exam=st.dictionaries(
        st.from_regex(r"0?[1-9]\d", fullmatch=True).map("s{}".format), attempts, min_size=1, max_size=3
    ),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_each_layout_reads_back_what_was_written(write, exam, separator, encoding):
    def understood(text, score):
        """Some systems cannot write some things."""
        if write is systems.moodle and text.strip() in ("-", "'-"):
            text = ""
        return [
            text.strip() if write is systems.blackboard else text,
            None if write is systems.qualtrics else score,
        ]

    reading = systems.read(
        *(systems.as_csv(table, delimiter=separator).encode(encoding) for table in write(exam))
    )
    expected = [[who, *understood(*answer)] for who in exam for answer in exam[who]]
    assert systems.rows(reading, "examinee_id response score") == expected
    assert reading.responses["item_id"].tolist() == reading.responses["item_id"].unique().tolist() * len(exam)


@pytest.mark.parametrize("write", systems.WRITERS)
@settings(SEEDED, max_examples=25)
@given(st.data())
def test_a_layout_with_cells_or_columns_spoilt_gives_responses_or_a_user_error(write, data):
    tables = write({"7": [("a", 1), ("b", 0)], "8": [("c", 1), ("", 0)]})
    for _ in range(3):
        table = data.draw(st.sampled_from(tables))
        row, column = (data.draw(st.integers(0, len(each) - 1)) for each in (table, table[0]))
        if data.draw(st.booleans()):
            table[row][column] = data.draw(texts | st.sampled_from(["Total", "-", *map(str, table[0])]))
        else:
            table[:] = [cells[:column] + cells[column + 1 :] for cells in table]
    with suppress(UserError):
        assert len(systems.read(*tables).responses)


@settings(SEEDED, max_examples=200)
@given(st.binary() | tables | tables.map(HEADER.__add__) | damaged_files())
def test_any_bytes_give_responses_or_a_user_error(data):
    with suppress(UserError):
        reading = read(data)
        counted = sum(line.count for line in reading.account if line.what.endswith(("responses", "marks")))
        assert 0 < counted <= len(reading.responses)
        assert reading.layout != "long" or counted == len(reading.responses)
    with suppress(UserError):
        assert understand_key(read_table("key", data))["score"].notna().all()
