"""Users' tables in, exports out.

Reading has two steps, so that a page can show the first and let the user steer the second:
`read_table` turns bytes into text cells, and `understand` turns cells in any layout into responses.
"""

from grading.files.reading.account import AccountLine, Reading
from grading.files.reading.choices import Choices
from grading.files.reading.columns import Columns
from grading.files.reading.key import read_key, understand_key
from grading.files.reading.long_columns import guess_columns
from grading.files.reading.responses import read_files, read_responses, template, understand
from grading.files.tables.cells import Table
from grading.files.tables.table import read_table
from grading.files.writing.csv_file import to_csv
from grading.files.writing.excel_file import to_excel

__all__ = [
    "AccountLine",
    "Choices",
    "Columns",
    "Reading",
    "Table",
    "guess_columns",
    "read_files",
    "read_key",
    "read_responses",
    "read_table",
    "template",
    "to_csv",
    "to_excel",
    "understand",
    "understand_key",
]
