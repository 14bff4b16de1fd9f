"""Who is at the keyboard, and their pace of marking."""

import getpass

from grading.store import preferences
from grading.store.database import reading, writing

SECONDS_PER_MARK = 15


def marker_name() -> str:
    with reading() as db:
        return preferences.get(db, "marker_name", "") or getpass.getuser()


def set_marker_name(name: str) -> None:
    with writing() as db:
        preferences.put(db, "marker_name", name.strip())


def seconds_per_mark() -> int:
    with reading() as db:
        return preferences.get(db, "seconds_per_mark", SECONDS_PER_MARK)


def set_seconds_per_mark(seconds: int) -> None:
    with writing() as db:
        preferences.put(db, "seconds_per_mark", seconds)
