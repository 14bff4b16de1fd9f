"""The score that each response has now: a person's mark, else the machine's, else none."""

from dataclasses import dataclass

import pandas as pd

from grading.policy.thresholds import Thresholds, decide
from grading.predictions import Basis
from grading.store import marks, models, policies
from grading.store.database import reading
from grading.store.exams import Sitting
from grading.store.models import ModelRecord
from grading.store.policies import Policy

MARKED = "marked"
NO_POLICY = "No policy has been applied to this sitting."
NOT_SCORED_YET = "The model has not scored this response yet."


@dataclass(frozen=True, eq=False)
class Scores:
    sitting: Sitting
    policy: Policy | None
    model: ModelRecord | None
    rows: pd.DataFrame
    """The columns of `marks.marked_responses` and of predictions, with:

    status, score, reason          the outcome; status is matched, unmatched or marked
    machine_status, machine_reason what the policy decided, whatever a person did
    model_reason                   why the model suggested its score, whatever the policy decided
    """

    @property
    def awaiting_model(self) -> int:
        return int((self.rows["hold"] == NOT_SCORED_YET).sum())


def for_audit(sitting: Sitting, model_id: int | None = None) -> Scores:
    """Under the policy; but a preview of this model if one is named, or of the newest if there is no policy."""
    with reading() as db:
        trained = models.models(db, sitting.exam_id)
    newest = models.newest_for_use(trained) if trained and sitting.policy_id is None else None
    return current(sitting, preview=next((model for model in trained if model.id == model_id), newest))


def current(sitting: Sitting, *, preview: ModelRecord | None = None, with_evidence: bool = False) -> Scores:
    """With `preview`, under that model's draft thresholds and not the sitting's policy."""
    with reading() as db:
        policy = next((p for p in policies.policies(db, sitting.exam_id) if p.id == sitting.policy_id), None)
        model, thresholds = (policy.model, policy.thresholds) if policy else (None, Thresholds(1))
        if preview:
            policy, model, thresholds = None, preview, policies.draft(db, preview)
        predictions = models.predictions(db, model.id if model else None, with_evidence=with_evidence)
        rows = marks.marked_responses(db, sitting).merge(predictions, on="answer_id", how="left")

    missing = NOT_SCORED_YET if model else NO_POLICY
    rows = rows.fillna({"guard": "", "guard_reason": ""}).fillna(
        {"hold": missing, "reason": missing, "basis": Basis.NONE.value, "nearest_response": ""}
    )
    decided = decide(
        rows.assign(model_reason=rows["reason"]), thresholds, model.info.measure if model else ""
    )
    return Scores(sitting, policy, model, _with_marks(decided))


def _with_marks(rows: pd.DataFrame) -> pd.DataFrame:
    marked = rows["mark"].notna()
    by_person = ("Marked by " + rows["who"] + (": " + rows["why"]).where(rows["why"] != "", ".")).fillna(
        "Marked in the uploaded file."
    )
    return rows.assign(
        machine_status=rows["status"],
        machine_reason=rows["reason"],
        status=rows["status"].mask(marked, MARKED),
        score=rows["score"].mask(marked, rows["mark"]),
        reason=rows["reason"].mask(marked, by_person),
    )
