"""Training and scoring, as workers run them. Loading a model brings in torch, so pages never call these."""

import time
import uuid
from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from grading.common import paths
from grading.common.errors import UserError
from grading.common.progress import Progress
from grading.jobs.queue import StagedFinish
from grading.language.vocabulary import scored_answers, with_vocabulary
from grading.model.fitted import Model, has_seen
from grading.store import exams, history, intake, models, wording
from grading.store.database import staging
from grading.store.database.staging import Stage
from grading.store.database.transactions import reading
from grading.store.history import Action
from grading.values.settings import Settings
from grading.workflow.models.training import TrainingData, gather

_IDENTITY = ["response_id", "examinee_id", "answer_id", "response"]


def train(
    scratch: Path,
    progress: Progress,
    *,
    exam_id: int,
    name: str,
    settings: dict[str, Any],
    refit_of_id: int | None = None,
    seal: bool = False,
) -> StagedFinish:
    started = time.monotonic()
    with reading() as db:
        data = gather(db, exam_id, hold_out=refit_of_id is None, seal=seal)
        vocabulary = wording.vocabulary(db, exam_id)
    chosen = Settings.from_dict(settings)
    if refit_of_id is None:  # A refit keeps the concepts of the model whose figures it shows.
        chosen = with_vocabulary(chosen, vocabulary, scored_answers(data.learn, data.key))
    model = Model.fit(data.learn, name, settings=chosen, key=data.key, progress=progress)
    return finish_model(model, exam_id, data, scratch, progress, started=started, refit_of_id=refit_of_id)


def finish_model(
    model: Model,
    exam_id: int,
    data: TrainingData,
    scratch: Path,
    progress: Progress,
    *,
    started: float,
    origin: str = "",
    refit_of_id: int | None = None,
    copy_of: models.ModelRecord | None = None,
) -> StagedFinish:
    """Predict for the whole exam and save. A loaded model is not tested on examinees that it trained on.

    `copy_of` is the model whose own marks it learnt from, and whose sources it therefore shares.
    """
    predictions = _predict(model, exam_id, None, progress)
    progress("Saving", 0, 0)
    folder = uuid.uuid4().hex
    model.save(scratch / folder)
    held_out = data.held_out[~has_seen(model.examinees, data.held_out["examinee_id"])]
    references = [reference for item in model.items for reference in item.references]
    sitting_ids = sorted({*data.learn["sitting_id"].tolist(), *held_out["sitting_id"].tolist()})
    if copy_of:
        sitting_ids, origin, refit_of_id = list(copy_of.sitting_ids), copy_of.origin, copy_of.refit_of_id
        marks, key_entries = copy_of.marks, copy_of.key_entries
    elif origin:
        marks = sum(reference.examinees for reference in references)
        key_entries = sum(len(reference.key_scores) for reference in references)
    else:
        marks, key_entries = len(data.learn), len(data.key)
    # Neither function below refers to the model, whose memory is then free while the predictions are stored.
    name, settings, device, examinees = model.name, model.settings, model.device, sorted(model.examinees)

    def stage_rows(stage: Stage) -> None:
        with reading() as db:
            _check_still_stored(db, exam_id, [data.learn, held_out])
        model_id = models.stage_model(
            stage,
            exam_id,
            settings,
            held_out,
            name=name,
            device=device,
            folder=folder,
            seconds=time.monotonic() - started,
            sitting_ids=sitting_ids,
            examinees=len(examinees),
            marks=marks,
            key_entries=key_entries,
            origin=origin,
            examinee_digests=examinees,
            refit_of_id=refit_of_id,
            as_of=data.as_of,
        )
        intake.stage_predictions(stage, exam_id, model_id, predictions)

    def finish(db: Connection) -> None:
        if refit_of_id:
            models.model(db, refit_of_id)  # Refuses one that has been deleted.
        staging.publish(db)
        history.add(db, exam_id, "Second Marker", Action.MODEL, detail=models.models(db, exam_id)[0].label)
        (scratch / folder).rename(paths.folder("models") / folder)

    return StagedFinish(stage_rows, finish)


def score(scratch: Path, progress: Progress, *, model_id: int) -> StagedFinish:
    with reading() as db:
        record = models.model(db, model_id)
    progress("Loading the model", 0, 0)
    predictions = _predict(Model.load(record.path), record.exam_id, model_id, progress)
    return StagedFinish(
        lambda stage: intake.stage_predictions(stage, record.exam_id, model_id, predictions), staging.publish
    )


def _check_still_stored(db: Connection, exam_id: int, used: list[pd.DataFrame]) -> None:
    """A model must not keep, or be tested on, responses that were removed or corrected while it trained."""
    sittings = {sitting.id: sitting for sitting in exams.sittings(db, exam_id)}
    for sitting_id, rows in pd.concat([part[["sitting_id", *_IDENTITY]] for part in used]).groupby(
        "sitting_id"
    ):
        if sitting_id not in sittings:
            raise UserError(
                "A sitting whose marks it used was removed meanwhile. Try again, to do without it."
            )
        stored = exams.responses(db, sittings[sitting_id])[_IDENTITY]
        if len(rows.merge(stored[stored["response_id"].isin(rows["response_id"])])) < len(rows):
            raise UserError(
                "Responses that it used were corrected meanwhile. Try again, to use the new ones."
            )


def _predict(model: Model, exam_id: int, model_id: int | None, progress: Progress) -> pd.DataFrame:
    with reading() as db:
        answers = models.unpredicted_answers(db, exam_id, model_id)
    return answers.join(model.predict(answers, progress=progress))
