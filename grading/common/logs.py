"""Keeping responses out of logs. An unexpected error's message may quote one, so only its kind and place are kept."""

import logging
import traceback
from typing import Any


def describe(error: BaseException) -> str:
    """A traceback, with its causes, and with no messages."""
    chain = [error]
    while (cause := chain[0].__cause__ or chain[0].__context__) is not None and cause not in chain:
        chain.insert(0, cause)
    parts = ("".join(traceback.format_tb(each.__traceback__)) + type(each).__name__ for each in chain)
    return "\n\nThat led to:\n\n".join(f"Traceback (most recent call last):\n{part}" for part in parts)


class _DiscreetRecord(logging.LogRecord):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.exc_info and self.exc_info[1]:
            self.exc_text, self.exc_info = describe(self.exc_info[1]), None


def omit_error_messages() -> None:
    """Leave errors' messages out of every logger of this process, the libraries' too."""
    logging.setLogRecordFactory(_DiscreetRecord)
