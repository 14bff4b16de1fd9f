"""What the worker must be told about an item in order to suggest scores for it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from grading.explanations.rubric import rubric_for
from grading.language.vocabulary import with_vocabulary
from grading.store import exams, history, marks, wording
from grading.store.exams import Sitting
from grading.values.predictions import NEED_NO_MODEL
from grading.values.settings import Settings
from grading.workflow.marking import possible_scores
from grading.workflow.marking.judging import BackgroundJudge
from grading.workflow.results import scores
from grading.workflow.schemes import applied

_OF_A_MARK = ["item_id", "answer_id", "response", "mark"]


class SittingFacts:
    """A sitting at one line of the history. Pages share this process, so nothing is done for an item till its turn."""

    def __init__(self, db: Connection, sitting: Sitting, settings: Settings, judge: BackgroundJudge) -> None:
        exam_id = sitting.exam_id
        self.sitting, self.line = sitting, history.latest(db)
        self._settings, self._judge, self._judged = settings, judge, judge.finished.copy()
        self._vocabulary, self._revisions = wording.vocabulary(db, exam_id), exams.revisions(db, exam_id)
        self._limits, self._questions = possible_scores.limits(db, exam_id), exams.questions(db, exam_id)
        self._schemes = applied.by_item(db, sitting)
        self._rows = scores.within(db, sitting).rows[[*_OF_A_MARK, "basis", "score"]]
        self._marked = [
            (self._rows if each.id == sitting.id else marks.marked_responses(db, each))[_OF_A_MARK]
            for each in exams.sittings(db, exam_id)
        ]
        self.item_ids: list[str] = self._rows["item_id"].unique().tolist()

    def changed_since(self, db: Connection, before: "SittingFacts") -> set[str]:
        """The items whose advice may be out of date. A line of the history that names no item may bear on all."""
        named = history.lines(db, self.sitting.exam_id, after=before.line)["item_id"].fillna("")
        if (named == "").any() or self._shared_by_all != before._shared_by_all:
            return set(self.item_ids)
        judged = self._judged - before._judged
        return {*named, *(item_id for item_id in self.item_ids if judged[self.sitting.id, item_id])}

    @property
    def _shared_by_all(self) -> object:
        return self._settings, self._judge, self._revisions

    def request(self, item_id: str, when_judged: Callable[[], None]) -> tuple[pd.Index, dict[str, Any]]:
        """The ids of the item's answers, and the arguments of `item_advice.advise` but for the encoder."""
        rows = _of_item(self._rows, item_id)
        typed, times = _as_first_typed(rows), Counter(rows["answer_id"].tolist())
        counts = [(text, times[answer_id]) for answer_id, text in typed.items()]
        wordings = self._schemes[item_id].scheme.wordings if item_id in self._schemes else ()
        has_points, has_critical = any(w.point for w in wordings), any(w.critical for w in wordings)
        key = {} if has_points else {wording.response: wording.score for wording in wordings}
        given = _commonest_marks(pd.concat([_of_item(each, item_id) for each in self._marked]))
        texts, full_marks = [*typed.values(), *given, *key], self._limits.full_marks(item_id)
        rubric = rubric_for(wordings, full_marks, dict(counts))
        language = dict(self._settings.item_languages).get(item_id, self._settings.language)
        settings = with_vocabulary(self._settings, self._vocabulary, [(item_id, text) for text in texts])
        return pd.Index(list(typed)), {
            "item_id": item_id,
            "question": self._questions[item_id],
            "counts": counts,
            "marks": given,
            "key": key,
            "full_marks": full_marks,
            "settings": vars(settings),
            # An unfamiliar answer might be a dangerous one, and a score for a whole answer names no points.
            "waiting": [] if has_critical or has_points else _unsettled(rows),
            "has_critical": has_critical,
            "rubric": rubric and asdict(rubric),
            "opinions": rubric
            and self._judge.opinions((self.sitting.id, item_id), rubric, texts, language, when_judged),
        }


def _of_item(rows: pd.DataFrame, item_id: str) -> pd.DataFrame:
    return rows[rows["item_id"] == item_id]


def _as_first_typed(rows: pd.DataFrame) -> dict[int, str]:
    typed: dict[int, str] = {}
    for answer_id, response in zip(rows["answer_id"].tolist(), rows["response"].tolist(), strict=True):
        typed.setdefault(answer_id, response)
    return typed


def _commonest_marks(rows: pd.DataFrame) -> dict[str, float]:
    """The mark that each marked answer was given most often, or first on a tie."""
    marked = rows[rows["mark"].notna()]
    typed, commonest = _as_first_typed(marked), dict[str, float]()
    tally = Counter(zip(marked["answer_id"].tolist(), marked["mark"].tolist(), strict=True))
    for (answer_id, mark), _ in tally.most_common():
        commonest.setdefault(typed[answer_id], mark)
    return commonest


def _unsettled(rows: pd.DataFrame) -> list[str]:
    """The answers that neither a person nor the scheme has scored."""
    is_open = rows["mark"].isna() & ~(rows["basis"].isin(NEED_NO_MODEL) & rows["score"].notna())
    return list(_as_first_typed(rows[is_open]).values())
