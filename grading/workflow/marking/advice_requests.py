"""What the worker must be told about an item in order to suggest scores for it."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from grading.explanations.rubric import rubric_for
from grading.language.vocabulary import with_vocabulary
from grading.scheme.rows import all_item_schemes
from grading.store import exams, history, marks, schemes, wording
from grading.store.exams import Sitting
from grading.values.predictions import NEED_NO_MODEL
from grading.values.settings import Settings
from grading.workflow.marking import possible_scores
from grading.workflow.marking.judging import BackgroundJudge
from grading.workflow.results import scores

_OF_A_MARK = ["item_id", "answer_id", "response", "mark"]


class SittingFacts:
    """A sitting at one line of the history. Pages share this process, so nothing is done for an item till its turn."""

    def __init__(self, db: Connection, sitting: Sitting, settings: Settings, judge: BackgroundJudge) -> None:
        exam_id = sitting.exam_id
        self.sitting, self.line = sitting, history.latest(db)
        self._settings, self._judge, self._judged = settings, judge, judge.finished.copy()
        self._vocabulary, self._revisions = wording.vocabulary(db, exam_id), exams.revisions(db, exam_id)
        self._limits, self._questions = possible_scores.limits(db, exam_id), exams.questions(db, exam_id)
        self._key, self._scheme = exams.key(db, exam_id), schemes.rows(db, exam_id)
        self._rows = scores.within(db, sitting).rows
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
        rows, key, scheme = (_of_item(each, item_id) for each in (self._rows, self._key, self._scheme))
        alike = rows.groupby("answer_id", sort=False)["response"]
        counts = list(zip(alike.first(), alike.size().tolist(), strict=True))
        given, entries = self._commonest_marks(item_id), key.set_index("response")["score"].to_dict()
        texts = [*(text for text, _ in counts), *given, *entries]
        full_marks, has_critical = self._limits.full_marks(item_id), bool(scheme["critical"].any())
        wordings = [wording for each in all_item_schemes(scheme) for wording in each.wordings]
        rubric = rubric_for(wordings, full_marks, dict(counts))
        language = dict(self._settings.item_languages).get(item_id, self._settings.language)
        settings = with_vocabulary(self._settings, self._vocabulary, [(item_id, text) for text in texts])
        # An unfamiliar answer might be a dangerous one, and a score for a whole answer names no points.
        is_for_people = has_critical or (scheme["point"] != "").any()
        return alike.size().index, {
            "item_id": item_id,
            "question": self._questions[item_id],
            "counts": counts,
            "marks": given,
            "key": entries,
            "full_marks": full_marks,
            "settings": vars(settings),
            "waiting": [] if is_for_people else _unsettled(rows),
            "has_critical": has_critical,
            "rubric": rubric and asdict(rubric),
            "opinions": rubric
            and self._judge.opinions((self.sitting.id, item_id), rubric, texts, language, when_judged),
        }

    def _commonest_marks(self, item_id: str) -> dict[Any, float]:
        """Each answer that is marked in any of the exam's sittings, as it was first typed."""
        marked = pd.concat([_of_item(rows, item_id) for rows in self._marked]).dropna(subset="mark")
        commonest = marked.value_counts(["answer_id", "mark"]).reset_index().drop_duplicates("answer_id")
        typed = marked.drop_duplicates("answer_id").set_index("answer_id")["response"]
        return commonest.join(typed, on="answer_id").set_index("response")["mark"].to_dict()


def _of_item(rows: pd.DataFrame, item_id: str) -> pd.DataFrame:
    return rows[rows["item_id"] == item_id]


def _unsettled(rows: pd.DataFrame) -> list[str]:
    """The answers that neither a person nor the scheme has scored."""
    is_open = rows["mark"].isna() & ~(rows["basis"].isin(NEED_NO_MODEL) & rows["score"].notna())
    return rows[is_open].drop_duplicates("answer_id")["response"].tolist()
