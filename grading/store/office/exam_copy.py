"""Copying every exam of another database into this one, under other ids if theirs are taken."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Column, Connection, Table, func, select, update

from grading.scheme.editable import EditableItem
from grading.store import models
from grading.store.database import schema
from grading.store.database.bulk import last_id, set_last_id
from grading.store.database.transactions import digest_of_ids, from_text, put_row
from grading.store.office.rewriting import rewrite

LEFT_OUT = (schema.jobs, schema.claims, schema.unpublished, schema.former_marks)
"""These tables hold only what was going on when the backup was made."""
OF_NO_EXAM = (schema.preferences, schema.erasures)

Shifts = Mapping[str, int]
"""What is added to the ids of each table."""

_CHUNK = 20_000


def exam_tables() -> list[Table]:
    return [table for table in schema.metadata.sorted_tables if table not in (*LEFT_OUT, *OF_NO_EXAM)]


def copy_exams(source: Connection, db: Connection) -> Shifts:
    """Ids are kept where they can be, because the codes in marking workbooks are made from them."""
    numbered = [table for table in exam_tables() if "id" in table.c]
    clash = any(_clashes(source, db, table) for table in numbered)
    shifts = {table.name: last_id(db, table) if clash else 0 for table in numbered}
    for table in exam_tables():
        names = ", ".join(f'"{column.name}"' for column in table.c)
        values = ", ".join(_shifted(column, shifts) for column in table.c)
        adding = f'INSERT INTO "{table.name}" ({names}) VALUES ({", ".join("?" * len(table.c))})'
        for rows in source.exec_driver_sql(f'SELECT {values} FROM "{table.name}"').partitions(_CHUNK):
            db.exec_driver_sql(adding, [tuple(row) for row in rows])
    for table in numbered:
        # The history may name rows that are gone, whose ids must not be given out again.
        set_last_id(db, table, max(last_id(db, table), last_id(source, table) + shifts[table.name]))
    if clash:
        _shift_within_cells(source, db, shifts)
        _shift_in_scheme_rows(db, shifts)
    return shifts


def copy_preferences(source: Connection, db: Connection) -> None:
    """Copy all but the speed, which is that of the computer that measured it."""
    p = schema.preferences
    for row in source.execute(select(p).where(p.c.name != "speed")).mappings():
        put_row(db, p, **row)


def _clashes(source: Connection, db: Connection, table: Table) -> bool:
    low, high = source.execute(select(func.min(table.c.id), func.max(table.c.id))).one()
    taken = set(db.scalars(select(table.c.id).where(table.c.id.between(low, high))))
    return bool(taken) and not taken.isdisjoint(source.scalars(select(table.c.id)).all())


def _shifted(column: Column[Any], shifts: Shifts) -> str:
    own = column.table.name if column.name == "id" else column.info.get("id_in")
    table = next((key.column.table.name for key in column.foreign_keys), own)
    return f'"{column.name}" + {shifts[table]}' if table else f'"{column.name}"'


def _shift_within_cells(source: Connection, db: Connection, shifts: Shifts) -> None:
    m, h, r = schema.models, schema.held_out, schema.reports
    for old_id, sitting_ids in source.execute(select(m.c.id, m.c.sitting_ids)):
        model_id = old_id + shifts["models"]
        held = sorted(db.scalars(select(h.c.response_id).filter_by(model_id=model_id)))
        changes = {
            "sitting_ids": [sitting_id + shifts["sittings"] for sitting_id in sitting_ids],
            "held_out_digest": digest_of_ids(held) if held else "",
        }
        db.execute(update(m).filter_by(id=model_id).values(changes))
    for old_id, kind, stored in source.execute(select(r)):
        rows = from_text(stored)
        for name in rows.columns.intersection(["sitting_id", "response_id", "answer_id"]):
            rows[name] += shifts[f"{name.removesuffix('_id')}s"]
        models.save_report(db, old_id + shifts["models"], kind, rows)


def _shift_in_scheme_rows(db: Connection, shifts: Shifts) -> None:
    """A row that a marker added names their decision, also where it is kept for an undo or in a draft."""

    def shifted(decision_id: int | None) -> int | None:
        return decision_id and decision_id + shifts["decisions"]

    def in_table(stored: str) -> str:
        table = json.loads(stored)
        rows = [row | {"decision_id": shifted(row["decision_id"])} for row in table["data"]]
        return json.dumps(table | {"data": rows})

    def in_item(stored: Mapping[str, Any]) -> dict[str, Any]:
        item = EditableItem.from_dict(stored)
        rows = tuple(row._replace(decision_id=shifted(row.decision_id)) for row in item.rows)
        return asdict(replace(item, rows=rows))

    def in_draft(content: dict[str, Any]) -> dict[str, Any]:
        return content | {"items": [list(map(in_item, pair)) for pair in content["items"]]}

    # The shift is the highest id given out before the copy, so the rows above it are the copied ones.
    d, drafts = schema.decisions, schema.scheme_drafts
    rewrite(db, d, (d.c.id > shifts["decisions"]) & (d.c.replaced_rows != ""), replaced_rows=in_table)
    rewrite(db, drafts, drafts.c.exam_id > shifts["exams"], content=in_draft)
