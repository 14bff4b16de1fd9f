"""A file as text cells under a header, whatever its format or layout."""

from dataclasses import dataclass

import pandas as pd

from grading.common.quoting import quote
from grading.files.reading.account import AccountLine
from grading.files.tables.headers import simplify, simplify_all


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` holds text only, and its index is the row numbers that a spreadsheet shows.

    Its columns have unique one-line names, and `headings` gives each as it was written.
    `account` covers the rows that are not in `cells`. `dates` and `formulas` list, by column,
    the rows whose cell Excel holds as such. `rival_sheets` could have been meant just as well.
    """

    name: str
    cells: pd.DataFrame
    headings: dict[str, str]
    header_row: int
    sheet: str | None
    sheets: tuple[str, ...]
    rival_sheets: tuple[str, ...]
    account: tuple[AccountLine, ...]
    warnings: tuple[str, ...]
    dates: dict[str, list[int]]
    formulas: dict[str, list[int]]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.cells.columns)

    def head(self, n: int = 5) -> pd.DataFrame:
        return self.cells.head(n)

    def named(self, spellings: str) -> tuple[str, ...]:
        """The first column with each of these names, in their order."""
        columns = {simplify(heading): column for column, heading in reversed(self.headings.items())}
        return tuple(dict.fromkeys(columns[each] for each in simplify_all(spellings) if each in columns))

    def first_named(self, spellings: str) -> str | None:
        return next(iter(self.named(spellings)), None)

    def where(self, row: int | None = None, column: str | None = None) -> str:
        """The start of a message: file, sheet, row and column."""
        parts = [self.name]
        if self.sheet is not None and len(self.sheets) > 1:
            parts.append(f"sheet {quote(self.sheet)}")
        if row is not None:
            parts.append(f"row {row}")
        if column is not None:
            parts.append(f"column {quote(column)}")
        return ", ".join(parts)
