"""`python -m benchmarks growth`, with work that is counted in place of timed."""

import random

import pytest

from benchmarks import growth
from grading.guards.registry import VERSIONS


def test_linear_work_gives_one_and_quadratic_work_the_ratio_of_lengths(monkeypatch):
    monkeypatch.setattr(growth, "_seconds", lambda work: work())
    steps = {
        name: lambda texts, power=power: lambda: sum(len(text) ** power for text in texts)
        for name, power in [("linear", 1), ("quadratic", 2)]
    }
    figures = growth.measure(steps, {1000: 2, 10_000: 1, 20_000: 1}, random.Random(0))
    assert (figures["linear_tenfold"], figures["linear_limit"]) == pytest.approx((1, 1), rel=0.1)
    assert (figures["quadratic_tenfold"], figures["quadratic_limit"]) == pytest.approx((10, 2), rel=0.1)
    assert figures["worst_limit_case"].startswith("quadratic")


def test_every_guard_is_asked_under_a_name_of_its_own():
    steps = dict(growth.guard_steps())
    assert len(steps) == sum(len({*each.guards, *each.once_proved}) + 1 for each in VERSIONS.values())
    assert all(step(["aspirin then heparin at once"])() for step in steps.values())
