import codecs
import io
import math
import zipfile
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy
from python_calamine import CalamineWorkbook

from grading.common.errors import UserError
from grading.files import guess_columns, read_table, template, to_csv, to_excel, understand
from grading.files.writing import filled_cells

WRITERS = [to_csv, lambda frame: to_excel({"Scores": frame})]


def read(data):
    table = read_table("export", data)
    return understand(table, guess_columns(table))


def test_numbers_are_short_exact_and_unescaped():
    frame = pd.DataFrame({"score": [1.0, 1 / 3, math.nan], "cosine": pd.array([0.95, -0.5, 1], "float32")})
    assert to_csv(frame) == b"score,cosine\r\n1,0.95\r\n0.3333333333333333,-0.5\r\n,1\r\n"


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_csv_for_a_spreadsheet_starts_no_cell_with_a_formula(dtype):
    frame = pd.DataFrame({"=h": ["=1", "+1", "-1", "@a", " =1", "\t1", "'=1", "'tis", "a-b"]}, dtype=dtype)
    escaped = ["'=h", "'=1", "'+1", "'-1", "'@a", "' =1", "'\t1", "''=1", "'tis", "a-b"]
    assert to_csv(frame).decode().splitlines() == escaped


def test_only_a_spreadsheet_with_accents_gets_a_byte_order_mark():
    frame = pd.DataFrame({"response": ["=é"]})
    assert to_csv(frame) == codecs.BOM_UTF8 + "response\r\n'=é\r\n".encode()
    assert to_csv(frame, for_spreadsheet=False) == "response\n=é\n".encode()


def test_excel_holds_text_as_text():
    texts = ["=1+1", "{=1+1}", "https://example.org", "007", "é", "<r>a & b</r>"]
    frame = pd.DataFrame({"=h": texts, "score": [1.0, 0.125, math.nan, 0, 0, 0]})
    sheet = openpyxl.load_workbook(io.BytesIO(to_excel({"Scores": frame})))["Scores"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]] == [
        (text, "s", None) for text in ["=h", *texts]
    ]
    assert [cell.value for cell in sheet["B"][1:4]] == [1, 0.125, None]


@pytest.mark.parametrize(
    ("values", "message"), [(range(1_048_576), "1,048,576 rows"), (["", "x" * 32_768], 'row 3, column "a"')]
)
def test_excel_limits_are_refused_rather_than_truncated(values, message):
    with pytest.raises(UserError, match=message):
        to_excel({"Scores": pd.DataFrame({"a": values})})


@pytest.mark.parametrize("write", WRITERS)
def test_machine_scores_do_not_come_back_as_marks(write):
    frame = template().assign(status=["matched", "marked", "marked", "unmatched"], reason="")
    reading = read(write(frame))
    assert reading.responses["score"].tolist() == pytest.approx([math.nan, 1, 0, math.nan], nan_ok=True)
    assert "(2 of 4)" in reading.warnings[0]


@pytest.mark.parametrize("write", WRITERS)
def test_the_template_reads_back(write):
    frame = template().assign(submitted_at=pd.Timestamp("2026-03-04 09:20"))
    reading = read(write(frame))
    pd.testing.assert_frame_equal(reading.responses[frame.columns], frame)
    assert reading.warnings == ()


AWKWARD = pd.DataFrame(
    {
        "=text": ["=1+1", " a & b ", "<r>é</r>", "a\r\nb", "_x000D_", None, "=1+1"],
        "number": [1.5, math.nan, 0, math.inf, 1.5, 2, 3],
        "mixed": [True, 1, 1.0, "1", None, pd.Timestamp("2026-03-04 09:20"), False],
    }
)


def as_if_large(monkeypatch):
    monkeypatch.setattr(filled_cells, "_CELLS_AT_ONCE", 6)


@pytest.mark.parametrize("for_spreadsheet", [True, False])
def test_a_csv_file_written_in_parts_is_the_same(monkeypatch, for_spreadsheet):
    whole = to_csv(AWKWARD, for_spreadsheet=for_spreadsheet)
    as_if_large(monkeypatch)
    assert to_csv(AWKWARD, for_spreadsheet=for_spreadsheet) == whole
    assert to_csv(AWKWARD[["mixed"]].head(3)) == b"mixed\r\nTrue\r\n1\r\n1\r\n"


def test_a_large_workbook_has_the_same_cells(monkeypatch):
    def cells():
        book = CalamineWorkbook.from_filelike(io.BytesIO(to_excel({"A": AWKWARD, "B": AWKWARD[::-1]})))
        return [book.get_sheet_by_name(name).to_python() for name in "AB"]

    small = cells()
    as_if_large(monkeypatch)
    assert cells() == small
    assert [row[0] for row in small[0]] == ["=text", *AWKWARD["=text"].fillna("")]


def test_a_workbook_has_its_formats_widths_and_frozen_header():
    frame = AWKWARD.assign(wide="w" * 99, when=pd.Timestamp("2026-03-04 09:20", tz="Europe/Oslo"))
    book = openpyxl.load_workbook(io.BytesIO(to_excel({"A & B": frame, "Empty": frame.head(0)})))
    sheet = book["A & B"]
    assert (book.sheetnames, sheet.freeze_panes, book["Empty"].max_row) == (["A & B", "Empty"], "A2", 1)
    assert [int(sheet.column_dimensions[letter].width) for letter in "ABCD"] == [10, 10, 21, 60]
    assert [(cell.font.b, cell.quotePrefix) for cell in sheet["A"][:2]] == [(True, True), (False, True)]
    assert [cell.value for cell in sheet["B"][1:5]] == [1.5, None, 0, "inf"]
    assert [cell.data_type for cell in sheet["C"][1:]] == list("bnnsndb")
    assert (str(sheet["E2"].value), sheet["E2"].number_format) == (
        "2026-03-04 09:20:00",
        "yyyy-mm-dd hh:mm:ss",
    )


def test_characters_that_xml_cannot_hold_are_spelt_as_excel_spells_them():
    texts = ["a\x01\x1f", "\uffff", "_x0041_x0042_", "_x0041\r"]
    with zipfile.ZipFile(io.BytesIO(to_excel({"A": pd.DataFrame({"h": texts})}))) as archive:
        spelt = list(ElementTree.fromstring(archive.read("xl/sharedStrings.xml")).itertext())
    assert spelt[1:] == ["a_x0001__x001F_", "_xFFFF_", "_x005F_x0041_x005F_x0042_", "_x005F_x0041_x000D_"]


@pytest.mark.parametrize("width", [1, 2, 9])
def test_empty_cells_of_dense_and_sparse_columns_stay_empty(monkeypatch, width):
    values = np.random.default_rng(0).choice([0.5, 0, math.nan], (30, width), p=[0.1, 0.1, 0.8])
    dense = pd.DataFrame(values).add_prefix("Q")
    sparse = dense.astype(dict.fromkeys(dense.columns[::2], "Sparse[float]"))
    as_if_large(monkeypatch)
    expected = dense.to_csv(index=False, float_format="%g", lineterminator="\r\n").encode()
    assert to_csv(sparse) == to_csv(dense) == expected
    sheet = openpyxl.load_workbook(io.BytesIO(to_excel({"A": sparse})))["A"]
    back = list(sheet.iter_rows(2, 31, 1, width, values_only=True))
    np.testing.assert_array_equal(np.array(back, float), values)


def test_a_sparse_matrix_keeps_its_stored_zeros_and_gains_none():
    cells = scipy.sparse.csc_array(([0.0, math.nan, 1.0], ([0, 1, 1], [0, 0, 1])), (2, 2))
    frame = pd.DataFrame.sparse.from_spmatrix(cells, columns=["Q1", "Q2"])
    assert to_csv(frame) == b"Q1,Q2\r\n0,\r\n,1\r\n"
    sheet = openpyxl.load_workbook(io.BytesIO(to_excel({"A": frame})))["A"]
    assert list(sheet.values)[1:] == [(0, None), (None, 1)]
