"""Identifiers and question texts, read from a table's columns."""

import pandas as pd

from grading.common.errors import UserError
from grading.common.quoting import name_rows, quote_some
from grading.files.tables.cells import Table


def require_rows(table: Table) -> None:
    if table.cells.empty:
        raise UserError(f"{table.where()}: there is nothing below the header. Add a row for each response.")


def read_identifiers(table: Table, column: str, what: str) -> pd.Series:
    identifiers = table.cells[column].str.strip().str.replace("\xa0", " ").str.normalize("NFC")
    missing = identifiers.index[identifiers == ""]
    if len(missing):
        others = f" The same goes for {name_rows(missing[1:])}." if len(missing) > 1 else ""
        raise UserError(
            f"{table.where(missing[0], column)}: the {what} is missing. "
            f"Fill it in, or delete the row.{others}"
        )
    return identifiers


def read_questions(table: Table, column: str | None, items: pd.Series) -> tuple[pd.Series, list[str]]:
    """Each row's question, which is the first that its item was given, and any warning."""
    if column is None:
        return pd.Series("", index=items.index, dtype="str"), []
    return first_questions(table.cells[column].str.strip(), items)


def first_questions(texts: pd.Series, items: pd.Series) -> tuple[pd.Series, list[str]]:
    given = pd.DataFrame({"item": items.array, "text": texts.array}, index=items.index)
    given = given[given["text"] != ""].drop_duplicates()
    given = given[~given.assign(text=given["text"].str.replace(r"\s+", " ", regex=True)).duplicated()]
    is_later = given.duplicated("item")
    questions = items.map(given[~is_later].set_index("item")["text"]).astype("str").fillna("")
    if not is_later.any():
        return questions, []
    return questions, [
        f"There is more than one question text for item {quote_some(given['item'][is_later].unique())} "
        f"({name_rows(given.index[is_later])}). The first is shown. If they are different questions, "
        "give them different items."
    ]
