"""Whether a classifier's probabilities can be taken at their word."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from grading.values.predictions import Basis, Evidence

BINS = 10


@dataclass(frozen=True, eq=False)
class Calibration:
    responses: int
    brier: float
    ece: float
    bins: pd.DataFrame
    """The reliability diagram: mean `confidence`, `accuracy` and `responses` for each tenth that has any."""


def calibration(held_out: pd.DataFrame) -> Calibration | None:
    """Over every response that a classifier judged, matched or not; None if there are none. Needs `evidence`."""
    rows = held_out[held_out["basis"].isin([Basis.CLASSIFIER, Basis.BLEND])]
    if rows.empty:
        return None
    bins = reliability(rows["confidence"].to_numpy(), (rows["suggested_score"] == rows["mark"]).to_numpy())
    return Calibration(len(rows), _brier(rows), expected_calibration_error(bins), bins)


def reliability(confidence: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    tenth = np.clip(np.ceil(confidence * BINS), 1, BINS)
    groups = pd.DataFrame({"confidence": confidence, "accuracy": correct.astype(float)}).groupby(tenth)
    return groups.mean().assign(responses=groups.size()).reset_index(drop=True)


def expected_calibration_error(bins: pd.DataFrame) -> float:
    """Guo and others (2017): the gap between confidence and accuracy, averaged over bins by their size."""
    return float(np.average((bins["accuracy"] - bins["confidence"]).abs(), weights=bins["responses"]))


def _brier(rows: pd.DataFrame) -> float:
    """Halved, so that it runs from 0 to 1 and is the usual binary score when there are two levels."""
    from sklearn.metrics import brier_score_loss  # Slow to import, and most pages never need it.

    given = pd.DataFrame([dict(Evidence.from_json(text).probabilities) for text in rows["evidence"]])
    levels = sorted({0.0, 1.0, *given.columns, *rows["mark"]})
    given = given.reindex(columns=levels).fillna(0).to_numpy()
    truth = np.searchsorted(levels, rows["mark"])
    probabilities = given / given.sum(axis=1, keepdims=True)
    return float(brier_score_loss(truth, probabilities, labels=range(len(levels)), scale_by_half=True))
