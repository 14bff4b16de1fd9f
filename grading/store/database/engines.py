"""Opening a database file, and bringing it up to this version."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect

from grading.common import paths
from grading.common.errors import UserError
from grading.store.database import faults
from grading.store.office import backup_files

if TYPE_CHECKING:
    from alembic.config import Config

_SCRIPTS = Path(__file__).with_name("migrations")
_USED = "has-database"
_OLDEST_SQLITE = (3, 35)  # The first with RETURNING.
_LOCK_WAIT_SECONDS = 60
# Each commit is copied from the log into the database at once, so that someone who copies that one file has it all.
_PRAGMAS = ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON", "wal_autocheckpoint = 1")
_opening = threading.Lock()
_open: dict[Path, tuple[int, Engine]] = {}


def check_sqlite() -> None:
    """SQLite comes with Python or the system, so installing Second Marker cannot bring a newer one."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise UserError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Second Marker needs 3.35 or newer to keep its "
            "data. Nothing was changed. Install Second Marker again with a Python that has a newer SQLite: "
            "one from python.org or, on Linux, from conda-forge."
        )


def current(home: Path) -> Engine:
    """The live database. It is opened once, and again if a restore has replaced a damaged file."""
    file = home / faults.FILE_NAME
    with _opening:
        if home in _open and file.exists() and _open[home][0] == file.stat().st_ino:
            return _open[home][1]
        close(home)
        paths.make_home(home)
        # SQLite would take a file that has lost everything for a new one.
        if not (file.exists() and file.stat().st_size) and was_used(home):
            raise faults.damaged() if file.exists() else faults.missing()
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
        with suppress(OSError):
            (home / _USED).touch()
        _open[home] = (file.stat().st_ino, engine)
        return engine


def was_used(home: Path) -> bool:
    """Whether the folder has had a database. The first release wrote no `has-database`, so other files count too."""
    return any(
        any(home.glob(pattern)) for pattern in (_USED, "models/*", "backups/*", "studies/*", "jobs/*.log")
    )


def close(home: Path) -> None:
    if home in _open:
        _open.pop(home)[1].dispose()


@contextmanager
def opened(file: Path) -> Iterator[Engine]:
    """Open a database that is not the live one, such as a backup's."""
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
    return revision is None or revision in revisions()


def migrate(engine: Engine, *, first: Callable[[], object] = lambda: None) -> None:
    """Upgrade all or nothing. `first` is called before existing data changes, while nobody else can write."""
    head = revisions()[-1]
    with engine.connect() as connection:
        if _revision(connection) == head:
            return
        from alembic import command  # A fifth of the dashboard's start, and rarely needed.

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
            for row in map(tuple, last_ids):
                connection.exec_driver_sql("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", row)
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise UserError(
                    "The data could not be brought up to this version, and is unchanged. "
                    "Go back to the Second Marker that saved it."
                )
            connection.commit()
        finally:
            connection.invalidate()


def revisions() -> list[str]:
    """The schema's revisions, oldest first. Each script's name starts with its revision."""
    return sorted(script.name.partition("_")[0] for script in _SCRIPTS.glob("versions/[0-9]*.py"))


def migration_config(connection: Connection | None = None) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    return config


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _engine(file: Path) -> Engine:
    check_sqlite()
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
