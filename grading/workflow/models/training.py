"""Asking for models, and what each would learn from."""

from dataclasses import asdict, dataclass, replace

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import Cache, derived
from grading.common.errors import UserError
from grading.evaluation.guarantee import Promise, fewest_marks
from grading.evaluation.splits import examinees_in_order, held_out_examinees
from grading.jobs import queue
from grading.model.estimate import will_sample
from grading.model.fitted import check_settings
from grading.model.newer_guards import with_newest_guards
from grading.scorers import RECOMMENDED, encoder_for, scorer_info
from grading.scorers.tuning_sample import TUNED_ON_A_SAMPLE
from grading.store import exams, guarantees, history, models, studies
from grading.store.database.transactions import reading
from grading.store.exams import Exam
from grading.store.models import ModelRecord
from grading.training.encoders.download import download_size_mb, is_hub_name, is_on_disk
from grading.values.settings import Settings
from grading.workflow.access import model_sources
from grading.workflow.access.rights import Role, needs, needs_anywhere, open_to_all
from grading.workflow.models import fair_marks, wording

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
    """The whole scheme, with its points."""
    sealed: pd.DataFrame
    """These marks are neither learnt from nor shown, and so are fit to test a guarantee on."""
    as_of: int

    @property
    def is_empty(self) -> bool:
        return self.learn.empty and self.key.empty


def gather(db: Connection, exam_id: int, *, hold_out: bool = True, seal: bool = False) -> TrainingData:
    """Only `fair_marks` are held out or sealed: what people choose to mark or audit is no fair sample."""
    sittings = fair_marks.of_exam(db, exam_id)
    if not sittings:
        raise UserError("This exam has no responses. Upload some on the Responses page.")
    rows = pd.concat([each.marked for each in sittings], ignore_index=True)
    rows = rows.assign(score=rows["mark"], question=rows["item_id"].map(exams.questions(db, exam_id)))
    if not hold_out:
        return TrainingData(
            rows, rows[:0], fair_marks.scheme_without(db, exam_id, ()), rows[:0], history.latest(db)
        )

    cohorts = fair_marks.whole_cohorts(sittings)
    ever_held_out, studied = (
        models.examinees_ever_held_out(db, exam_id),
        studies.examinees_studied(db, exam_id),
    )
    held, sealed = set(held_out_examinees(cohorts)), set[str]()
    if seal:
        candidates = examinees_in_order(cohorts[~cohorts["examinee_id"].isin(held | ever_held_out)])
        # Sealing never takes more than half of those who are left to learn from.
        sealed = set(candidates[::-1][: min(len(held), len(candidates) // 2)]) - studied
    for finished in (each.finished for each in sittings):
        if seal:
            sealed |= set(finished[(len(finished) + 1) // 2 :]) - ever_held_out - studied - held
        held |= set(finished) - sealed

    # Drawn examinees who are not marked in full yet are kept back too, so that they can test this model later.
    withheld = held | sealed | {name for each in sittings for name in each.drawn["examinee_id"]}
    owed = pd.concat([each.rows.loc[each.owed_to_sample(withheld), "response_id"] for each in sittings])
    fair = rows[rows["response_id"].isin(pd.concat([cohorts, *(s.sample for s in sittings)])["response_id"])]
    return TrainingData(
        learn=rows[~rows["examinee_id"].isin(withheld) & ~rows["response_id"].isin(owed)],
        held_out=fair[fair["examinee_id"].isin(held)],
        key=fair_marks.scheme_without(db, exam_id, withheld),
        sealed=fair[fair["examinee_id"].isin(sealed)],
        as_of=history.latest(db),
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


@open_to_all
@derived
def sample_notice(data: TrainingData, name: str, settings: Settings) -> str:
    """What the user should know if fine-tuning will read only some of the marks; else empty."""
    return TUNED_ON_A_SAMPLE if will_sample(name, settings, data.learn) else ""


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


@open_to_all
def like(model: ModelRecord | None) -> tuple[str, Settings]:
    """The name and settings with which to train another such model, or the usual ones."""
    return (model.name, model.settings) if model and not model.origin else (RECOMMENDED, Settings())


@needs(Role.ADMINISTRATOR)
def start_tested(exam: Exam, untested: ModelRecord | None) -> int:
    """Train a model `like` this one, with examinees sealed if there are enough for a guarantee."""
    return start_training(exam, *like(untested), seal=is_worth_sealing(training_data(exam)))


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
