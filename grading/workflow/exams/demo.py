"""The two demo exams, one for each way from responses to results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import pandas as pd

from grading.common.errors import UserError
from grading.common.paths import SAMPLE_DATA
from grading.files import read_key, read_responses
from grading.files.reading.item_names import free_name
from grading.files.scheme import read_scheme
from grading.jobs import queue
from grading.language.symbols import normalise_keeping_symbols
from grading.policy.thresholds import UNMATCHED
from grading.scheme.rows import whole_answers
from grading.store import exams, marks, schemes
from grading.store.database import staging
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam, Sitting
from grading.store.marks import Kind
from grading.values.settings import Settings
from grading.workflow.access.rights import Role, needs, needs_site, open_to_all
from grading.workflow.exams.exams import publish_sittings, stage_sitting
from grading.workflow.marking import possible_scores
from grading.workflow.models import training
from grading.workflow.office import erasures
from grading.workflow.results import standings
from grading.workflow.results.standings import Standings

MARKER = "Demo marks (model-labelled)"
"""The name under which a demo's own marks are recorded."""


@dataclass(frozen=True, eq=False)
class Demo:
    title: str
    sittings: Mapping[str, str]
    """Each sitting's name, and its file in the folder of sample data."""
    scheme: str
    marks: str
    """The file of scores that stand in for people's, on answers that no sitting gives with a mark."""
    models: tuple[str, ...] = ()
    """They train in this order: the first is ready in seconds, and the second trains behind it."""

    @property
    def name(self) -> str:
        return f"Demo: {self.title}"


NEW_PAPER = Demo(
    "a new paper", {"First sitting": "paper_responses.csv"}, "paper_scheme.csv", "paper_marks.csv"
)
EARLIER_MARKS = Demo(
    "last year's marks",
    {"First sitting (marked)": "marked.csv", "Second sitting (unmarked)": "unmarked.csv"},
    "key.csv",
    "later_marks.csv",
    ("acta-untuned", "acta-plus"),
)


@needs_site
def description() -> str:
    download = training.download_notice(EARLIER_MARKS.models[0], Settings())
    about = "The demos are invented medical exams. Their marks are model-labelled, and stand in for people's."
    return f"{about} {download or ''}"


@open_to_all
def which_is(exam: Exam) -> Demo | None:
    """Earlier versions had one demo, under another name. It counts as the demo of last year's marks."""
    if not exam.is_demo:
        return None
    return NEW_PAPER if exam.name.startswith(NEW_PAPER.name) else EARLIER_MARKS


@needs_site
def open_demo(which: Demo) -> Exam:
    """Make whatever part of the demo is missing, and leave what the user has done in it."""
    exam = _demo_exam(which)
    present = {model.name for model in training.trained_models(exam)}
    present |= {job.arguments.get("name", "") for job in queue.active_jobs() if job.exam_id == exam.id}
    for name in which.models:
        if name not in present:
            training.start_training(exam, name, Settings(), seal=True)
    return exam


@needs_site
def start_again(exam: Exam, *, seen: int | None = None) -> Exam:
    """Delete a demo, with all that was done in it, and make it afresh."""
    if (which := which_is(exam)) is None:
        raise UserError("Only a demo can be started again. To delete an exam, use Erase on the Office page.")
    erasures.delete_exam(exam, seen=seen)
    return open_demo(which)


@needs(Role.ADMINISTRATOR)
def can_mark_the_rest(exam: Exam, sitting: Sitting) -> bool:
    which = which_is(exam)
    return which is not None and sitting.file_name in which.sittings.values()


@needs(Role.ADMINISTRATOR)
def mark_the_rest(exam: Exam, sitting: Sitting) -> int:
    """Stand in for people on all that waits for a first mark or is near the pass mark. Returns how many answers."""
    if not ((which := which_is(exam)) and can_mark_the_rest(exam, sitting)):
        raise UserError("Only the demo's own sittings come with marks to fill in. Mark this one by hand.")
    known, count = _model_labelled_marks(which), 0
    with writing() as db:
        limits = possible_scores.limits(db, exam.id)
        # A mark can bring another examinee near the pass mark, so this goes on until nothing is due.
        while len(due := _due(standings.within(db, sitting), known)):
            for item_id, score in due[["item_id", "label"]].drop_duplicates().itertuples(index=False):
                limits.check(item_id, score)
            for score, alike in due.groupby("label")["answer_id"]:
                marks.add_decisions(
                    db, sitting, alike.tolist(), Kind.MARK, cast(float, score), who=MARKER, why=""
                )
            count += len(due)
    return count


def _due(now: Standings, known: pd.Series) -> pd.DataFrame:
    waiting = now.rows[(now.rows["status"] == UNMATCHED) & now.rows["counts"]]
    due = (waiting if len(waiting) else now.unchecked).drop_duplicates("answer_id")
    return due.assign(text=due["response"].map(normalise_keeping_symbols)).join(
        known, on=["item_id", "text"], how="inner"
    )


def _model_labelled_marks(which: Demo) -> pd.Series:
    """The commonest score of each answer in the demo's files, by item_id and normalised text."""
    sittings = [read_responses(SAMPLE_DATA / name).responses for name in which.sittings.values()]
    whole = whole_answers(read_scheme(SAMPLE_DATA / which.scheme).rows)
    rows = pd.concat([*sittings, whole, read_key(SAMPLE_DATA / which.marks)], ignore_index=True)
    counts = rows.assign(text=rows["response"].map(normalise_keeping_symbols)).value_counts(
        ["item_id", "text", "score"]
    )
    scores = counts.reset_index("score")["score"].rename("label")
    return scores[~scores.index.duplicated()]


def _demo_exam(which: Demo) -> Exam:
    with staging.stage() as stage:
        with reading() as db:
            existing = exams.all_exams(db)
        if which not in map(which_is, existing):
            exam_id = exams.stage_exam(stage, free_name(which.name, [e.name for e in existing]), is_demo=True)
            staged = [
                stage_sitting(stage, exam_id, read_responses(SAMPLE_DATA / file_name), name, file_name)
                for name, file_name in which.sittings.items()
            ]
            with stage.writing() as db:
                publish_sittings(db, exam_id, staged)
                schemes.replace(db, exam_id, read_scheme(SAMPLE_DATA / which.scheme).rows)
        with reading() as db:
            return next(exam for exam in exams.all_exams(db) if which_is(exam) is which)
