"""Taking a model to another computer, and bringing one in."""

import io
import shutil
import time
import uuid
from pathlib import Path

from sqlalchemy import Connection

from grading.common import paths
from grading.common.errors import UserError, disk_faults_explained
from grading.common.progress import Progress
from grading.common.quoting import quote
from grading.files.reading.item_names import known_as
from grading.jobs import queue
from grading.model import archive
from grading.model.fitted import Model
from grading.store import corrections, exams, history, models, releases
from grading.store.database import staging
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam
from grading.store.history import Action
from grading.store.models import ModelRecord
from grading.workflow.access.rights import Role, needs, needs_site
from grading.workflow.exams import renamed_items
from grading.workflow.models import tasks
from grading.workflow.models.model_files import open_model
from grading.workflow.models.training import gather


@needs(Role.ADMINISTRATOR)
def export(model: ModelRecord) -> bytes:
    file = io.BytesIO()
    with reading() as db:
        newest_version = models.model(db, model.id)
    archive.pack(newest_version.path, file)
    return file.getvalue()


@needs(Role.ADMINISTRATOR)
def start_loading_file(exam: Exam, name: str, data: bytes | memoryview) -> int:
    """The file is unpacked here, so that one which is no model is refused at once, and not after the queue."""
    folder = paths.folder("incoming") / uuid.uuid4().hex
    file = folder.with_suffix(archive.SUFFIX)
    try:
        with disk_faults_explained(paths.home()):
            file.write_bytes(data)
        archive.unpack(file, folder)
    except UserError as error:
        raise UserError(str(error).replace(file.name, name)) from error
    finally:
        file.unlink(missing_ok=True)
    return _submit(exam, source=str(folder), origin=name, name=None, uploaded=True)


@needs_site
def start_loading(exam: Exam, source: str, name: str | None = None) -> int:
    """`source` is a model file, a folder or a hub name; `name` says how to use a plain one."""
    if not source.strip():
        raise UserError("There is nothing to load. Type a folder or a name on the Hugging Face hub.")
    return _submit(exam, source=source.strip(), origin=source.strip(), name=name, uploaded=False)


def load(
    scratch: Path,
    progress: Progress,
    *,
    exam_id: int,
    source: str,
    origin: str,
    name: str | None,
    uploaded: bool,
) -> queue.StagedFinish:
    started = time.monotonic()
    progress("Opening it", 0, 0)
    with reading() as db:
        data = gather(db, exam_id)
    try:
        model = open_model(source, name=name, marked=data.learn, key=data.key, progress=progress)
        if _take_item_names(model, exam_id):
            with reading() as db:
                data = gather(db, exam_id)
        _check_items(model, exam_id)
    except UserError as error:
        if not uploaded:
            raise
        # It may hold students' answers, and trying the same bytes again cannot help.
        shutil.rmtree(source, ignore_errors=True)
        raise UserError(str(error).replace(source, origin)) from error
    store = tasks.finish_model(model, exam_id, data, scratch, progress, started=started, origin=origin)

    def finish(db: Connection) -> None:
        store.finish(db)
        if uploaded:
            shutil.rmtree(source, ignore_errors=True)

    return queue.StagedFinish(store.stage_rows, finish)


def _take_item_names(model: Model, exam_id: int) -> bool:
    """A model from the command line names a long question with a digest. Returns whether the exam took such names.

    It takes them only while it has no model, pass mark or release.
    """
    with staging.stage(), writing() as db:
        sittings, known = exams.sittings(db, exam_id), known_as(exams.questions(db, exam_id))
        names = {old: new for new, old in known.items() if new in model.questions}
        is_in_use = models.models(db, exam_id) or any(
            each.standard.pass_mark is not None or releases.releases(db, each.id) for each in sittings
        )
        if is_in_use or not names:
            return False
        for old, new in names.items():
            corrections.rename_item(db, exam_id, old, new)
            corrections.rename_answers(db, exam_id, old, new)
            detail = f"Renamed from {quote(old)} to match a model"
            history.add(db, exam_id, "Second Marker", Action.KEY, item_id=new, detail=detail)
        renamed_items.follow_in_exam(db, exam_id, names)
        for sitting in sittings:
            renamed_items.follow_in_sitting(db, sitting, names)
            exams.note_merge(db, sitting)
    return True


def _check_items(model: Model, exam_id: int) -> None:
    with reading() as db:
        known = exams.questions(db, exam_id)
    if not known.keys() & model.questions.keys():
        raise UserError(
            "The model knows none of this exam's items. Load it into the exam that it was trained for."
        )
    for item_id, text in model.questions.items():
        if text and known.get(item_id) and text.split() != known[item_id].split():
            raise UserError(
                f"The model was trained on another question for item {item_id}. "
                "Load it into the exam that it was trained for, or train a new one."
            )


def _submit(exam: Exam, **arguments: object) -> int:
    return queue.submit(exam.id, "Loading a model", f"{__name__}:load", {"exam_id": exam.id, **arguments})
