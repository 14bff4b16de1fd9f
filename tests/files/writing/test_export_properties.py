"""Whatever the text, no export runs it and each gives it back."""

import csv
import io
import zipfile

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from grading.files import to_csv, to_excel
from grading.files.escaping import escape, unescape
from grading.files.reading import marked_workbook
from grading.files.writing import marking_workbook
from grading.files.writing.gradebooks import System, gradebook

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=50)
SIGNS = tuple("=+-@＝＋－＠")

pieces = st.sampled_from([*"=+-@＝'\" \u00a0\t\r\n,;", "1+1", "007", "é", "10⁹/L", "_x000D_", "<r>", "</r>"])
texts = st.lists(pieces | st.characters(codec="utf-8", exclude_characters="\0"), max_size=6).map("".join)
grids = st.lists(st.tuples(texts, texts), min_size=2, max_size=5).map(lambda rows: list(map(list, rows)))


def frame_of(grid):
    return pd.DataFrame(grid[1:], columns=grid[0], dtype="str")


def cells(data, separator=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator))


def runs_as_csv(data):
    """As a spreadsheet would split it in any country."""
    rows = (row for separator in ",;\t" for row in cells(data, separator))
    return any(cell.lstrip(" \u00a0").startswith(SIGNS) for row in rows for cell in row)


def runs_as_excel(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    sheets = [archive.read(name) for name in archive.namelist() if "worksheets" in name]
    return any(tag in sheet for sheet in sheets for tag in (b"<f>", b"<f ", b"<hyperlink"))


@settings(SEEDED, max_examples=200)
@given(st.lists(st.text("=-a'\" ;\n\t", max_size=8), max_size=20))
def test_taking_the_apostrophes_off_is_exact(written):
    assert unescape(escape(pd.Series(written, dtype="str"))).tolist() == written


@settings(SEEDED, max_examples=150)
@given(grids)
def test_csv_cells_and_headers(grid):
    data = to_csv(frame_of(grid))
    assert not runs_as_csv(data)
    assert [unescape(pd.Series(row, dtype="str")).tolist() for row in cells(data)] == grid
    assert data.isascii() or data.startswith(b"\xef\xbb\xbf")


@SEEDED
@given(grids)
def test_excel_cells_and_headers(grid):
    data = to_excel({"Scores": frame_of(grid).assign(last="x")})
    assert not runs_as_excel(data)
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0)
    assert [row[:2] for row in sheet.to_python(skip_empty_area=False)] == grid


@SEEDED
@given(grids)
def test_the_marking_workbook(grid):
    answers = pd.DataFrame(grid, columns=["item_id", "response"], dtype="str")
    answers = answers.assign(question=answers["response"], key=answers["item_id"], full_marks=1, examinees=1)
    data = marking_workbook.write(answers.assign(code="c"), exam=grid[0][0], sitting=grid[0][1])
    assert not runs_as_excel(data)
    back = marked_workbook.read("a.xlsx", data).rows[["item_id", "response"]].values.tolist()
    assert back == [[item, text if text.strip() else "(blank)"] for item, text in grid]


@SEEDED
@given(st.lists(st.tuples(texts, texts, st.none() | st.floats(0, 1000)), min_size=1, max_size=5))
def test_a_gradebook_has_each_examinee_exactly_or_accounts_for_them(rows):
    people = pd.DataFrame(rows, columns=["identifier", "name", "total"]).astype({"total": float})
    people = people.assign(examinee_id=people.index, section=people["name"])
    made = gradebook(people, System.CANVAS, "SIS User ID", "Épreuve")
    data = to_csv(made.table)
    assert not runs_as_csv(data)
    expected = [row for at, row in enumerate(rows) if at not in set(made.left_out["examinee_id"])]
    back = [(row[2], unescape(pd.Series(row, dtype="str"))[0], float(row[5])) for row in cells(data)[1:]]
    assert back == expected
