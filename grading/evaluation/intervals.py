"""Intervals for shares of responses, allowing for one examinee's responses being alike.

Counts come as arrays with one row an examinee. Further axes, such as thresholds, are computed side by side.
"""

from typing import NamedTuple

import numpy as np
import scipy  # It loads `special` on first use, and so not at the start.

TAIL = 0.025


class Estimate(NamedTuple):
    """A value with its 95% interval. All three are NaN where the value is undefined."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """A zero denominator gives NaN, with no warning."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def design_effect(hits: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The variance of the share between examinees over what independent responses would give; at least 1."""
    total = trials.sum(axis=0)
    share = ratio(hits.sum(axis=0), total)
    examinees = (trials > 0).sum(axis=0)
    clustered = ratio(examinees, examinees - 1) * ((hits - share * trials) ** 2).sum(axis=0)
    return np.fmax(ratio(clustered, total * share * (1 - share)), 1)


def share_of(hits: np.ndarray, trials: np.ndarray) -> Estimate:
    """The exact binomial (Clopper-Pearson) interval, on a sample size divided by the design effect.

    Unlike a bootstrap, it does not claim certainty when no error was seen.
    """
    effect = design_effect(hits, trials)
    k, n = hits.sum(axis=0) / effect, trials.sum(axis=0) / effect
    low = np.where(k == 0, 0, scipy.special.betaincinv(k, n - k + 1, TAIL))
    high = np.where(k == n, 1, scipy.special.betaincinv(k + 1, n - k, 1 - TAIL))
    return Estimate(ratio(k, n), np.where(n == 0, np.nan, low), np.where(n == 0, np.nan, high))
