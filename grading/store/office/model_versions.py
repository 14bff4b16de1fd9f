"""Giving each of an exam's models a new version, without an erased examinee's answers."""

import shutil
import uuid
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, update

from grading.language.registry import language_for
from grading.model import erasure
from grading.store import history, models
from grading.store.database import schema
from grading.store.office.traces import Traces


def take_out(db: Connection, found: Traces, pseudonym: str, folder: Path, undo: ExitStack) -> list[int]:
    """Return the numbers of the models that changed. `folder` holds the models, and `undo` deletes the new versions.

    A model keeps its row and its stored predictions, so its policies go on giving the same scores. The caller
    deletes the old versions after committing. A damaged model, which could not score anyway, is left with no files.
    """
    own_texts, changed = cache(found.own_texts), []
    for model in reversed(models.models(db, found.exam_id)):
        normalise = language_for(model.settings).normalise
        texts = own_texts(normalise)
        unkeyed = texts - {(item_id, normalise(text)) for item_id, text in found.staff_wordings}
        forgotten = erasure.Forgotten(
            found.examinee_id, pseudonym, texts, found.stand_ins, unkeyed, found.phrases
        )
        target = folder / uuid.uuid4().hex
        undo.callback(shutil.rmtree, target, ignore_errors=True)
        with suppress(erasure.DamagedModel):
            if not erasure.write_without(forgotten, folder / model.folder, target):
                continue
        version = model.version + 1
        db.execute(update(schema.models).filter_by(id=model.id).values(folder=target.name, version=version))
        detail = f"{model.label}, version {version}: without the answers of {pseudonym}"
        history.add(db, found.exam_id, "Second Marker", history.Action.MODEL, detail=detail)
        changed.append(model.number)
    return changed
