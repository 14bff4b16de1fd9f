"""Scoring and evaluating frames of responses, with no database: what the commands do with files."""

import pandas as pd

from grading.common.errors import UserError
from grading.common.progress import Progress, silent
from grading.evaluation.splits import held_out_examinees
from grading.model.fitted import Model, has_seen
from grading.policy.thresholds import Thresholds, decide
from grading.scorers import scorer_info

SCORE_COLUMNS = [
    "examinee_id",
    "item_id",
    "response",
    "status",
    "score",
    "reason",
    "suggested_score",
    "confidence",
    "nearest_response",
    "nearest_similarity",
]


def thresholds_for(name: str, threshold: float | None, *, guards: bool) -> Thresholds:
    return Thresholds(scorer_info(name).default_threshold if threshold is None else threshold, guards=guards)


def score(
    model: Model, responses: pd.DataFrame, thresholds: Thresholds, progress: Progress = silent
) -> pd.DataFrame:
    predictions = _predict(model, responses, progress)
    return decide(predictions, thresholds, scorer_info(model.name).measure)[SCORE_COLUMNS]


def predict_held_out(model: Model, held_out: pd.DataFrame, progress: Progress = silent) -> pd.DataFrame:
    """The frame that `grading.evaluation` takes, for the marked rows."""
    marked = held_out.dropna(subset="score")
    if marked.empty:
        raise UserError("The held-out responses have no marks to compare with. Add a score column.")
    return _predict(model, marked, progress).assign(mark=marked["score"].to_numpy())


def split(responses: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The marked rows to train on, and those of the last fifth of examinees."""
    marked = responses.dropna(subset="score")
    last = marked["examinee_id"].isin(held_out_examinees(marked))
    if not last.any():
        raise UserError(
            "Holding examinees out needs marked responses from two or more of them. Add more marks."
        )
    return marked[~last], marked[last]


def describe_split(model: Model, held_out: pd.DataFrame) -> str:
    """A figure from examinees that the model has seen must say so."""
    tested = held_out["examinee_id"].drop_duplicates()
    if shared := has_seen(model.examinees, tested).sum():
        return (
            f"by response: {shared:,} of the {len(tested):,} examinees tested are also in the training data"
        )
    return "by examinee"


def _predict(model: Model, responses: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    asked = responses[["examinee_id", "item_id", "response"]].reset_index(drop=True)
    return asked.join(model.predict(asked, progress=progress))
