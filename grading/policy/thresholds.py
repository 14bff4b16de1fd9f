"""Which predictions the machine may score."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from grading.common.errors import UserError

MATCHED = "matched"
UNMATCHED = "unmatched"


@dataclass(frozen=True)
class Thresholds:
    """All that a policy sets besides its model, which brings its own version of the guards."""

    overall: float
    by_item: Mapping[str, float] = field(default_factory=dict)
    guards: bool = True
    unguarded: frozenset[str] = frozenset()
    """The items for which guards are switched off."""

    def __post_init__(self) -> None:
        for value in (self.overall, *self.by_item.values()):
            if not 0 <= value <= 1:
                raise UserError(f"The threshold {value:g} is out of range. Choose one from 0 to 1.")

    def of(self, item_ids: pd.Series) -> pd.Series:
        return item_ids.map(dict(self.by_item)).astype(float).fillna(self.overall)


def is_held(predictions: pd.DataFrame, thresholds: Thresholds) -> pd.Series:
    """Whether a person must mark each response, however confident the model is."""
    guarded = (
        (predictions["guard"] != "") & ~predictions["item_id"].isin(thresholds.unguarded) & thresholds.guards
    )
    return guarded | (predictions["hold"] != "") | predictions["suggested_score"].isna()


def decide(predictions: pd.DataFrame, thresholds: Thresholds, measure: str = "confidence") -> pd.DataFrame:
    """Add `status` and `score` to predictions that have an `item_id`, and make `reason` explain the status.

    `score` is NaN for an unmatched response, never zero. `measure` is the model's word for its confidence.
    """
    limits = thresholds.of(predictions["item_id"])
    held = is_held(predictions, thresholds)
    why_held = predictions["hold"].where(predictions["hold"] != "", predictions["guard_reason"])
    matched = ~held & (predictions["confidence"] >= limits)
    too_low = limits.map({t: f"Its {measure} is below the threshold of {t:g}." for t in limits.unique()})
    return predictions.assign(
        status=matched.map({True: MATCHED, False: UNMATCHED}),
        score=predictions["suggested_score"].where(matched),
        reason=predictions["reason"].where(matched, why_held.where(held, too_low)),
    )
