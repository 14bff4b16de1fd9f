"""Opening a database file, and bringing it up to this version."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, event

from grading.errors import UserError
from grading.store import backup_files, faults

_SCRIPTS = "grading.store:migrations"
_LOCK_WAIT_SECONDS = 60
_PRAGMAS = ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON")
_opening = threading.Lock()
_open: dict[Path, tuple[int, Engine]] = {}


def current(home: Path) -> Engine:
    """Opened once, and again if a restore has put another file in the place of a damaged one."""
    file = home / faults.FILE_NAME
    with _opening:
        if home in _open and file.exists() and _open[home][0] == file.stat().st_ino:
            return _open[home][1]
        close(home)
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        # SQLite would take a file that has lost everything for a new one.
        if (
            file.exists()
            and not file.stat().st_size
            and any([*home.glob("models/*"), *home.glob("backups/*")])
        ):
            raise faults.damaged()
        engine, made = _engine(file), []
        try:
            with engine.connect() as connection:
                if not is_known(_revision(connection)):
                    raise UserError(
                        f"The data in {home} was saved by a newer Second Marker. Update this one to open it."
                    )
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            migrate(engine, first=lambda: made.append(backup_files.write(reason=backup_files.Reason.UPDATE)))
        except Exception:
            engine.dispose()
            # Nothing has changed, and every page that is opened will try again.
            for backup in made:
                backup.file.unlink()
            raise
        _open[home] = (file.stat().st_ino, engine)
        return engine


def close(home: Path) -> None:
    if home in _open:
        _open.pop(home)[1].dispose()


@contextmanager
def opened(file: Path) -> Iterator[Engine]:
    """For a database that is not the live one."""
    engine = _engine(file)
    try:
        yield engine
    finally:
        engine.dispose()


@contextmanager
def write_transaction(engine: Engine) -> Iterator[Connection]:
    with engine.begin() as connection:
        # A transaction that reads before it writes fails at once, without waiting, if another wrote between.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection


def is_known(revision: str | None) -> bool:
    return revision is None or any(revision == script.revision for script in _scripts().walk_revisions())


def migrate(engine: Engine, *, first: Callable[[], object] = lambda: None) -> None:
    """All or nothing. `first` is called if existing data is about to change, while nobody else can write."""
    head = _scripts().get_current_head()
    with engine.connect() as connection:
        if _revision(connection) == head:
            return
        # SQLite alters a table by copying and dropping it, which would cascade to every row that refers to it.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        try:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            last_ids: list[Any] = []
            if _revision(connection) not in (None, head):
                first()
                last_ids += connection.exec_driver_sql("SELECT seq, name FROM sqlite_sequence")
            command.upgrade(migration_config(connection), "head")
            # A copied table would give out again the ids of rows that were deleted from its end.
            for row in last_ids:
                connection.exec_driver_sql(
                    "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (*row,)
                )
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise UserError(
                    "The data could not be brought up to this version, and is unchanged. "
                    "Go back to the Second Marker that saved it."
                )
            connection.commit()
        finally:
            connection.invalidate()


def migration_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", _SCRIPTS)
    return config


def _scripts() -> ScriptDirectory:
    return ScriptDirectory.from_config(migration_config())


def _revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def _engine(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,  # Responses stay out of error messages and logs.
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine
