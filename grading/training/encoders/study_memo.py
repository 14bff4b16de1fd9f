"""What an unchanged encoder made of a text, kept between the runs of a study. Imports no torch."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Input = TypeVar("Input", bound=Hashable)

LIMIT_BYTES = 3 * 10**9


class Memo:
    """A cache of arrays or tensors. Once it is full, what is new is computed each time."""

    def __init__(self, limit: int = LIMIT_BYTES) -> None:
        self._room = limit
        self._tables: dict[Hashable, dict[Any, Any]] = {}

    def get(
        self, table: Hashable, inputs: Sequence[Input], compute: Callable[[list[Input]], Any]
    ) -> list[Any]:
        known = self._tables.setdefault(table, {})
        missing = [each for each in dict.fromkeys(inputs) if each not in known]
        fresh = dict(zip(missing, compute(missing) if missing else (), strict=True))
        for each, value in fresh.items():
            if value.nbytes <= self._room:
                known[each] = value
                self._room -= value.nbytes
        return [known[each] if each in known else fresh[each] for each in inputs]


_memo: ContextVar[Memo | None] = ContextVar("memo", default=None)


def memo() -> Memo | None:
    """There is a memo only during a study."""
    return _memo.get()


@contextmanager
def sharing(chosen: Memo) -> Iterator[None]:
    token = _memo.set(chosen)
    try:
        yield
    finally:
        _memo.reset(token)
