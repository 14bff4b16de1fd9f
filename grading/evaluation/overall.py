"""Figures that know no threshold, as the DAPT paper reports them."""

from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from grading.evaluation.calibration import calibration


@dataclass(frozen=True)
class Overall:
    """The figures cover every response. One with no suggestion counts as wrong, and is left out of kappa."""

    accuracy: float
    macro_f1: float
    weighted_f1: float
    balanced_accuracy: float
    overall_kappa: float
    quadratic_kappa: float
    brier: float
    ece: float


def overall(held_out: pd.DataFrame) -> Overall:
    from sklearn.metrics import cohen_kappa_score, f1_score, recall_score  # Slow to import.

    scores = held_out[["mark", "suggested_score"]].fillna(-1).to_numpy()
    levels, codes = np.unique(scores, return_inverse=True)
    truth, given = codes.reshape(-1, 2).T
    has_one = levels[given] >= 0
    defined = len(np.union1d(truth[has_one], given[has_one])) > 1
    calibrated = calibration(held_out)

    def kappa(weights: str | None) -> float:
        return float(cohen_kappa_score(truth[has_one], given[has_one], weights=weights)) if defined else nan

    return Overall(
        accuracy=float((truth == given).mean()),
        macro_f1=float(f1_score(truth, given, labels=np.flatnonzero(levels >= 0), average="macro")),
        weighted_f1=float(f1_score(truth, given, average="weighted", zero_division=0)),
        balanced_accuracy=float(recall_score(truth, given, labels=np.unique(truth), average="macro")),
        overall_kappa=kappa(None),
        quadratic_kappa=kappa("quadratic"),
        brier=calibrated.brier if calibrated else nan,
        ece=calibrated.ece if calibrated else nan,
    )
