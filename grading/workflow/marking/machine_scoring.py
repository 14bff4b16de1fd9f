"""Letting the machine learn from the newest marks and key: train, see what would change, then apply."""

from dataclasses import dataclass

from grading.common.errors import UserError
from grading.policy.thresholds import Thresholds
from grading.scorers import RECOMMENDED
from grading.store import history, models, policies
from grading.store.database.transactions import reading
from grading.store.exams import Exam, Sitting
from grading.store.models import ModelRecord
from grading.values.settings import Settings
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs
from grading.workflow.models import training
from grading.workflow.policies import guarantees, thresholds
from grading.workflow.results import scores, standings
from grading.workflow.results.standings import Standings


@dataclass(frozen=True)
class Candidate:
    model: ModelRecord
    thresholds: Thresholds


@needs(Role.ADMINISTRATOR)
def candidate(now: Standings) -> Candidate | None:
    """A newer model of the policy's kind, under the same thresholds. With no policy, the exam's newest."""
    with reading() as db:
        trained = [model for model in models.models(db, now.sitting.exam_id) if not model.is_yardstick]
        # The desk's models score only through its offer, which brings a blind check with it.
        trained = [model for model in trained if now.policy or not model.info.proves_itself]
        if now.policy is None:
            return Candidate(trained[0], policies.draft(db, trained[0])) if trained else None
    used = now.policy.model
    alike = [m for m in trained if (m.name, m.settings.encoder) == (used.name, used.settings.encoder)]
    return Candidate(alike[0], now.policy.thresholds) if alike and alike[0].id > used.id else None


@needs(Role.ADMINISTRATOR)
def changes_since(model: ModelRecord) -> int:
    """How many marks, undos, uploads and key entries the model knows nothing of."""
    with reading() as db:
        return history.count_since(db, model.exam_id, model.as_of)


@needs(Role.ADMINISTRATOR)
def start(exam: Exam, now: Standings) -> int:
    if training.training_data(exam).is_empty:
        raise UserError("The machine has nothing to learn from yet. Mark some answers, or add a key.")
    if now.policy is None:
        return training.start_training(exam, RECOMMENDED, Settings())
    used = now.policy.model
    if used.refit_of_id:
        return training.start_refit(thresholds.trial(used).tested)
    guaranteed = guarantees.guarantee(used, now.policy.thresholds) is not None
    return training.start_training(exam, used.name, used.settings, seal=guaranteed)


@needs(Role.ADMINISTRATOR)
def preview(now: Standings, offered: Candidate) -> Standings | None:
    """The standings under the candidate; None until it has scored every response (`training.start_scoring`)."""
    with reading() as db:
        scored = scores.under(db, now.sitting, offered.model, offered.thresholds)
        return None if scored.awaiting_model else standings.of(db, scored)


@needs(Role.ADMINISTRATOR)
def under_other_guards(sitting: Sitting, model: ModelRecord) -> Standings | None:
    """The sitting as it stands, if its policy has another version of the guards than this model."""
    with reading() as db:
        policy = policies.policy(db, sitting.exam_id, sitting.policy_id)
    differs = policy and policy.guards_version != model.settings.guards_version
    return standings.current(sitting) if differs else None


@needs(Role.ADMINISTRATOR)
def apply(now: Standings, offered: Candidate, *, seen: int | None = None) -> None:
    model, limits = offered.model, offered.thresholds
    thresholds.save_policy(model, limits, [now.sitting.id], people.marker_name(), seen=seen)
    thresholds.save_draft(model, limits)
