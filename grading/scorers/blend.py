"""How acta-plus weighs its evidence for each score against the others.

Each score level k of an item gets a sum of signals, and the probabilities are their softmax:

    z[k] = a * log p[k] + b * s[k]

p is the item's classifier, and s[k] the similarity to the nearest reference with score k. With two levels, the second
term is b times the margin between the nearest right and the nearest wrong reference.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

USUAL_WEIGHTS = np.array([0.42, 5.0])
"""These were chosen on validation data. Calibration starts here, and with few marks stays near."""
SPREAD = 0.35
"""The prior's standard deviation, as a share of each usual weight."""


def signals(
    log_chances: np.ndarray, similarity: np.ndarray, scores: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """The result is texts by levels by signals. `scores` are the references', NaN for those that must not count."""
    nearest = np.stack([similarity[:, scores == level].max(axis=1) for level in levels], axis=1)
    return np.stack([log_chances, nearest], axis=2)


def log_probabilities(found: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return log_softmax(found @ weights, axis=1)


def calibrate(items: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The most probable weights, given each item's `signals` and its counts of marks, texts by levels."""

    def loss(weights: np.ndarray) -> float:
        prior = np.sum(((weights / USUAL_WEIGHTS - 1) / SPREAD) ** 2) / 2
        return prior - sum(np.sum(marks * log_probabilities(found, weights)) for found, marks in items)

    return minimize(loss, USUAL_WEIGHTS, bounds=[(0, None)] * len(USUAL_WEIGHTS)).x
