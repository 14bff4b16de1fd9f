"""Workbooks, written here by other libraries than the one that reads them."""

import datetime
import io

import openpyxl
import pytest
import xlsxwriter

from grading.common.errors import UserError
from grading.files import guess_columns, read_table, understand

HEADER = ["Student", "Item", "Answer", "Mark"]


def workbook(*, merge=None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def read(data):
    table = read_table("exam.xlsx", data)
    return understand(table, guess_columns(table))


def test_typed_cells_become_the_text_that_excel_shows():
    rows = [HEADER, [7, 1, 135, 1], [7, 2, 0.5, 0.5], [7, 3, True, False], [7, 4, "#N/A", 0]]
    responses = read(workbook(Exam=rows)).responses
    assert responses["item_id"].tolist() == ["1", "2", "3", "4"]
    assert responses["response"].tolist() == ["135", "0.5", "TRUE", "#N/A"]
    assert responses["score"].tolist() == [1, 0.5, 0, 0]


def test_an_answer_turned_into_a_date_is_reported_with_its_row():
    reading = read(workbook(Exam=[[], [None, *HEADER], [None, 7, 1, datetime.date(2026, 2, 1), 1]]))
    assert ["into a date or time in row 3" in warning for warning in reading.warnings] == [True]


def test_answers_taken_for_formulas_are_restored_and_real_formulas_keep_their_result():
    output = io.BytesIO()
    with xlsxwriter.Workbook(output) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([HEADER, [7, 1], [7, 2], [7, 3]]):
            sheet.write_row(number, 0, row)
        sheet.write_formula("C2", "=B12 deficiency", None, "#NAME?")
        sheet.write_formula("C3", "=1+1", None, 2)
        sheet.write_formula("C4", "=TRIM(F4)", None, "asthma")
        sheet.write_formula("D4", "=MAX(G4:H4)", None, 1)
    responses = read(output.getvalue()).responses
    assert responses["response"].tolist() == ["=B12 deficiency", "=1+1", "asthma"]
    assert responses["score"][2] == 1


def test_a_cell_merged_down_belongs_to_each_row():
    data = workbook(Exam=[HEADER, [7, 1, "a", 1], [None, 2, "b", 0]], merge="A2:A3")
    assert read(data).responses["examinee_id"].tolist() == ["7", "7"]


def test_the_first_sheet_of_responses_is_read_and_others_can_be_chosen():
    data = workbook(Notes=[["Read me"]] * 5, May=[HEADER, [7, 1, "a", 1]], June=[HEADER, [8, 1, "b", "?"]])
    table = read_table("exam.xlsx", data)
    assert (table.sheets, table.sheet) == (("Notes", "May", "June"), "May")
    assert read(data).warnings == ('Only the sheet "May" was read. There may be more in "June".',)
    june = read_table("exam.xlsx", data, sheet="June")
    with pytest.raises(UserError, match='sheet "June", row 2, column "Mark"'):
        understand(june, guess_columns(june))
    with pytest.raises(UserError, match='no sheet "July"'):
        read_table("exam.xlsx", data, sheet="July")


def test_an_empty_workbook_is_refused():
    with pytest.raises(UserError, match="empty"):
        read(workbook())
