"""Keeping responses out of logs. An unexpected error's message may quote one, so only its kind and place are kept."""

import logging
import traceback
from typing import Any


def describe(error: BaseException) -> str:
    """A traceback, with its causes, and with no messages."""
    parts = []
    link: traceback.TracebackException | None = traceback.TracebackException.from_exception(error)
    cause: BaseException | None = error
    while link and cause:
        parts.append(
            f"Traceback (most recent call last):\n{''.join(link.stack.format())}{type(cause).__name__}"
        )
        link, cause = link.__cause__ or link.__context__, cause.__cause__ or cause.__context__
    return "\n\nThat led to:\n\n".join(reversed(parts))


class _DiscreetRecord(logging.LogRecord):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.exc_info and self.exc_info[1]:
            self.exc_text, self.exc_info = describe(self.exc_info[1]), None


def omit_error_messages() -> None:
    """Leave errors' messages out of every logger of this process, the libraries' too."""
    logging.setLogRecordFactory(_DiscreetRecord)
