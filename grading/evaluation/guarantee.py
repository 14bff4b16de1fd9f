"""The most permissive threshold that marks can guarantee.

Learn then Test (Angelopoulos, Bates, Candès, Jordan and Lei, 2021), with fixed-sequence testing: thresholds are
tried from strict to permissive, each with an exact binomial bound, and the first that fails ends the search. An
order fixed without looking at the marks keeps the chance of a false promise within the limit, however many
thresholds there are.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy  # It loads `special` on first use, and so not at the start.

from grading.common.errors import UserError
from grading.evaluation.intervals import design_effect, ratio
from grading.evaluation.tradeoff import tally_of
from grading.policy.thresholds import Thresholds

STOPS = np.arange(0, 1001) / 1000
_MOST_MARKS = 1_000_000
_USUAL_START = 0.4


@dataclass(frozen=True)
class Promise:
    """Limits are shares of the responses that the machine scores."""

    max_error: float = 0.02
    confidence: float = 0.95
    max_credited: float | None = None
    """A separate limit on wrongly credited answers."""
    max_refused: float | None = None
    """A separate limit on wrongly refused answers."""

    @property
    def limits(self) -> list[float]:
        return [limit for limit in (self.max_error, self.max_credited, self.max_refused) if limit is not None]

    def __post_init__(self) -> None:
        if not (all(0 < limit < 1 for limit in self.limits) and 0.5 <= self.confidence < 1):
            raise UserError(
                "A limit must be above 0 and below 100 in 100, and how sure from 50% to below 100%."
            )


@dataclass(frozen=True)
class GuaranteeResult:
    """The counts are at `threshold`; or, if none qualifies, at the one that came closest."""

    threshold: float | None
    examinees: int
    responses: int
    matched: int
    wrong: int
    wrongly_credited: int
    effective: int
    """How many independent responses the matched ones are worth."""
    more_marks: int | None = None
    """If no threshold qualifies: about how many more marks the next try would take, or None if no number would."""
    strictest: float | None = None
    """Where the search began. Every threshold from `threshold` up to this one passed."""

    @property
    def wrongly_refused(self) -> int:
        return self.wrong - self.wrongly_credited

    def covers(self, threshold: float) -> bool:
        lowest = self.threshold
        return lowest is not None and lowest <= threshold <= (self.strictest or lowest)


def find_guarantee(
    marked: pd.DataFrame, rules: Thresholds, promise: Promise, *, stops: np.ndarray = STOPS, attempt: int = 1
) -> GuaranteeResult:
    """`marked` is a held-out frame that played no part in choosing the model or `rules`, whose overall
    threshold is ignored. The n-th `attempt` may fail only one n-th as often."""
    risk = (1 - promise.confidence) / attempt
    tally = tally_of(marked, stops, rules)
    suggested, mark = marked["suggested_score"].to_numpy(float), marked["mark"].to_numpy(float)
    trials = tally(np.ones(len(marked), bool))
    wrong, credited = tally(suggested != mark), tally(suggested > mark)
    matched = trials.sum(axis=0)
    effect = np.maximum(design_effect(wrong, trials), _expected_effect(marked, trials))
    size = matched / effect
    limits = [
        (wrong, promise.max_error),
        (credited, promise.max_credited),
        (wrong - credited, promise.max_refused),
    ]
    tests = [(ratio(hits.sum(axis=0), matched), limit) for hits, limit in limits if limit]

    passes = np.all([upper_bound(rate * size, size, risk) <= limit for rate, limit in tests], axis=0)
    needed = fewest_marks(min(limit for _, limit in tests), risk)
    stop = start = _first_stop(matched, len(marked), needed)
    while stop > 0 and passes[stop] and passes[stop - 1]:
        stop -= 1

    def found(at: int) -> GuaranteeResult:
        counts = (matched, wrong.sum(axis=0), credited.sum(axis=0), size)
        return GuaranteeResult(
            float(stops[at]), len(trials), len(marked), *(int(values[at]) for values in counts)
        )

    def shortfall(at: int) -> float:
        next_risk = (1 - promise.confidence) / (attempt + 1)
        wanted = max(fewest_marks(limit, next_risk, float(np.nan_to_num(rate[at]))) for rate, limit in tests)
        return len(marked) * (wanted - size[at]) / size[at] if size[at] else math.inf

    if passes[start]:
        return replace(found(stop), strictest=float(stops[start]))
    # With more marks the search could start further to the strict end, where errors may be rarer.
    stricter = start + np.unique(matched[start:], return_index=True)[1]
    hopeful = [at for at in stricter if matched[at] >= _USUAL_START * len(marked) and not passes[at]]
    best = min([start, *hopeful], key=shortfall)
    more = shortfall(best)
    return replace(found(best), threshold=None, more_marks=math.ceil(more) if more < _MOST_MARKS else None)


def upper_bound(errors: np.ndarray | float, size: np.ndarray | float, risk: float) -> np.ndarray:
    """Clopper and Pearson's one-sided bound on a share. 1 where there is nothing to go on."""
    return np.nan_to_num(scipy.special.betaincinv(errors + 1, size - errors, 1 - risk), nan=1.0)


def fewest_marks(limit: float, risk: float, rate: float = 0.0) -> float:
    """The fewest independent checks, wrong at this rate, that would put the bound within the limit."""
    if upper_bound(rate * _MOST_MARKS, _MOST_MARKS, risk) > limit:
        return math.inf
    return bisect_left(
        range(_MOST_MARKS), True, lo=1, key=lambda n: bool(upper_bound(rate * n, n, risk) <= limit)
    )


def _first_stop(matched: np.ndarray, responses: int, needed: float) -> int:
    """The strictest threshold that matches enough responses to be able to pass. No mark is looked at.

    A stricter start would fail for want of numbers, and end the search before it began.
    """
    enough = min(max(needed, min(3 * needed, _USUAL_START * responses)), matched[0])
    return int(np.flatnonzero(matched >= enough)[-1])


def _expected_effect(marked: pd.DataFrame, trials: np.ndarray) -> np.ndarray:
    """Kish's 1 + (m - 1) * rho, with rho from the errors of every suggestion, matched or not.

    A strict threshold leaves too few errors to show whether they bunch in some examinees.
    """
    wrong = (marked["suggested_score"] != marked["mark"]).groupby(marked["examinee_id"])
    sizes = wrong.size().to_numpy()
    rho = ratio(design_effect(wrong.sum().to_numpy(), sizes) - 1, _cluster_size(sizes) - 1)
    return np.fmax(1 + (_cluster_size(trials) - 1) * np.fmin(np.nan_to_num(rho), 1), 1)


def _cluster_size(counts: np.ndarray) -> np.ndarray:
    return ratio((counts**2).sum(axis=0), counts.sum(axis=0))
