"""A histogram's geometry, which the `histogram` macro in `parts.html` draws as SVG."""

from dataclasses import dataclass
from itertools import count

import numpy as np

MOST_BARS = 21


@dataclass(frozen=True)
class Bar:
    """A bar counts the values from `start` to below the next bar's start."""

    start: float
    count: int


@dataclass(frozen=True)
class Histogram:
    bars: tuple[Bar, ...]
    width: float
    exact: bool
    """Whether every value is its bar's start, as whole and half marks are when there are few."""

    def place(self, value: float) -> float:
        """A value's position, from 0 at the left of the first bar to 1 at the right of the last."""
        steps = round((value - self.bars[0].start) / self.width, 9)
        # Between exact bars, so that all who reach the value are on its right.
        return (np.ceil(steps) if self.exact else steps) / len(self.bars)


def histogram(values: np.ndarray, line: float | None = None) -> Histogram:
    """There must be a value. The bars span `line` too, and none has values from both sides of it."""
    spanned = np.append(values, [] if line is None else [line])
    finest = 1 if (values % 1 == 0).all() else 0.5
    widths = (step * 10.0**power for power in count(-1) for step in (1, 2, 5))
    width = next(w for w in widths if w >= finest and np.ptp(spanned) / w < MOST_BARS)
    exact = bool((values % width == 0).all()) and width == finest
    origin = 0 if exact or line is None else line
    steps = np.floor(((spanned - origin) / width).round(9)).astype(int)
    counts = np.bincount(steps[: len(values)] - steps.min(), minlength=np.ptp(steps) + 1)
    bars = [Bar(origin + (steps.min() + place) * width, int(n)) for place, n in enumerate(counts)]
    return Histogram(tuple(bars), width, exact)
