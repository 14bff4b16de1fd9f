from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grading.evaluation.fairness import Share
from grading.reports import figures
from grading.reports.histogram import MOST_BARS, histogram


def test_figures_carry_their_denominator_and_never_round_to_none():
    assert figures.share(Share(12, 1254, 0.005, 0.017)) == "12 of 1,254: 1.0% (0.5% to 1.7%)"
    assert figures.share(Share(0, 0, nan, nan)) == figures.out_of(0, 0) == "0 of 0"
    assert figures.out_of(1, 100_000) == "1 of 100,000 (<0.1%)"
    assert [figures.number(x) for x in (7.25, 0.1 + 0.2, 1200.0, nan)] == [
        "7.25",
        "0.3",
        "1,200",
        "not defined",
    ]


def test_half_marks_each_get_a_bar():
    chart = histogram(np.array([1, 1.5, 1.5, 2.5]))
    assert chart.exact
    assert [(bar.start, bar.count) for bar in chart.bars] == [(1, 1), (1.5, 2), (2, 0), (2.5, 1)]


@given(
    st.lists(st.integers(0, 400), min_size=1), st.integers(0, 400), st.sampled_from([1, 2, 4, 10, 40, 100])
)
def test_those_who_reach_the_line_are_drawn_on_its_right(points, line, scale):
    values, line = np.array(points) / scale, line / scale
    chart = histogram(values, line)
    first = chart.place(line) * len(chart.bars)
    assert first == pytest.approx(round(first))
    assert sum(bar.count for bar in chart.bars[round(first) :]) == (values >= line).sum()
    assert sum(bar.count for bar in chart.bars) == len(values)
    assert len(chart.bars) <= MOST_BARS + 1
