"""Errors against human workload, at many thresholds at once.

These functions take a held-out frame: predictions, with `examinee_id`, `item_id` and the person's `mark`.
F1 and kappa are computed from running counts, so that a whole curve costs one pass; tests compare them with
scikit-learn's.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from grading.evaluation.intervals import Estimate, ratio, share_of
from grading.policy.thresholds import MATCHED, Thresholds, decide, is_held

_Tally = Callable[[np.ndarray], np.ndarray]
"""A tally counts the chosen responses that are matched: one row an examinee, one column a threshold."""


@dataclass(frozen=True)
class Figures:
    """How a model did at one threshold. Intervals are 95%, and NaN means undefined."""

    threshold: float
    examinees: int
    responses: int
    matched: int
    unmatched: int
    wrongly_credited: int
    wrongly_refused: int
    f1: float
    f1_low: float
    f1_high: float
    macro: bool
    """Whether F1 is the mean over score levels, as it is beyond two, and not that of full credit."""
    kappa: float
    agreement: float
    agreement_low: float
    agreement_high: float


def curve(held_out: pd.DataFrame, stops: np.ndarray, rules: Thresholds) -> pd.DataFrame:
    """One row for each overall threshold in `stops`, ascending. The rest is as `rules` set it.

    The columns are the fields of `Figures`, and `_low` and `_high` ends for the three counts.
    """
    tally = tally_of(held_out, stops, rules)
    mark, suggested = held_out["mark"].to_numpy(float), held_out["suggested_score"].to_numpy(float)
    levels = np.unique(np.concatenate([mark, suggested[~np.isnan(suggested)]]))
    matched = tally(np.ones(len(mark), dtype=bool))
    everything = held_out.groupby("examinee_id", sort=False).size().to_numpy()[:, None] + 0 * matched

    columns: dict[str, object] = {
        "threshold": stops,
        "examinees": len(matched),
        "responses": len(held_out),
        "matched": matched.sum(axis=0),
        "macro": len(levels) > 2,
        "kappa": _kappa(tally, mark, suggested, levels),
    }
    for name, hits, trials in [
        ("unmatched", everything - matched, everything),
        ("wrongly_credited", tally(suggested > mark), matched),
        ("wrongly_refused", tally(suggested < mark), matched),
    ]:
        share, total = share_of(hits, trials), trials.sum(axis=0)
        columns |= _with_interval(name, Estimate(hits.sum(axis=0), share.low * total, share.high * total))
    columns |= _with_interval("f1", _f1(tally, mark, suggested, levels))
    return pd.DataFrame(columns | _with_interval("agreement", share_of(tally(suggested == mark), matched)))


def _with_interval(name: str, estimate: Estimate) -> dict[str, np.ndarray]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def figures(held_out: pd.DataFrame, thresholds: Thresholds) -> Figures:
    row = curve(held_out, np.array([thresholds.overall]), thresholds)
    return Figures(**row[list(Figures.__dataclass_fields__)].to_dict("records")[0])


def by_item(held_out: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """Counts for each item: item_id, responses, matched, unmatched, wrongly_credited, wrongly_refused."""
    decided = decide(held_out, thresholds)
    flags = pd.DataFrame(
        {
            "responses": 1,
            "matched": decided["status"] == MATCHED,
            "unmatched": decided["status"] != MATCHED,
            "wrongly_credited": decided["score"] > decided["mark"],
            "wrongly_refused": decided["score"] < decided["mark"],
        }
    )
    return flags.groupby(decided["item_id"], sort=False).sum().reset_index()


def errors(held_out: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """The matched responses whose score is not the person's mark, the most confident first."""
    decided = decide(held_out, thresholds)
    wrong = decided[(decided["status"] == MATCHED) & (decided["score"] != decided["mark"])]
    return wrong.sort_values("confidence", ascending=False, kind="stable")


def stopped_by_guards(held_out: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """What would be matched but for a guard, on or not. It `catches` a wrong score, or `costs` a right one.

    Each catch is also either `wrongly_credited` or `wrongly_refused`.
    """
    decided = decide(held_out, replace(thresholds, guards=False))
    stopped = decided[(decided["status"] == MATCHED) & is_held(decided, replace(thresholds, guards=True))]
    excess = stopped["score"] - stopped["mark"]
    return stopped.assign(
        catches=excess != 0, costs=excess == 0, wrongly_credited=excess > 0, wrongly_refused=excess < 0
    )


def tally_of(held_out: pd.DataFrame, stops: np.ndarray, rules: Thresholds) -> _Tally:
    confidence = held_out["confidence"].to_numpy(float)
    own = held_out["item_id"].map(dict(rules.by_item)).to_numpy(float)
    # A response is matched at the first `reach` stops.
    reach = np.searchsorted(stops, confidence, side="right")
    reach = np.where(np.isnan(own), reach, np.where(confidence >= own, len(stops), 0))
    reach[is_held(held_out, rules).to_numpy(bool)] = 0
    examinee, names = pd.factorize(held_out["examinee_id"])
    shape = (len(names), len(stops) + 1)
    cell = examinee * shape[1] + reach

    def tally(chosen: np.ndarray) -> np.ndarray:
        counts = np.bincount(cell[chosen], minlength=shape[0] * shape[1]).reshape(shape)
        return counts[:, :0:-1].cumsum(axis=1)[:, ::-1]

    return tally


def _f1(tally: _Tally, mark: np.ndarray, suggested: np.ndarray, levels: np.ndarray) -> Estimate:
    """F1 = 2J / (1 + J), where J = TP / (TP + FP + FN) is a share and so has a binomial interval."""
    if len(levels) <= 2:
        levels = np.array([levels.max(initial=0) or 1])
    sides = [(mark == level, suggested == level) for level in levels]
    jaccard = np.array([share_of(tally(marked & given), tally(marked | given)) for marked, given in sides])
    f1 = 2 * jaccard / (1 + jaccard)
    return Estimate(*ratio(np.nansum(f1, axis=0), (~np.isnan(f1)).sum(axis=0)))


def _kappa(tally: _Tally, mark: np.ndarray, suggested: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Cohen's (1960) kappa is (observed - chance) / (1 - chance) agreement."""

    def count(chosen: np.ndarray) -> np.ndarray:
        return tally(chosen).sum(axis=0)

    total = count(np.ones(len(mark), dtype=bool))
    chance = sum(count(mark == level) * count(suggested == level) for level in levels)
    return ratio(total * count(mark == suggested) - chance, total**2 - chance)
