"""Asking for models, and what each would learn from."""

from dataclasses import asdict, dataclass, replace

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import Cache
from grading.common.errors import UserError
from grading.evaluation.guarantee import Promise, fewest_marks
from grading.evaluation.splits import examinees_in_order, held_out_examinees
from grading.jobs import queue
from grading.model.fitted import check_settings
from grading.model.renewing import with_newest_guards
from grading.scorers import encoder_for, scorer_info
from grading.store import exams, guarantees, history, marks, models, studies
from grading.store.database.transactions import reading
from grading.store.exams import Exam
from grading.store.models import ModelRecord
from grading.training.encoders.download import download_size_mb, is_hub_name, is_on_disk
from grading.values.settings import Settings
from grading.workflow.access import model_sources
from grading.workflow.access.rights import Role, needs, needs_anywhere, open_to_all
from grading.workflow.models import wording

_USUALLY_MATCHED = 0.6
_TASKS = "grading.workflow.models.tasks"
_GATHERED = Cache(2)

newest_for_use = open_to_all(models.newest_for_use)


@dataclass(frozen=True, eq=False)
class TrainingData:
    """`learn` and `held_out` are marked responses, with sitting_id, question, and the mark also as `score`."""

    learn: pd.DataFrame
    held_out: pd.DataFrame
    key: pd.DataFrame
    sealed: pd.DataFrame
    """These marks are neither learnt from nor shown, and so are fit to test a guarantee on."""
    as_of: int

    @property
    def is_empty(self) -> bool:
        return self.learn.empty and self.key.empty


def gather(db: Connection, exam_id: int, *, hold_out: bool = True, seal: bool = False) -> TrainingData:
    """Only uploaded marks decide who is held out: what people choose to audit is no fair sample."""
    sittings = exams.sittings(db, exam_id)
    if not sittings:
        raise UserError("This exam has no responses. Upload some on the Responses page.")
    marked = [marks.marked_responses(db, s).dropna(subset="mark").assign(sitting_id=s.id) for s in sittings]
    rows = pd.concat(marked, ignore_index=True)
    questions = exams.questions(db, exam_id)
    rows = rows.assign(score=rows["mark"], question=rows["item_id"].map(questions))
    uploaded = rows["uploaded_mark"].notna()
    last = rows["examinee_id"].isin(held_out_examinees(rows[uploaded]) if hold_out else [])
    unseen = uploaded & ~last & ~rows["examinee_id"].isin(models.examinees_ever_held_out(db, exam_id))
    count = rows.loc[last, "examinee_id"].nunique()
    candidates = examinees_in_order(rows[unseen]) if seal else []
    # Sealing never takes more than half of those who are left to learn from.
    sealed = rows["examinee_id"].isin(candidates[::-1][: min(count, len(candidates) // 2)])
    sealed &= ~rows["examinee_id"].isin(studies.examinees_studied(db, exam_id))
    key = exams.key(db, exam_id)
    key["question"] = key["item_id"].map(questions)
    return TrainingData(
        rows[~last & ~sealed], rows[last & uploaded], key, rows[sealed & uploaded], history.latest(db)
    )


@needs(Role.ADMINISTRATOR)
def training_data(exam: Exam, *, seal: bool = False) -> TrainingData:
    with reading() as db:
        as_of = (history.moment(db, exam.id), studies.examinees_studied(db, exam.id))
        return _GATHERED.get((exam.id, seal), lambda: gather(db, exam.id, seal=seal), as_of=as_of)


@open_to_all
def is_worth_sealing(data: TrainingData) -> bool:
    """Whether as many marks as are held out could support the usual promise."""
    usual = Promise()
    return len(data.held_out) * _USUALLY_MATCHED >= fewest_marks(usual.max_error, 1 - usual.confidence)


@needs(Role.ADMINISTRATOR)
def trained_models(exam: Exam) -> list[ModelRecord]:
    with reading() as db:
        return models.models(db, exam.id)


@needs_anywhere(Role.ADMINISTRATOR)
def download_notice(name: str, settings: Settings) -> str | None:
    """What the user should know before a first download."""
    model_sources.check(settings.encoder)
    encoder = encoder_for(name, settings)
    if encoder is None or is_on_disk(encoder) or not is_hub_name(encoder):
        return None
    size = download_size_mb(encoder)
    return (
        f"The first run downloads the language model {encoder}{f' ({size} MB)' if size else ''} "
        "from huggingface.co. No responses are sent."
    )


@needs(Role.ADMINISTRATOR)
def start_training(exam: Exam, name: str, settings: Settings, *, seal: bool = False) -> int:
    settings = with_newest_guards(settings)
    model_sources.check(settings.encoder, settings.corpus)
    with reading() as db:
        read_as = wording.reading_settings(db, exam.id)
    # The worker chooses the concepts, once it knows which marks it learns from.
    settings = replace(settings, language=read_as.language, lexicon=read_as.lexicon, vocabulary=())
    check_settings(settings, name)
    arguments = {"exam_id": exam.id, "name": name, "settings": asdict(settings), "seal": seal}
    return queue.submit(exam.id, f"Training {scorer_info(name).title}", f"{_TASKS}:train", arguments)


@needs(Role.ADMINISTRATOR)
def start_refit(model: ModelRecord) -> int:
    """Train the same model with the same settings and the newest guards, on the held-out examinees too."""
    # The settings of a loaded model come from its file, and so could name any folder.
    model_sources.check(model.settings.encoder, model.settings.corpus)
    arguments = {
        "exam_id": model.exam_id,
        "name": model.name,
        "settings": asdict(with_newest_guards(model.settings)),
    }
    title = f"Refitting model {model.number} on all marks"
    return queue.submit(model.exam_id, title, f"{_TASKS}:train", arguments | {"refit_of_id": model.id})


@needs(Role.ADMINISTRATOR)
def start_retraining(exam: Exam, model: ModelRecord) -> int:
    """Train a new model like this one, on the marks as they are now."""
    with reading() as db:
        original = models.model(db, model.refit_of_id) if model.refit_of_id else None
        was_tested = any(test.model_id == model.id for test in guarantees.tests(db, exam.id))
    if original:
        return start_refit(original)
    return start_training(exam, model.name, model.settings, seal=was_tested)


@needs(Role.ADMINISTRATOR)
def start_scoring(model: ModelRecord) -> int | None:
    """Predict for the responses that came after the model was trained, if there are any."""
    with reading() as db:
        model = models.model(db, model.id)
        if models.unpredicted_answers(db, model.exam_id, model.id).empty:
            return None
    title = f"Scoring new responses with model {model.number}"
    return queue.submit(model.exam_id, title, f"{_TASKS}:score", {"model_id": model.id})
