"""Frames that are slow to read and never change, kept for the next page."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

import pandas as pd


class Recent:
    """Unlike `functools.lru_cache`, it lets the caller read a missing frame in its own transaction."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._frames: OrderedDict[Hashable, pd.DataFrame] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, read: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """`key` must name everything that the frame depends on."""
        found = self._frames.get(key)
        if found is None:
            found = read()
        with self._lock:
            self._frames[key] = found
            self._frames.move_to_end(key)
            if len(self._frames) > self._most:
                self._frames.popitem(last=False)
        return found.copy(deep=False)

    def cache_clear(self) -> None:
        with self._lock:
            self._frames.clear()


def forget_everything() -> None:
    """Empty every `Recent` and `functools` cache of the package in this process. Many hold responses."""
    for name, module in list(sys.modules.items()):
        if name.startswith("grading."):
            for value in list(vars(module).values()):
                if hasattr(type(value), "cache_clear"):
                    value.cache_clear()
