"""What a cohort got wrong in each item, for those who teach it. It names no examinee."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from statistics import fmean, mode
from typing import Any

from grading.store.database.transactions import reading
from grading.workflow.access.rights import Role, needs
from grading.workflow.feedback import released_items
from grading.workflow.feedback.disclosure import name_hider
from grading.workflow.feedback.released_items import ReleasedItem
from grading.workflow.results.standings import Standings
from grading.workflow.schemes import pictures

MOST_LISTED = 5
_OF_AN_ANSWER = ["answer_id", "response", "score", "points", "critical"]


@dataclass(frozen=True)
class WrongAnswer:
    response: str
    """Its commonest spelling."""
    score: float
    examinees: int
    is_dangerous: bool


@dataclass(frozen=True)
class ItemReview:
    item: ReleasedItem
    examinees: int
    """How many have a score for it."""
    mean: float
    full: int
    blank: int
    wrong: list[WrongAnswer]
    """The commonest written answers that lost marks."""
    other_wrong: int
    """How many examinees lost marks with a written answer that is not listed."""
    missed: list[tuple[str, int]]
    """Each point that was missed, and by how many of the `known` examinees, most missed first."""
    made: list[tuple[str, int]]
    """Each point, and how many of the `known` examinees made it, most made first."""
    known: int
    """For how many examinees it is known which points they made."""
    pictures: list[tuple[str, str]]


@needs(Role.ADMINISTRATOR)
def reviews(shown: Standings) -> list[ItemReview]:
    with reading() as db:
        items, rows = released_items.items_of(db, shown), released_items.responses_of(db, shown)
        hide_names = name_hider(db, shown.sitting)
        shown_with = {
            item.item_id: pictures.for_report(db, shown.sitting.exam_id, item.item_id) for item in items
        }
    rows = rows.dropna(subset="score")
    of_item = released_items.by_item(rows[_OF_AN_ANSWER], rows["item_id"])
    return [_review(item, of_item[item.item_id], hide_names, shown_with[item.item_id]) for item in items]


def _review(
    item: ReleasedItem, rows: list[Any], hide_names: Callable[[str], str], its_pictures: list[tuple[str, str]]
) -> ItemReview:
    """`rows` are named tuples of `_OF_AN_ANSWER`."""
    lost = [row for row in rows if row.response.strip() and row.score < item.full_marks]
    meanings, groups = item.scheme.meanings if item.scheme else {}, defaultdict(list)
    for row in lost:
        groups[meanings.get(row.answer_id, row.answer_id), row.score].append(row)
    wrong = [
        WrongAnswer(
            hide_names(mode(row.response for row in alike)),
            alike[0].score,
            len(alike),
            any(row.critical for row in alike),
        )
        for alike in sorted(groups.values(), key=len, reverse=True)[:MOST_LISTED]
    ]
    known = [points for row in rows if (points := item.points_of(row.score, row.points))]
    return ItemReview(
        item,
        examinees=len(rows),
        mean=fmean(row.score for row in rows) if rows else nan,
        full=sum(row.score >= item.full_marks for row in rows),
        blank=sum(not row.response.strip() for row in rows),
        wrong=wrong,
        other_wrong=len(lost) - sum(answer.examinees for answer in wrong),
        missed=Counter(point for points in known for point in points.missed).most_common(),
        made=Counter(
            {point: sum(point in each.made for each in known) for point in item.points}
        ).most_common(),
        known=len(known),
        pictures=its_pictures,
    )
