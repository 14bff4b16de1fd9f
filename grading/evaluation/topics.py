"""Sub-scores by topic: each examinee's, the cohort's, and how reliable each topic's are."""

from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from grading.evaluation import totals
from grading.evaluation.totals import COUNTS, CREDITED, WITHDRAWN

FEWEST_ITEMS = 3
"""On fewer items, a topic's alpha says more about those items than about the topic, so none is given."""
_PLACES = 9
_COHORT = ["topic", "items", "possible", "examinees", "mean", "deviation", "reliability", "sem"]


@dataclass(frozen=True, eq=False)
class TopicScores:
    by_examinee: pd.DataFrame
    """One row an examinee, indexed by examinee_id, and one column a topic.

    A score is weighted as the total is. It is NaN while a response of that topic has no score.
    """
    out_of: pd.DataFrame
    """The same table of the full marks that each examinee was given."""
    cohort: pd.DataFrame
    """One row a topic, indexed by its name, in the order of the paper.

    items                      how many of its items are marked and have weight
    possible                   the highest of `out_of`, which is weighted and includes items credited to all
    examinees                  how many have a complete score, on whom the figures below rest
    mean, deviation            the mean and the standard deviation of those scores
    reliability, sem           Cronbach's alpha and the standard error of measurement; NaN where undefined
    """


def items_by_topic(items: pd.DataFrame) -> dict[str, list[str]]:
    """An item with "Renal; Emergency" counts in both. Names that differ only in letter case are one topic."""
    spellings: dict[str, str] = {}
    found: dict[str, dict[str, None]] = {}
    for item_id, topics in zip(items["item_id"], items["topic"], strict=True):
        for topic in filter(None, map(str.strip, topics.split(";"))):
            found.setdefault(spellings.setdefault(topic.casefold(), topic), {})[item_id] = None
    return {topic: list(item_ids) for topic, item_ids in found.items()}


def topic_scores(rows: pd.DataFrame, items: pd.DataFrame) -> TopicScores:
    """`rows` and `items` are as for `totals.totals`, and each item has its `topic`.

    Withdrawn items and those with no weight are left out, and so is a topic that has no others.
    """
    items = items[(items["treatment"] != WITHDRAWN) & (items["weight"] > 0) & (items["topic"] != "")]
    by_topic = {topic: items[items["item_id"].isin(ids)] for topic, ids in items_by_topic(items).items()}
    examinee, examinees = pd.factorize(rows["examinee_id"])
    examinees, scores, cohort = examinees.rename("examinee_id"), {}, []
    of_item = rows.groupby(rows["item_id"].where(rows["counts"])).indices if by_topic else {}
    out_of = dict(zip(by_topic, totals.on_offer(rows, list(by_topic.values())), strict=True))
    credits = totals.on_offer(rows, [own[own["treatment"] == CREDITED] for own in by_topic.values()])
    for (topic, own), credit in zip(by_topic.items(), credits, strict=True):
        marked = own[own["treatment"] == COUNTS]
        at, item = totals.positions_of(of_item, marked["item_id"])
        points = rows["score"].to_numpy()[at] * marked["weight"].to_numpy()[item]
        # As in a total, an item that someone has no row for adds nothing.
        scores[topic] = score = (np.bincount(examinee[at], points, len(examinees)) + credit).round(_PLACES)
        reliability = _reliability(points, examinee[at], item, score.notna().to_numpy(), len(marked))
        cohort.append(
            (topic, len(marked), out_of[topic].max(), score.count(), score.mean(), score.std(), *reliability)
        )
    table = pd.DataFrame(cohort, columns=_COHORT).astype({"reliability": float, "sem": float})
    return TopicScores(
        pd.DataFrame(scores, examinees), pd.DataFrame(out_of, examinees), table.set_index("topic")
    )


def _reliability(
    points: np.ndarray, examinee: np.ndarray, item: np.ndarray, is_complete: np.ndarray, count: int
) -> tuple[float, float]:
    """`totals.alpha_and_sem` of the examinees whose score on these `count` items is complete."""
    if count < FEWEST_ITEMS:
        return nan, nan
    kept, place = is_complete[examinee], is_complete.cumsum() - 1
    return totals.alpha_and_sem(points[kept], place[examinee[kept]], item[kept], (is_complete.sum(), count))
