"""Offering the newest guards for a model that has older ones. The old model, and all that rests on it, stays."""

import time
from pathlib import Path

from sqlalchemy import Connection

from grading.common.errors import UserError
from grading.common.progress import Progress
from grading.jobs import queue
from grading.language.registry import NEWEST_VERSION
from grading.model.newer_guards import renewed, untuned_encoder
from grading.scorers import PLAIN_CLASSIFIER
from grading.store import models
from grading.store.database.transactions import reading
from grading.store.models import ModelRecord
from grading.workflow.access import model_sources
from grading.workflow.access.rights import Role, needs, open_to_all
from grading.workflow.models import tasks, training, wording
from grading.workflow.models.training import TrainingData

LOAD_AGAIN = (
    "This classifier was trained elsewhere, so it cannot be trained again here. "
    "For the newer guards, load it again from its own folder."
)


@open_to_all
def has_older_guards(model: ModelRecord) -> bool:
    return model.settings.guards_version < NEWEST_VERSION


@open_to_all
def can_be_trained_again(model: ModelRecord) -> bool:
    return model.name != PLAIN_CLASSIFIER or model.is_tuned


@needs(Role.ADMINISTRATOR)
def successor(model: ModelRecord) -> ModelRecord | None:
    """The model that is like this one, and learnt from the same marks, but has the newest guards."""
    with reading() as db:
        newer = (other for other in models.models(db, model.exam_id) if not has_older_guards(other))
        return next((other for other in newer if _lineage(other) == _lineage(model)), None)


def _lineage(model: ModelRecord) -> tuple[object, ...]:
    return model.name, model.settings.encoder, model.as_of, model.marks, model.origin, model.refit_of_id


@needs(Role.ADMINISTRATOR)
def download_notice(model: ModelRecord) -> str | None:
    return (
        None
        if untuned_encoder(model.path, model.name)
        else training.download_notice(model.name, model.settings)
    )


@needs(Role.ADMINISTRATOR)
def start(model: ModelRecord) -> int:
    if not can_be_trained_again(model):
        raise UserError(LOAD_AGAIN)
    # The settings of a loaded model come from its file, and so could name any folder.
    fetched = None if untuned_encoder(model.path, model.name) else model.settings.encoder
    model_sources.check(fetched, model.settings.corpus)
    title = f"Copying model {model.number} with version {NEWEST_VERSION} of the guards"
    return queue.submit(model.exam_id, title, f"{__name__}:renew", {"model_id": model.id})


def renew(scratch: Path, progress: Progress, *, model_id: int) -> queue.StagedFinish:
    """A worker runs this. The new model is tested on the old one's held-out marks, so that the two compare."""
    started = time.monotonic()
    with reading() as db:
        old, held_out = models.model(db, model_id), models.held_out(db, model_id)
        language = wording.reading_settings(db, old.exam_id).language
    progress("Loading the model", 0, 0)
    model = renewed(old.path, language=language, progress=progress)
    nothing = held_out.head(0)
    data = TrainingData(learn=nothing, held_out=held_out, key=nothing, sealed=nothing, as_of=old.as_of)
    store = tasks.finish_model(model, old.exam_id, data, scratch, progress, started=started, copy_of=old)

    def finish(db: Connection) -> None:
        if models.model(db, model_id).version != old.version:
            raise UserError("An examinee was erased from the model meanwhile. Try again, to do without them.")
        store.finish(db)

    return queue.StagedFinish(store.stage_rows, finish)
