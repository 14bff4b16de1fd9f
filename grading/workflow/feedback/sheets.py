"""What each examinee is told. Whatever is hidden from them is left out here, before any file is made."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import nan
from typing import Any

from sqlalchemy import Connection

from grading.evaluation import attempts
from grading.evaluation.fairness import FEWEST_EXAMINEES
from grading.evaluation.totals import CREDITED, WITHDRAWN
from grading.model.fitted import ERASED
from grading.reports.figures import counted, number
from grading.store import marks
from grading.store.database.transactions import reading
from grading.store.marks import Kind
from grading.workflow.access.rights import Role, needs
from grading.workflow.feedback import released_items
from grading.workflow.feedback.disclosure import Disclosure, name_hider
from grading.workflow.feedback.released_items import Points, ReleasedItem
from grading.workflow.results.standings import Standings
from grading.workflow.schemes import pictures

DANGEROUS = "The examiners judged this answer dangerous."
POINTS_UNKNOWN = "It was marked as a whole, so which points it made was not recorded."
_OF_AN_ANSWER = ["examinee_id", "answer_id", "response", "score", "points", "critical"]
_TREATMENTS = {
    WITHDRAWN: "This item was withdrawn, and counts in nobody's total.",
    CREDITED: "Everyone was given full marks for this item.",
}


@dataclass(frozen=True)
class Question:
    """An item as every examinee sees it."""

    title: str
    text: str
    pictures: list[tuple[str, str]] = field(repr=False)
    """As `pictures.for_report` gives them."""
    full_marks: float
    note: str
    model_answers: list[str]
    is_list: bool


@dataclass(frozen=True)
class MarkedAnswer:
    response: str | None
    """None if the examinee has no response to the item."""
    score: float = nan
    is_dangerous: bool = False
    made: str = ""
    missed: str = ""
    """The points by name, or only how many if model answers are hidden."""
    note: str = ""
    feedback: Sequence[str] = ()
    comments: Sequence[str] = ()


@dataclass(frozen=True)
class Topic:
    name: str
    mean: float
    """It is NaN in a small cohort, where someone could work out others' scores from it."""


@dataclass(frozen=True)
class Sheet:
    examinee_id: str
    total: float
    out_of: float
    result: str
    topic_scores: list[float]
    topics_out_of: list[float]
    answers: dict[int, MarkedAnswer]
    """By position in `Feedback.questions`, in order. An item that the examinee was not given has none."""


@dataclass(frozen=True)
class Feedback:
    """Each sheet has a score for each of `topics`, in their order."""

    disclosure: Disclosure
    questions: list[Question]
    topics: list[Topic]
    examinees: int
    mean_total: float
    """It is NaN in a small cohort."""
    sheets: list[Sheet]


@needs(Role.ADMINISTRATOR)
def of(shown: Standings, disclosure: Disclosure) -> Feedback:
    with reading() as db:
        items, rows = released_items.items_of(db, shown), released_items.responses_of(db, shown)
        questions = [_question(db, shown, item, place, disclosure) for place, item in enumerate(items, 1)]
        comments, hide_names = _comments(db, shown), cache(name_hider(db, shown.sitting))
    unanswered = (
        {} if attempts.has_own_papers(shown.rows) else dict.fromkeys(range(len(items)), MarkedAnswer(None))
    )
    answers = {examinee_id: unanswered.copy() for examinee_id in rows["examinee_id"].unique()}
    of_item = released_items.by_item(rows[_OF_AN_ANSWER], rows["item_id"])
    for at, item in enumerate(items):
        for examinee_id, answer in _answers(item, of_item[item.item_id], disclosure, comments, hide_names):
            answers[examinee_id][at] = answer
    totals, topics = shown.totals.set_index("examinee_id"), shown.topics
    sheets = [
        Sheet(examinee_id, total, out_of, result or "", scores, scores_out_of, answers[examinee_id])
        for (examinee_id, total, out_of, result), scores, scores_out_of in zip(
            totals.loc[list(answers), ["total", "out_of", "result"]].itertuples(),
            topics.by_examinee.loc[list(answers)].to_numpy().tolist(),
            topics.out_of.loc[list(answers)].to_numpy().tolist(),
            strict=True,
        )
    ]
    is_large = len(totals) >= FEWEST_EXAMINEES
    cohort = [Topic(str(name), row["mean"] if is_large else nan) for name, row in topics.cohort.iterrows()]
    return Feedback(
        disclosure,
        questions,
        cohort,
        len(totals),
        totals["total"].mean() if is_large else nan,
        sheets,
    )


def _question(
    db: Connection, shown: Standings, item: ReleasedItem, place: int, disclosure: Disclosure
) -> Question:
    weighted = (
        ""
        if item.weight == 1
        else f"In your total, this item's marks are multiplied by {number(item.weight)}."
    )
    return Question(
        disclosure.title_of(item, place),
        item.question if disclosure.questions else "",
        pictures.for_report(db, shown.sitting.exam_id, item.item_id) if disclosure.questions else [],
        item.full_marks,
        _TREATMENTS.get(item.treatment, weighted),
        item.model_answers if disclosure.model_answers else [],
        item.is_list,
    )


def _comments(db: Connection, shown: Standings) -> dict[int, list[str]]:
    """Each answer's comments for examinees, as they are now, so that one which was taken back is not sent."""
    made, found = marks.decisions(db, shown.sitting), defaultdict(list)
    meant = made[(made["kind"] == Kind.FEEDBACK) & (made["why"] != ERASED)]
    for answer_id, comment in meant[["answer_id", "why"]].drop_duplicates().itertuples(index=False):
        found[answer_id].append(comment)
    return found


def _answers(
    item: ReleasedItem,
    rows: list[Any],
    disclosure: Disclosure,
    comments: dict[int, list[str]],
    hide_names: Callable[[str], str],
) -> list[tuple[str, MarkedAnswer]]:
    """`rows` are tuples of `_OF_AN_ANSWER`."""

    @cache
    def marked(answer_id: int, response: str, score: float, recorded: str, critical: str) -> MarkedAnswer:
        def allowed(texts: Sequence[str]) -> list[str]:
            return [text for text in texts if disclosure.allows(text, item, response)]

        points = item.points_of(score, recorded)
        return MarkedAnswer(
            response,
            score,
            bool(critical),
            *_in_words(item, points, score, are_named=disclosure.model_answers),
            POINTS_UNKNOWN if item.points and points is None and score < item.full_marks else "",
            allowed(item.feedback_on(response, score, points, critical)),
            [hide_names(comment) for comment in allowed(comments.get(answer_id, []))],
        )

    return [(examinee_id, marked(*facts)) for examinee_id, *facts in rows]


def _in_words(item: ReleasedItem, points: Points | None, score: float, *, are_named: bool) -> tuple[str, str]:
    """The points made and those missed. A point's name is often its model answer, such as "gallstones"."""
    if points is None:
        return "", ""
    made, missed = (
        "; ".join(some) if are_named else counted(len(some), "point") for some in (points.made, points.missed)
    )
    if item.is_list:
        lost = item.full_marks - score
        worth = f"{number(lost)} {'mark' if lost == 1 else 'marks'}"
        missed = f"{worth}. You could also have given: {missed}" if are_named else worth
    return made if points.made else "", missed if points.missed else ""
