"""How the user last mapped a layout's columns, remembered for the next such file."""

import hashlib
from dataclasses import asdict, replace

from grading.files import Choices, Columns, Table
from grading.files.layouts import SYSTEMS, layout_of
from grading.store import preferences
from grading.store.database.transactions import reading, writing
from grading.workflow.access.rights import Role, needs_anywhere


@needs_anywhere(Role.ADMINISTRATOR)
def remembered(table: Table) -> tuple[Columns, Choices] | None:
    """The last mapping, less columns that this file lacks. Choices about attempts, dates or scores are not kept."""
    with reading() as db:
        saved = preferences.get(db, _name(table), None)
    if saved is None:
        return None
    present = set(table.columns)
    columns = Columns(**{field: header for field, header in saved["columns"].items() if header in present})
    choices = Choices(
        layout=saved["layout"],
        raters=tuple(saved["raters"]),
        not_marked=tuple(saved["not_marked"]),
        left_out=tuple(saved["left_out"]),
        kept=None if saved["kept"] is None else tuple(c for c in saved["kept"] if c in present),
        questions=None if saved["questions"] is None else tuple(map(tuple, saved["questions"])),
    )
    return columns, choices


@needs_anywhere(Role.ADMINISTRATOR)
def remember(table: Table, columns: Columns, choices: Choices) -> None:
    system = layout_of(table)
    if system in SYSTEMS:
        # The next file from this system may be another quiz, whose Q1 and whose columns are not this one's.
        if choices.layout not in (None, system.NAME):
            return
        choices = replace(choices, left_out=())
    with writing() as db:
        preferences.put(db, _name(table), asdict(choices) | {"columns": columns.chosen()})


def _name(table: Table) -> str:
    """The preference's name. An exam system's files share one, and a plain file's goes by its headers."""
    layout = layout_of(table)
    if layout in SYSTEMS:
        return f"mapping {layout.NAME}"
    return "mapping " + hashlib.sha256("\n".join(sorted(table.columns)).encode()).hexdigest()
