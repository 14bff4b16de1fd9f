"""Users' tables in, exports out.

Reading has two steps, so that a page can show the first and let the user steer the second:
`read_table` turns bytes into text cells, and a layout's `understand` turns cells into responses.
"""

from grading.files.columns import Columns, guess_columns
from grading.files.export import to_csv, to_excel
from grading.files.key import read_key, understand_key
from grading.files.plain import read_responses, template, understand
from grading.files.reading import AccountLine, Reading
from grading.files.table import Table, read_table

__all__ = [
    "AccountLine",
    "Columns",
    "Reading",
    "Table",
    "guess_columns",
    "read_key",
    "read_responses",
    "read_table",
    "template",
    "to_csv",
    "to_excel",
    "understand",
    "understand_key",
]
