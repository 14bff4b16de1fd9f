"""What holds for any text and any bytes."""

from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grading.errors import UserError
from grading.files import guess_columns, read_table, to_csv, to_excel, understand, understand_key

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=50)
FIXTURES = Path(__file__).parent / "fixtures"
HEADER = b"examinee_id,item_id,response,score,question,submitted_at\n"

pieces = st.sampled_from([*"=+-@'\" \t\r\n,;", "NA", "007", "é", "10⁹/L", "_x000D_", "<r>", "</r>"])
texts = st.lists(pieces | st.characters(codec="utf-8", exclude_characters="\0"), max_size=6).map("".join)
scores = st.none() | st.integers(0, 800).map(lambda eighths: eighths / 8)
cells = st.sampled_from([b"", b"1", b"Q1", b"1/2", b"13/13/2026", b"0001-01-01", b'"']) | st.binary(
    max_size=4
)
tables = st.lists(st.lists(cells, min_size=3, max_size=6).map(b",".join), max_size=4).map(b"\n".join)


def read(data):
    table = read_table("exam", data)
    return understand(table, guess_columns(table))


@st.composite
def damaged_files(draw):
    data = (FIXTURES / draw(st.sampled_from(["excel-europe.csv", "title-rows.xlsx"]))).read_bytes()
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


@settings(SEEDED, max_examples=200)
@given(st.binary() | tables | tables.map(HEADER.__add__) | damaged_files())
def test_any_bytes_give_responses_or_a_user_error(data):
    with suppress(UserError):
        reading = read(data)
        counted = sum(line.count for line in reading.account if line.what.endswith("responses"))
        assert counted == len(reading.responses) > 0
    with suppress(UserError):
        assert understand_key(read_table("key", data))["score"].notna().all()
