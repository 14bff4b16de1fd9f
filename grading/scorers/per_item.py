"""What is worked out once for an item, and let go when the next item comes."""

from collections.abc import Callable
from typing import Generic, TypeVar

from grading.values.references import Item

T = TypeVar("T")


class PerItem(Generic[T]):
    """Items are scored one after another, and the indexes of all of a large exam's would take gigabytes."""

    def __init__(self, make: Callable[[Item], T]) -> None:
        self._make = make
        self._latest: tuple[Item, T] | None = None

    def __call__(self, item: Item) -> T:
        latest = self._latest
        if latest is None or latest[0] is not item:
            self._latest = latest = item, self._make(item)
        return latest[1]
