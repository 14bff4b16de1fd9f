"""Which of a table's rows are examinees', and whose."""

import pandas as pd

from grading.common.quoting import name_rows
from grading.files.layouts.protocol import ColumnPlan
from grading.files.reading.columns import read_identifiers
from grading.files.tables.cells import Table

_SUMMARY = r"\s*((overall|group|class|grand) )?(average|mean|total|sum)s?( \(\d+\))?:?\s*"
_NO_ANSWER = r"[\s\d.,%-]*"
_NOBODY = ("", "-", "anonymous")


def summary_rows(table: Table, plan: ColumnPlan) -> pd.Index:
    """Rows such as Moodle's "Overall average": so labelled, with no item, time or worded answer."""
    labelled = pd.Series(False, index=table.cells.index)
    for column in {table.columns[0], *plan.identities, *plan.names}:
        labelled |= table.cells[column].str.fullmatch(_SUMMARY, case=False)
    rows = table.cells[labelled]
    rows = rows.mask(rows.apply(lambda cells: cells.str.fullmatch(_SUMMARY, case=False)), "")
    for column in filter(None, [plan.time, plan.started, *(slot.item_column for slot in plan.slots)]):
        rows = rows[rows[column].str.strip() == ""]
    for column in filter(None, (slot.response for slot in plan.slots) if len(rows) else ()):
        rows = rows[rows[column].str.fullmatch(_NO_ANSWER)]
    return rows.index


def best_identity(table: Table, plan: ColumnPlan) -> str | None:
    """The first column that identifies everyone."""
    return next((column for column in plan.identities if _known(table.cells[column]).notna().all()), None)


def read_examinees(
    table: Table, plan: ColumnPlan, column: str | None, times: pd.Series
) -> tuple[pd.Series, list[str]]:
    """Each row's examinee, from `column` or else from whatever the row has. Anonymous rows are kept apart."""
    if column is not None:
        return read_identifiers(table, column, "examinee"), []
    cells = table.cells
    found = pd.Series(pd.NA, index=cells.index, dtype="str")
    name = table.column(None)
    for part in plan.names:
        name += " " + cells[part].str.strip()
    for candidate in [*(cells[each] for each in plan.identities), name]:
        found = found.fillna(_known(candidate))
    if found.notna().all():
        return found, []
    # The time keeps them apart from the anonymous examinees of another file.
    ordinals = pd.Series(range(1, len(cells) + 1), index=cells.index).astype("str")
    count = cells[plan.row_counter].str.strip() if plan.row_counter else ordinals
    stand_ins = "Anonymous " + count + times.dt.strftime(" (%Y-%m-%d %H:%M:%S)").astype("str").fillna("")
    return found.fillna(stand_ins), [
        f"Nothing identifies the examinee in {name_rows(cells.index[found.isna()])}. Each such row is taken as "
        "a different person."
    ]


def _known(cells: pd.Series) -> pd.Series:
    texts = cells.str.strip()
    return texts.mask(texts.str.lower().isin(_NOBODY))
