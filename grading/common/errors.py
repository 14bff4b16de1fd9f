"""The one family of errors that users see, and the faults of a disk put into its words."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_FULL = {errno.ENOSPC, errno.EDQUOT}
_READ_ONLY = {errno.EROFS, errno.EACCES, errno.EPERM}
# Safetensors and tokenizers are written in Rust, and give the system's number only in their message.
_FROM_RUST = re.compile(r"\(os error (\d+)\)")


class UserError(Exception):
    """A problem that the user can mend. The message says where, what, and what to do, as plain text.

    The message must make sense on a page. Flags and environment variables go in `command_line_hint`, which only
    the commands show, after the message.
    """

    def __init__(self, *args: object, command_line_hint: str = "") -> None:
        super().__init__(*args)
        self.command_line_hint = command_line_hint


class DamagedDatabase(UserError):
    """The database cannot be read, and nothing works until a backup is restored."""


def disk_full(where: Path) -> UserError:
    return UserError(
        f"No space left on the disk that holds {where}, so this was not saved. What was saved before is safe. "
        "Make room, then try again."
    )


def read_only(where: Path) -> UserError:
    return UserError(
        f"{where} is read-only or closed to you, so nothing was changed. "
        "Ask for permission to write there, or use another folder."
    )


@contextmanager
def disk_faults_explained(where: Path) -> Iterator[None]:
    """A full disk or a refusal to write becomes a UserError about `where`. Other errors pass."""
    try:
        yield
    except Exception as error:
        if is_disk_full(error):
            raise disk_full(where) from error
        if is_read_only(error):
            raise read_only(where) from error
        raise


def is_disk_full(error: BaseException) -> bool:
    return _system_number(error) in _FULL


def is_read_only(error: BaseException) -> bool:
    return _system_number(error) in _READ_ONLY


def _system_number(error: BaseException) -> int | None:
    if isinstance(error, OSError) and error.errno:
        return error.errno
    if isinstance(error, UserError) or not (found := _FROM_RUST.search(str(error))):
        return None
    number = int(found[1])
    return OSError(0, "", None, number).errno if os.name == "nt" else number
