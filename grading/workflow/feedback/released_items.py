"""What a release's scheme says about one response: its points, and the feedback that applies to it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.evaluation import attempts
from grading.model.fitted import ERASED
from grading.scheme.applied import AppliedScheme
from grading.scheme.editable import Row, rows_of
from grading.scheme.rows import with_every_column
from grading.store import corrections, releases, schemes
from grading.store.releases import Release
from grading.workflow.results.standings import Standings
from grading.workflow.schemes import applied


@dataclass(frozen=True)
class Points:
    made: tuple[str, ...]
    missed: tuple[str, ...]
    """In an "any three" item these are the other points, and there are none once the marks are full."""


@dataclass(frozen=True, eq=False)
class ReleasedItem:
    item_id: str
    question: str
    full_marks: float
    weight: float
    treatment: str
    rows: tuple[Row, ...]
    scheme: AppliedScheme | None

    @cached_property
    def points(self) -> dict[str, float]:
        return {row.point: row.score for row in self.rows if row.point and row.score}

    @property
    def is_list(self) -> bool:
        return round(sum(self.points.values()), 9) > self.full_marks

    @cached_property
    def model_answers(self) -> list[str]:
        """The first wording of each point, or of the best whole answer. Later ones often come from examinees."""
        first: dict[str, str] = {}
        for row in [row for row in self.rows if row.point in self.points] or self._best_whole_answers:
            if row.decision_id is None and row.response != ERASED:
                margin = "" if row.tolerance in ("", "0") else f" ± {row.tolerance}"
                first.setdefault(row.point, row.response + margin)
        return list(first.values())

    def points_of(self, score: float, recorded: str) -> Points | None:
        """None if the item has no points, or they are unknown, as when a person gave 1 of 2 to the whole answer."""
        if not self.points or pd.isna(score):
            return None
        made = tuple(point for point in self.points if point in recorded.split(";"))
        is_full = score >= self.full_marks
        if is_full and not self.is_list:
            made = tuple(self.points)
        elif round(min(sum(self.points[point] for point in made), self.full_marks) - score, 9):
            return None
        return Points(made, () if is_full else tuple(point for point in self.points if point not in made))

    def feedback_on(self, response: str, score: float, points: Points | None, critical: str) -> list[str]:
        """The feedback on any wrong answer that the response gives, then the feedback on what it missed."""
        if not score < self.full_marks:
            return []
        found = [row for row in self.rows if row.critical and row.response == critical]
        if self.scheme and response.strip():
            judged = self.scheme.judge(response)
            lesser = (row for row in self.rows if not (row.point or row.critical) and row.score <= score)
            found += [row for row in lesser if judged.gives(row.response)]
        found += [row for row in self.rows if points and row.point in points.missed]
        found += [row for row in self._best_whole_answers if row.score > score]
        return list(dict.fromkeys(row.feedback for row in found if row.feedback))

    @cached_property
    def _best_whole_answers(self) -> list[Row]:
        wholes = [row for row in self.rows if row.score and not row.point]
        best = max((row.score for row in wholes), default=0)
        return [row for row in wholes if row.score == best]


def release_of(shown: Standings) -> Release:
    if shown.release is None:
        raise UserError("Feedback is made from a release. Release the results first.")
    return shown.release


def items_of(db: Connection, shown: Standings) -> list[ReleasedItem]:
    """The scheme is the release's, with each wording's feedback as it is now, so that staff can write it later."""
    key = with_every_column(releases.table(db, release_of(shown), "key"))
    schemes_applied, wordings = applied.by_item(db, shown.sitting, key), defaultdict(list)
    now = schemes.rows(db, shown.sitting.exam_id)
    feedback = dict(
        zip(zip(now["item_id"], now["point"], now["response"], strict=True), now["feedback"], strict=True)
    )
    for item_id, row in zip(key["item_id"], rows_of(key), strict=True):
        wordings[item_id].append(row)
    items = []
    for item in shown.items.to_dict("records"):
        item_id = item["item_id"]
        rows = tuple(
            row._replace(feedback=feedback.get((item_id, row.point, row.response), row.feedback))
            for row in wordings[item_id]
        )
        facts = {name: item[name] for name in ("item_id", "question", "full_marks", "weight", "treatment")}
        items.append(ReleasedItem(**facts, rows=rows, scheme=schemes_applied.get(item_id)))
    return items


def responses_of(db: Connection, shown: Standings) -> pd.DataFrame:
    """The responses of the attempts that count. Those of erased examinees are left out."""
    rows = attempts.chosen(shown.rows)
    return rows[~rows["response_id"].isin(corrections.erased_responses(db, shown.sitting))]


def by_item(rows: pd.DataFrame, item_ids: pd.Series) -> defaultdict[str, list[Any]]:
    """Each item's rows, as named tuples. A frame for each of a bank's thousands of items would be slow."""
    found = defaultdict(list)
    for item_id, row in zip(item_ids.tolist(), rows.astype(object).itertuples(index=False), strict=True):
        found[item_id].append(row)
    return found
