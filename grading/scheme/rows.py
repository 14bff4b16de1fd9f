"""What a marking scheme says about each item."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

_RANGE = re.compile(r"\s*-?[\d.,]+\s*(?:[^\W\d]+\s+)?(?:to|bis|à|a|[-–])\s*-?[\d.,]+\s*[^\s\d]*\s*")


@dataclass(frozen=True)
class Wording:
    """One row of a scheme."""

    response: str
    score: float
    point: str = ""
    """Wordings with the same point earn it once. It is empty for a whole answer, or a part that earns nothing."""
    tolerance: str = ""
    """For a number: an amount in the wording's own unit, such as "0.5", or a percentage, such as "2%"."""
    critical: bool = False


@dataclass(frozen=True)
class ItemScheme:
    item_id: str
    full_marks: float
    wordings: tuple[Wording, ...]

    @property
    def points(self) -> dict[str, float]:
        return {wording.point: wording.score for wording in self.wordings if wording.point}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        return cls(
            fields["item_id"], fields["full_marks"], tuple(Wording(**row) for row in fields["wordings"])
        )


def item_schemes(key: pd.DataFrame | None) -> list[ItemScheme]:
    """Gather the items that have points, a tolerance, a range or a critical answer. Others have a plain key."""
    if key is None or "point" not in key:
        return []
    schemes = []
    for item_id, rows in key.groupby("item_id", sort=False):
        columns = rows[["response", "score", "point", "tolerance", "critical"]]
        wordings = tuple(Wording(**row) for row in columns.to_dict("records"))
        if any(w.point or w.tolerance or w.critical or _RANGE.fullmatch(w.response) for w in wordings):
            all_points = rows[rows["point"] != ""].groupby("point")["score"].max().sum()
            stated = rows["max_score"].max()
            full_marks = max(all_points, rows["score"].max()) if pd.isna(stated) else stated
            schemes.append(ItemScheme(str(item_id), float(full_marks), wordings))
    return schemes


def whole_answers(key: pd.DataFrame | None) -> pd.DataFrame | None:
    """Keep the rows that a model may take as references. An item with points has none, since its rows are parts."""
    if key is None or "point" not in key:
        return key
    return key[~key["item_id"].isin(key.loc[key["point"] != "", "item_id"])]
