"""Totals in the layouts that Canvas's and Moodle's gradebooks import."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.files.escaping import escape


class System(StrEnum):
    CANVAS = "Canvas"
    MOODLE = "Moodle"


CANVAS_ID, SIS_USER_ID, SIS_LOGIN_ID = "ID", "SIS User ID", "SIS Login ID"
ID_NUMBER, EMAIL, USERNAME = "ID number", "Email address", "Username"
FIELDS = {System.CANVAS: (CANVAS_ID, SIS_USER_ID, SIS_LOGIN_ID), System.MOODLE: (ID_NUMBER, EMAIL, USERNAME)}
"""What each system can find a person by."""

INCOMPLETE = "The total is incomplete"
NO_IDENTIFIER = "The identifier is empty"
SHARED = "Another examinee has the same identifier"
LIKE_A_FORMULA = "A spreadsheet would run the identifier as a formula"
NOT_A_CANVAS_ID = "The identifier is not a Canvas ID, which is a number with no leading zero"
NOT_AN_EMAIL = "The identifier is not an email address"

_CANVAS_DROPS = re.compile(
    r"(Current|Final) (Score|Points|Grade)|Override (Score|Grade|Status)", re.IGNORECASE
)
_CANVAS_HEADERS = ("Student", "LastName", "FirstName", "Section", "Integration ID", "Root Account")


@dataclass(frozen=True, eq=False)
class Gradebook:
    table: pd.DataFrame
    left_out: pd.DataFrame
    """examinee_id, total and reason, for everyone who is not in `table`."""


def gradebook(people: pd.DataFrame, system: System, field: str, title: str) -> Gradebook:
    """`people` has examinee_id, identifier, name, section and total. The identifier goes under `field`.

    Whoever cannot be written has no row at all, since an empty cell can erase a grade that is already there.
    """
    title = " ".join(title.split())
    if problem := title_problem(system, title):
        raise UserError(problem)
    reasons = _reasons(people, field)
    kept = people[reasons == ""]
    columns: dict[str, pd.Series | str] = {field: kept["identifier"]}
    if system == System.CANVAS:
        # Canvas reads these by position, and takes SIS User ID only with SIS Login ID after it.
        identifiers = [CANVAS_ID] if field == CANVAS_ID else FIELDS[system]
        columns = {"Student": kept["name"], **dict.fromkeys(identifiers, ""), **columns}
        columns["Section"] = kept["section"]
    columns[title] = kept["total"].map(lambda total: np.format_float_positional(total, trim="-"))
    left_out = people[["examinee_id", "total"]].assign(reason=reasons)
    return Gradebook(pd.DataFrame(columns, dtype="str"), left_out[reasons != ""])


def title_problem(system: System, title: str) -> str | None:
    if not title:
        return "The column has no title. Type the name that it should have in the gradebook."
    if system == System.CANVAS and (found := _CANVAS_DROPS.search(title)):
        return f"Canvas silently drops a column whose title holds {quote(found[0])}. Choose another title."
    if title in FIELDS[system] or (system == System.CANVAS and title in _CANVAS_HEADERS):
        return f"{system} keeps the title {quote(title)} for a column of its own. Choose another."
    if escape(pd.Series([title])).iloc[0] != title:
        return f"A spreadsheet would run the title {quote(title)} as a formula. Take out its =, +, - or @."
    return None


def _reasons(people: pd.DataFrame, field: str) -> pd.Series:
    """Why each examinee is left out; empty for those who are not."""
    identifiers = people["identifier"]
    faults = {
        INCOMPLETE: people["total"].isna(),
        NO_IDENTIFIER: identifiers == "",
        SHARED: identifiers.str.casefold().duplicated(keep=False),
        # The apostrophe that would make it safe would also make it an unknown user.
        LIKE_A_FORMULA: escape(identifiers) != identifiers,
        # Canvas would read "007" or "7b" as user 7, who is someone else.
        NOT_A_CANVAS_ID: ~identifiers.str.fullmatch(r"[1-9][0-9]*") & (field == CANVAS_ID),
        NOT_AN_EMAIL: ~identifiers.str.fullmatch(r"[^@\s]+@[^@\s]+") & (field == EMAIL),
    }
    return pd.Series(np.select(list(faults.values()), list(faults), ""), people.index, dtype="str")
