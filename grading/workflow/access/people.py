"""Who is at the keyboard, and their pace of marking."""

import getpass
from collections.abc import Callable

from grading.store import preferences
from grading.store.database.transactions import reading, writing
from grading.workflow.access import rights
from grading.workflow.access.rights import Role, needs_anywhere, needs_site, open_to_all

SECONDS_PER_MARK = 15
_name_in_window: Callable[[], str] = str
_browser_of_window: Callable[[], str] = str


@open_to_all
def identify_with(name_in_window: Callable[[], str], browser_of_window: Callable[[], str]) -> None:
    """The dashboard says how to tell its windows' users apart."""
    global _name_in_window, _browser_of_window
    _name_in_window, _browser_of_window = name_in_window, browser_of_window


@open_to_all
def card_holder(who: str) -> str:
    """Who claims this person's cards. Without sign-in their browser does, as a name can be shared or changed."""
    return who if rights.are_checked() else _browser_of_window() or who


@open_to_all
def marker_name() -> str:
    """The name under which this person's actions go into the history."""
    if signed_in := rights.person():
        return signed_in.address
    return _name_in_window() or name_kept()


@needs_site
def name_kept(browser: str = "") -> str:
    """The name last typed in this browser, or else that of the computer's account. Never another browser's."""
    with reading() as db:
        return preferences.get(db, f"marker_name:{browser}", "") or getpass.getuser()


@needs_site
def set_marker_name(name: str, browser: str = "") -> None:
    """With no browser, it is the name for work that is done outside the dashboard."""
    with writing() as db:
        preferences.put(db, f"marker_name:{browser}", name.strip())


@needs_anywhere(Role.ADMINISTRATOR)
def seconds_per_mark() -> int:
    with reading() as db:
        return preferences.get(db, "seconds_per_mark", SECONDS_PER_MARK)


@needs_anywhere(Role.ADMINISTRATOR)
def set_seconds_per_mark(seconds: int) -> None:
    with writing() as db:
        preferences.put(db, "seconds_per_mark", seconds)
