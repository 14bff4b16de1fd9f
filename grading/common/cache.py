"""Caches for what is slow to work out. Whatever they keep is shared, so never change it in place."""

import sys
from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

import pandas as pd
from sqlalchemy import Connection

P = ParamSpec("P")
T = TypeVar("T")

_VARIANTS = 4


def _new_slot(key: Hashable) -> dict[str, Any]:
    """`lru_cache` remembers this, and so decides which keys stay. `Cache.get` fills it."""
    return {}


class Cache:
    """Keeps a value for each of the `most` keys last used. The caller reads a missing one, in its own transaction."""

    def __init__(self, most: int) -> None:
        self._slot = lru_cache(most)(_new_slot)
        self.cache_info = self._slot.cache_info

    def get(self, key: Hashable, read: Callable[[], T], *, as_of: object = None) -> T:
        """`key` and `as_of` must name all that the value depends on. A new `as_of` replaces the key's value."""
        slot = self._slot(key)
        kept = slot.get("kept")
        if not kept or kept[0] != as_of:
            kept = slot["kept"] = (as_of, read())
        return kept[1].copy(deep=False) if isinstance(kept[1], pd.DataFrame) else kept[1]

    def cache_clear(self) -> None:
        self._slot.cache_clear()


def derived(function: Callable[P, T]) -> Callable[P, T]:
    """`functools.cached_property` for a function: results are kept on its first argument, and go when that does.

    A connection is passed over. The other arguments are told apart by `repr`, so they must be small values.
    A result should not refer to the first argument: only a garbage collection would then free the two.
    """
    name = f"{function.__module__}.{function.__qualname__}"

    @wraps(function)
    def kept(*args: P.args, **kwargs: P.kwargs) -> T:
        source, *others = (each for each in args if not isinstance(each, Connection))
        results = vars(source).get(name) or vars(source).setdefault(name, Cache(_VARIANTS))
        return results.get(repr((others, kwargs)), lambda: function(*args, **kwargs))

    return kept


def forget_everything() -> None:
    """Empty the package's caches in this process, since many hold responses.

    It finds each `Cache` and `functools` cache that is a module's global, but none in a closure or on a class.
    """
    for name, module in list(sys.modules.items()):
        if name.startswith("grading."):
            for value in list(vars(module).values()):
                if hasattr(type(value), "cache_clear"):
                    value.cache_clear()
