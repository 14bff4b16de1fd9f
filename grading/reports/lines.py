"""A line chart as plain values, with what it takes to draw it."""

from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd

# Okabe and Ito's palette, with grey for its black and yellow so that it shows on light and dark.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8a8f98", "#9467bd")
_DASHES = ((1, 0), (7, 3), (2, 3), (10, 3, 2, 3), (14, 5))


class Line(NamedTuple):
    name: str
    colour: str
    dashes: tuple[int, ...]
    points: pd.DataFrame


@dataclass(frozen=True, eq=False)
class LineChart:
    title: str
    note: str
    x_title: str
    y_title: str
    points: pd.DataFrame
    """line, x, y and spread."""
    percentages: bool

    @property
    def lines(self) -> list[Line]:
        groups = zip(self.points.groupby("line", sort=False), cycle(_COLOURS), cycle(_DASHES))
        return [
            Line(str(name), colour, dashes, rows.sort_values("x")) for (name, rows), colour, dashes in groups
        ]

    @property
    def x_ticks(self) -> list[float]:
        return _ticks(0, self.points["x"].max())

    @property
    def y_ticks(self) -> list[float]:
        y, spread = self.points["y"], self.points["spread"]
        return _ticks((y - spread).min(), (y + spread).max())


def _ticks(low: float, high: float) -> list[float]:
    """Two or more round numbers that enclose the range, none of them negative."""
    rough = (high - low) / 6 or 0.01
    power = 10.0 ** np.floor(np.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first, last = np.floor(round(low / step, 6)), np.ceil(round(high / step, 6))
    return [float(step * count) for count in np.arange(max(0, min(first, last - 1)), max(last, 1) + 1)]
