"""Deleting a model that no release rests on."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from grading.common import cache
from grading.common.errors import UserError
from grading.common.quoting import quote
from grading.jobs import queue, resident
from grading.store import exams, guarantees, history, models, policies, releases, samples
from grading.store.database.transactions import reading, writing
from grading.store.history import Action
from grading.store.models import ModelRecord
from grading.workflow.access import people
from grading.workflow.access.rights import Role, needs
from grading.workflow.exams import versions
from grading.workflow.office import housekeeping


@dataclass(frozen=True)
class DeletionPreview:
    """What goes with a model."""

    policies: list[int]
    """The numbers of the policies that use it."""
    sittings: list[str]
    """The sittings that those policies score, which lose their machine scores."""
    has_guarantee: bool
    has_blind_check: bool


@needs(Role.ADMINISTRATOR)
def preview(model: ModelRecord) -> DeletionPreview:
    """Raises a UserError if the model must stay."""
    with reading() as db:
        return _preview(db, model)


@needs(Role.ADMINISTRATOR)
def delete_model(
    model: ModelRecord, *, seen: int | None = None, shown: DeletionPreview | None = None
) -> None:
    """`shown` is the preview that the person read. People's marks stay, those of a blind check too."""
    who = people.marker_name()
    with housekeeping.alone():
        with writing() as db:
            now, model = _preview(db, model), models.model(db, model.id)
            versions.refuse_if_changed(db, model.exam_id, seen, [Action.POLICY, Action.SAMPLE])
            if shown not in (None, now):
                raise versions.refusal("the model has a new policy or guarantee")
            queue.drop_jobs_with(db, model_id=model.id, refit_of_id=model.id)
            models.delete_model(db, model.id)
            history.add(db, model.exam_id, who, Action.DELETE_MODEL, detail=model.label)
        resident.stop()  # Windows cannot delete a model's files while they are mapped.
        cache.forget_everything()
        # The model has gone whatever happens here. Files that stay are in no backup, and the next erasure clears them.
        with suppress(OSError):
            housekeeping.remove(model.path)


def _preview(db: Connection, model: ModelRecord) -> DeletionPreview:
    model, sittings = models.model(db, model.id), exams.sittings(db, model.exam_id)
    own = {p.id: p.number for p in policies.policies(db, model.exam_id) if p.model.id == model.id}
    for sitting in sittings:
        if any(release.policy_id in own for release in releases.releases(db, sitting.id)):
            raise UserError(
                f"The released results of {quote(sitting.name)} rest on model {model.number}, so it stays."
            )
    for refit in models.models(db, model.exam_id):
        if refit.refit_of_id == model.id:
            raise UserError(
                f"Model {refit.number} is a refit of model {model.number}, and takes its figures from it. "
                f"Delete model {refit.number} first."
            )
    tests = [test for test in guarantees.tests(db, model.exam_id) if test.model_id == model.id]
    return DeletionPreview(
        sorted(own.values()),
        [sitting.name for sitting in sittings if sitting.policy_id in own],
        any(test.outcome.threshold is not None for test in tests),
        any(len(samples.sample(db, sitting.id, policy_id)) for sitting in sittings for policy_id in own),
    )
