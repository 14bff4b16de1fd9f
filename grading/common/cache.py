"""What is slow to work out, kept for the next page. Whatever is kept is shared, so never change it in place."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import pandas as pd
from sqlalchemy import Connection

P = ParamSpec("P")
T = TypeVar("T")

_VARIANTS = 4


class Recent:
    """Unlike `functools.lru_cache`, it lets the caller read a missing value in its own transaction."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._kept: OrderedDict[Hashable, tuple[object, Any]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, read: Callable[[], T], *, as_of: object = None) -> T:
        """`key` and `as_of` must name all that the value depends on. A key has one value, for its last `as_of`."""
        kept = self._kept.get(key)
        found = kept[1] if kept and kept[0] == as_of else read()
        with self._lock:
            self._kept[key] = (as_of, found)
            self._kept.move_to_end(key)
            if len(self._kept) > self._most:
                self._kept.popitem(last=False)
        return found.copy(deep=False) if isinstance(found, pd.DataFrame) else found

    def cache_clear(self) -> None:
        with self._lock:
            self._kept.clear()


def derived(function: Callable[P, T]) -> Callable[P, T]:
    """`functools.cached_property` for a function: results are kept on its first argument, and go when that does.

    A connection is passed over. The other arguments are told apart by `repr`, so they must be small values.
    A result should not refer to the first argument: only a garbage collection would then free the two.
    """

    @wraps(function)
    def kept(*args: P.args, **kwargs: P.kwargs) -> T:
        source, *others = (each for each in args if not isinstance(each, Connection))
        results = vars(source).setdefault(f"{function.__module__}.{function.__qualname__}", Recent(_VARIANTS))
        return results.get(repr((others, kwargs)), lambda: function(*args, **kwargs))

    return kept


def forget_everything() -> None:
    """Empty every `Recent` and `functools` cache of the package in this process. Many hold responses."""
    for name, module in list(sys.modules.items()):
        if name.startswith("grading."):
            for value in list(vars(module).values()):
                if hasattr(type(value), "cache_clear"):
                    value.cache_clear()
