"""Which of a table's rows are examinees', and whose."""

from dataclasses import dataclass

import pandas as pd

from grading.common.errors import UserError
from grading.common.quoting import name_rows, quote
from grading.files.layouts.protocol import ColumnPlan
from grading.files.reading import shapes
from grading.files.reading.columns import read_identifiers
from grading.files.reading.examinee_column import holds_names
from grading.files.tables.cells import Table
from grading.files.tables.closing_notes import MOST_NOTES, could_name_someone
from grading.files.tables.personal_headers import is_identifier, is_name

_SUMMARY = r"\s*((overall|group|class|grand) )?(average|mean|total|sum)s?( \(\d+\))?:?\s*"
_NO_ANSWER = r"[\s\d.,%-]*"
_NOBODY = ("", "-", "anonymous")


@dataclass(frozen=True, eq=False)
class Examinees:
    """Each series has a value for each of the table's rows."""

    ids: pd.Series
    are_names: pd.Series
    """Whether the id is only a name, which two people may share."""
    are_rounded: pd.Series
    warnings: list[str]


def summary_rows(table: Table, plan: ColumnPlan) -> pd.Index:
    """Rows such as Moodle's "Overall average": so labelled, with no item, time or worded answer."""
    labelled = pd.Series(False, index=table.cells.index)
    for column in {table.columns[0], *plan.identities, *plan.names}:
        labelled |= table.cells[column].str.fullmatch(_SUMMARY, case=False)
    if not labelled.any():
        return table.cells.index[:0]
    rows = table.cells[labelled]
    rows = rows.mask(rows.apply(lambda cells: cells.str.fullmatch(_SUMMARY, case=False)), "")
    for column in filter(None, [plan.time, plan.started, *(slot.item_column for slot in plan.slots)]):
        rows = rows[rows[column].str.strip() == ""]
    for column in filter(None, (slot.response for slot in plan.slots) if len(rows) else ()):
        rows = rows[rows[column].str.fullmatch(_NO_ANSWER)]
    return rows.index


def closing_rows(table: Table, plan: ColumnPlan) -> list[int]:
    """Notes or totals in any language: last rows with no time, item or response, nor an identifier like the rest."""
    cells, found = table.cells, list[int]()
    own = [plan.time, plan.started, *(c for slot in plan.slots for c in (slot.item_column, slot.response))]
    at = cells.columns.get_indexer(pd.Index(filter(None, own)))
    identifiers = [column for column in plan.identities if not is_name(column)]
    is_wide = not any(slot.item_column for slot in plan.slots)
    if is_wide and not identifiers and (plan.identities or not plan.time):
        return found  # Nothing would tell a note from an examinee who wrote nothing.
    for row in cells.index[:0:-1][:MOST_NOTES]:
        texts = cells.loc[row].str.strip()
        if (texts.iloc[at] != "").any():
            break
        for column in identifiers:
            others = cells[column].loc[: row - 1].head(1000)
            is_coded = shapes.holds_codes(others) and len(cells) > 2
            is_alone = (texts != "").sum() == 1 and could_name_someone(texts[column], others)
            is_like_the_rest = not is_coded or shapes.holds_codes(texts[[column]])
            # Where each row is one response, a name with no item is none.
            if texts[column] and (is_wide if is_alone else is_like_the_rest):
                return found
        found.insert(0, row)
    return found


def best_identity(table: Table, plan: ColumnPlan) -> str | None:
    """The first identifier that everyone has. A name will do only if nobody has an identifier."""
    known = {column: _known(table.cells[column]).notna() for column in plan.identities}
    identifiers = [column for column in known if known[column].any() and not is_name(column)]
    return next((column for column in identifiers or known if known[column].all()), None)


def read_examinees(table: Table, plan: ColumnPlan, column: str | None, times: pd.Series) -> Examinees:
    """Each row's examinee, from `column` or else from whatever the row has. Anonymous rows are kept apart."""
    cells, warnings = table.cells, _warn_of_rounding(table, plan, column)
    name = table.column(None)
    for part in plan.names:
        name += " " + cells[part].str.strip()
    if column is not None:
        ids = read_identifiers(table, column, "examinee")
        ids = name.str.strip() if column in plan.names else ids
        return Examinees(
            ids, pd.Series(holds_names(table, column), ids.index), shapes.are_rounded(ids), warnings
        )
    found, are_names = pd.Series(pd.NA, index=cells.index, dtype="str"), pd.Series(False, cells.index)
    for candidate, is_a_name in [*((cells[each], is_name(each)) for each in plan.identities), (name, True)]:
        known = _known(candidate)
        are_names |= found.isna() & known.notna() & is_a_name
        found = found.fillna(known)
    if found.isna().any():
        warnings.append(
            f"Nothing identifies the examinee in {name_rows(cells.index[found.isna()])}. Each such row is taken as "
            "a different person."
        )
        # The time keeps them apart from the anonymous examinees of another file.
        ordinals = pd.Series(range(1, len(cells) + 1), index=cells.index).astype("str")
        count = cells[plan.row_counter].str.strip() if plan.row_counter else ordinals
        found = found.fillna(
            "Anonymous " + count + times.dt.strftime(" (%Y-%m-%d %H:%M:%S)").astype("str").fillna("")
        )
    return Examinees(found, are_names, pd.Series(False, cells.index), warnings)


def rounding_error(table: Table, column: str, row: int) -> UserError:
    return UserError(
        f"{table.where(row, column)}: {_rounding(table.cells[column][row])} Several examinees now have this one. "
        "Export the file afresh and upload it without saving it from Excel, or choose another column for the examinee."
    )


def _warn_of_rounding(table: Table, plan: ColumnPlan, chosen: str | None) -> list[str]:
    found = []
    for column in table.columns:
        if column == chosen or column in plan.identities or is_identifier(column):
            texts = shapes.distinct(table.cells[column])
            for example in texts[shapes.are_rounded(texts)][:1]:
                outcome = "Check who is who." if column == chosen else "The column is not used."
                found.append(
                    f"In the column {quote(column)}, {_rounding(example)} {outcome} Export the file afresh."
                )
    return found


def _rounding(example: str) -> str:
    return f"Excel has rounded identifiers to the form {quote(example)}, and the lost digits cannot be recovered."


def _known(cells: pd.Series) -> pd.Series:
    texts = cells.str.strip()
    return texts.mask(texts.str.lower().isin(_NOBODY) | shapes.are_rounded(texts))
