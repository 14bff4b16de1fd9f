"""Types into a workbook in LibreOffice Calc, sorts its answers and saves it. It runs in LibreOffice's Python.

Arguments: the pipe that LibreOffice listens on, the workbook's URL, and JSON with the marker's name and, by
answer, the score and comment to type.
"""

import json
import sys
import time

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.table import TableSortField


def options(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def connect(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    while True:
        try:
            office = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ServiceManager")
            return office.createInstance("com.sun.star.frame.Desktop")
        except NoConnectException:
            time.sleep(0.2)


def used_range(sheet):
    cursor = sheet.createCursor()
    cursor.gotoStartOfUsedArea(False)
    cursor.gotoEndOfUsedArea(True)
    return cursor


def fill_in(book, name, typed):
    """`FormulaLocal` takes text as the keyboard does, so Calc decides what is a number, a date or a formula."""
    instructions, answers = book.Sheets["Instructions"], book.Sheets["Answers"]
    labels = [row[0] for row in used_range(instructions).DataArray]
    instructions.getCellByPosition(1, labels.index("Your name")).FormulaLocal = name
    header, *rows = used_range(answers).DataArray
    for number, row in enumerate(rows, start=1):
        for column, keys in zip(
            ("Score", "Comment"), typed.get(row[header.index("Answer")], ()), strict=False
        ):
            answers.getCellByPosition(header.index(column), number).FormulaLocal = keys
    by_answer = TableSortField(Field=header.index("Answer"), IsAscending=False)
    fields = uno.Any("[]com.sun.star.table.TableSortField", (by_answer,))
    used_range(answers).sort(options(SortFields=fields, ContainsHeader=True))


if __name__ == "__main__":
    pipe, url, work = sys.argv[1:]
    desktop = connect(pipe)
    book = desktop.loadComponentFromURL(url, "_blank", 0, options(Hidden=True))
    fill_in(book, **json.loads(work))
    book.storeAsURL(url, options(FilterName="Calc MS Excel 2007 XML"))
    book.close(True)
    desktop.terminate()
