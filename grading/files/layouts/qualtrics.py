"""A Qualtrics export: a row of codes, a row of labels and, but for the legacy form, a row of import ids."""

import re
from collections.abc import Sequence

from grading.files.layouts.protocol import ColumnPlan, Slot
from grading.files.tables.cells import Table
from grading.files.tables.headers import identifying, is_personal, is_spelled, simplify

NAME = "qualtrics"
TITLE = "Qualtrics"

_OWN = (
    "start date, end date, status, response type, progress, duration in seconds, finished, recorded date, "
    "response id, response set, name, recipient last name, recipient first name, external reference, "
    "external data reference, distribution channel, user language"
)
_WITHHELD = re.compile(r"ipaddress|location.*|.*(latitude|longitude)|geoip.*|recipientemail|email(address)?")
_NO_ANSWER = re.compile(r"^(SC\d|Q_)|_DO\b|_DO_|(click|page.submit|click.count)$", re.IGNORECASE)


def recognises(header: Sequence[str]) -> bool:
    names = set(map(simplify, header))
    signs = {"startdate", "enddate", "responseid", "recordeddate", "ipaddress", "finished", "progress"}
    return len(names & signs) >= 3 or names >= {f"v{number}" for number in range(1, 9)}


def plan(table: Table) -> ColumnPlan:
    top = table.head(2)
    id_rows = [row for row in top.index if top.loc[row].str.contains("importid", case=False).any()]
    label_rows = [row for row in top.index[:1] if sum(is_spelled(cell, _OWN) for cell in top.loc[row]) > 1]
    labels = top.loc[label_rows[0]].str.strip().to_dict() if label_rows else dict.fromkeys(table.columns, "")
    # The legacy form calls its own columns V1, V2 and so on, and names them in their labels.
    names = {c: labels[c] if re.fullmatch(r"[vV]\d+", c) and labels[c] else c for c in table.columns}
    withheld = [c for c in names if any(_WITHHELD.fullmatch(simplify(name)) for name in (c, labels[c]))]

    def own(spellings: str) -> list[str]:
        return [c for each in spellings.split(",") for c in names if is_spelled(names[c], each)]

    def is_question(column: str) -> bool:
        if column in withheld or is_spelled(names[column], _OWN) or _NO_ANSWER.search(column):
            return False
        if id_rows:
            found = re.search(r"QID[^\"']*", top.loc[id_rows[0], column], re.IGNORECASE)
            return bool(found and not _NO_ANSWER.search(found[0]))
        return bool(re.match(r"[qQ]\d", column)) or labels[column] not in ("", column, names[column])

    asked = [column for column in names if is_question(column)]
    about_people = {column: labels[column] for column in asked if is_personal(labels[column])}
    questions = [column for column in asked if column not in about_people]
    references, cells = own("external reference, external data reference"), table.cells
    return ColumnPlan(
        [Slot(c, item=re.sub(r"^q(?=\d)", "Q", c), question=labels[c]) for c in questions],
        identities=[*references, *identifying(about_people), *own("response id")],
        time=next(iter(own("end date, recorded date")), None),
        unfinished_rows=[
            row for c in own("finished") for row in cells.index[cells[c].str.lower().isin(["0", "false"])]
        ],
        header_rows=sorted({*label_rows, *id_rows}),
        renamed=names | about_people,
        withheld=withheld,
    )
