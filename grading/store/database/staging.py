"""Storing a large write, all or nothing, without keeping markers from saving.

SQLite has one writer at a time. So the rows go in during short turns, with a gap after each, and are listed as
unpublished, which hides them from readers. One last transaction checks that they still stand, and publishes them:

    with staging.stage() as stage:
        stage.add(table, rows)
        with stage.writing() as db:
            ...  # Refuse if something that bears on the rows has changed.
            staging.publish(db)
            ...  # Write the line of history.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pandas as pd
from filelock import FileLock
from sqlalchemy import Connection, Table, delete
from sqlalchemy.dialects.sqlite import insert

from grading.common import paths
from grading.common.errors import UserError
from grading.store.database import bulk, faults, published, schema, transactions

TURN_SECONDS = 0.4
GAP_SECONDS = 0.12
"""A writer that is waiting in another process tries again every tenth of a second."""


class Stage:
    def __init__(self) -> None:
        self._seconds_since_gap = 0.0

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction, which lets others go first if this stage has had a whole turn."""
        if self._seconds_since_gap >= TURN_SECONDS:
            time.sleep(GAP_SECONDS)
            self._seconds_since_gap = 0.0
        with transactions.writing() as db:
            started = time.monotonic()
            yield db
        self._seconds_since_gap += time.monotonic() - started

    def add_row(self, table: Table, **values: Any) -> int:
        with self.writing() as db:
            row_id = transactions.insert_row(db, table, **values)
            _hide(db, table, row_id, row_id)
        return row_id

    def add(self, table: Table, rows: pd.DataFrame) -> range:
        """Add rows as `bulk.inserts` takes them, and return their ids.

        Whatever lies between two additions to a table is unpublished too. So add only once to a table that others
        write to without a stage, such as the history.
        """
        if rows.empty:
            return range(0)
        with self.writing() as db:
            ids = bulk.reserve_ids(db, table, len(rows))
            _hide(db, table, ids[0], ids[-1])
        self._run(bulk.inserts(table, rows.assign(rowid=ids)))
        return ids

    def set_uploaded_marks(self, former: pd.Series, new: pd.Series) -> None:
        """Both are indexed by response_id. Readers get the `former` marks until the `new` ones are published."""
        kept = pd.DataFrame({"response_id": former.index, "mark": former.array})
        self._run(bulk.inserts(schema.former_marks, kept))
        self._run(bulk.updates(schema.responses, "uploaded_mark", new))

    def discard(self) -> None:
        with transactions.reading() as db:
            statements = published.discarding(db.exec_driver_sql)
        self._run(statements)

    def _run(self, statements: Iterable[bulk.Statement]) -> None:
        waiting = iter(statements)
        statement = next(waiting, None)
        while statement:
            with self.writing() as db:
                ends = time.monotonic() + TURN_SECONDS - self._seconds_since_gap
                while statement:
                    db.exec_driver_sql(*statement)
                    statement = next(waiting, None)
                    if time.monotonic() >= ends:
                        break


@contextmanager
def stage() -> Iterator[Stage]:
    """There is one stage at a time, in all processes, so this may wait. Never open one inside a transaction.

    It starts by discarding what a killed process left unpublished. Whatever changes or removes exams, sittings,
    answers or responses opens one too, even if it stages nothing, so that it meets no unpublished row.
    """
    with faults.explained(), FileLock(paths.folder("jobs") / "stage.lock"):
        opened = Stage()
        opened.discard()
        try:
            yield opened
        except Exception:
            with suppress(UserError):  # On a full disk the rows stay hidden, and the next stage tries again.
                opened.discard()
            raise


def publish(db: Connection) -> None:
    """Show all that is staged: at once to this transaction, and to everyone when it commits."""
    for table in (schema.unpublished, schema.former_marks):
        db.execute(delete(table))


def _hide(db: Connection, table: Table, first: int, last: int) -> None:
    adding = insert(schema.unpublished).values(table_name=table.name, first_id=first, last_id=last)
    db.execute(adding.on_conflict_do_update(["table_name"], set_={"last_id": last}))
