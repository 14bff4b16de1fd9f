"""What this computer can do, measured once by a worker."""

import time
from dataclasses import asdict, replace
from pathlib import Path

from grading.common.cache import derived
from grading.common.progress import Progress
from grading.jobs import queue
from grading.model.estimate import seconds_to_train, shape_of
from grading.scorers import encoder_for
from grading.store import exams, models, preferences
from grading.store.database.transactions import reading
from grading.store.exams import Exam
from grading.training import device_choice
from grading.training.encoders.catalogue import Shape
from grading.values.settings import Settings
from grading.values.speed import Speed
from grading.workflow.access import model_sources
from grading.workflow.access.rights import Role, needs, needs_anywhere, needs_site
from grading.workflow.models.training import TrainingData


@needs_anywhere(Role.ADMINISTRATOR)
def speed() -> Speed | None:
    with reading() as db:
        stored = preferences.get(db, "speed", None)
    return Speed(**stored) if stored else None


@needs(Role.ADMINISTRATOR)
def start_measuring(exam: Exam, *, check: bool = False) -> int:
    """Time the computer in a job, so that nothing else is running. `check` also tries each neural model."""
    title = "Checking this computer" if check else "Timing this computer"
    return queue.submit(exam.id, title, f"{__name__}:measure", {"check": check})


@needs_anywhere(Role.ADMINISTRATOR)
def uses_processor_only() -> bool:
    return device_choice.is_processor_only()


@needs_site
def use_processor_only(exam: Exam, wanted: bool) -> None:
    """The choice holds for every later job, in any exam. The time estimates are measured again."""
    device_choice.set_processor_only(wanted)
    start_measuring(exam)


def measure(scratch: Path, progress: Progress, *, check: bool = False) -> queue.Finish:
    progress("This takes a few seconds", 0, 0)
    measured = measure_now()
    if check:
        from grading.workflow.models.device_check import short_check  # Brings in torch.

        measured = replace(measured, failures=tuple(short_check(progress)))
    return lambda db: preferences.put(db, "speed", asdict(measured))


def measure_now() -> Speed:
    started = time.monotonic()
    from grading.training import speed
    from grading.training.encoders import encoder  # noqa: F401 (importing is most of any job's start)

    return speed.measure(startup_seconds=time.monotonic() - started)


@needs(Role.ADMINISTRATOR)
def estimate(
    exam: Exam, name: str, settings: Settings, data: TrainingData, corpus_words: int
) -> float | None:
    """The seconds that training will take, apart from any download; None if the speed or encoder is unknown."""
    model_sources.check(settings.encoder)
    measured, encoder = speed(), encoder_for(name, settings)
    if measured is None or encoder is None or (shape := shape_of(encoder)) is None:
        return None
    return _seconds(data, exam.id, measured, name, settings, shape, corpus_words)


@derived
def _seconds(
    data: TrainingData, exam_id: int, measured: Speed, name: str, settings: Settings, shape: Shape, words: int
) -> float:
    with reading() as db:
        answers, questions = models.unpredicted_answers(db, exam_id), exams.questions(db, exam_id)
    to_score = answers.assign(question=answers["item_id"].map(questions))
    return seconds_to_train(
        measured, name, settings, shape, learn=data.learn, to_score=to_score, corpus_words=words
    )
