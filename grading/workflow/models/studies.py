"""Studies of an exam's own marks, run as jobs."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from sqlalchemy import Connection

from grading.common.cache import derived
from grading.common.errors import UserError
from grading.common.progress import Progress
from grading.jobs import queue
from grading.language import lexicon
from grading.model.estimate import shape_of
from grading.reports.figures import counted
from grading.store import exams, studies
from grading.store.database.transactions import reading, writing
from grading.store.exams import Exam
from grading.store.studies import Study as Study
from grading.studies import design, engine, estimate
from grading.studies.design import Marks
from grading.studies.findings import Findings
from grading.studies.plan import Split, StudyPlan
from grading.values.speed import Speed
from grading.workflow.access import model_sources
from grading.workflow.access.rights import Role, needs, needs_anywhere
from grading.workflow.models import computer, fair_marks, materials, training

_TASK = f"{__name__}:perform"


@dataclass(frozen=True, eq=False)
class Material:
    marked: pd.DataFrame
    """The `fair_marks`, as they were first given."""
    key: pd.DataFrame

    @property
    def source(self) -> str:
        """Where the marks come from, to be shown beside a study's figures."""
        at_desk = int(self.marked["uploaded_mark"].isna().sum())
        return (
            f"{counted(len(self.marked), 'mark')} of {counted(self.marked['examinee_id'].nunique(), 'examinee')}"
            f"{fair_marks.origin_in_words(at_desk, len(self.marked))}"
        )

    @derived
    def marks(self, split: Split, *, with_key: bool) -> Marks:
        return Marks.of(self.marked, split, key=self.key if with_key and len(self.key) else None)

    @derived
    def examinees_to_learn_from(self, split: Split) -> int:
        return int(self.marks(split, with_key=False).pool["examinee_id"].nunique())


@dataclass(frozen=True)
class Forecast:
    runs: int
    sizes: list[int]
    tested: int
    """How many responses each run is tested on."""
    by_response: bool
    seconds: float | None
    """The time is None without a measured speed, or for an encoder of unknown size."""


@needs(Role.ADMINISTRATOR)
def material(exam: Exam, *, seal: bool) -> Material:
    """With `seal`, it leaves out those whom training would seal for a guarantee."""
    return _material_beside(training.training_data(exam, seal=seal), exam.id)


@derived
def _material_beside(data: training.TrainingData, exam_id: int) -> Material:
    with reading() as db:
        found = _material(db, exam_id)
    is_sealed = found.marked["examinee_id"].isin(data.sealed["examinee_id"].unique())
    return replace(found, marked=found.marked[~is_sealed])


@needs_anywhere(Role.ADMINISTRATOR)
def forecast(plan: StudyPlan, marks: Marks, corpus_words: int) -> Forecast:
    model_sources.check(plan.settings.encoder)
    # An encoder's size may be known only once it has been downloaded.
    shapes = [shape_of(encoder) for encoder in map(plan.encoder, plan.models) if encoder]
    return _forecast(marks, plan, computer.speed() if all(shapes) else None, corpus_words)


@derived
def _forecast(marks: Marks, plan: StudyPlan, speed: Speed | None, corpus_words: int) -> Forecast:
    runs = design.runs_of(plan, marks)
    seconds = estimate.seconds_for(plan, marks, speed, corpus_words) if speed else None
    sizes = sorted({run.size for run in runs if run.size})
    return Forecast(len(runs), sizes, len(marks.test), marks.shared_examinees > 0, seconds)


@needs(Role.ADMINISTRATOR)
def all_studies(exam: Exam) -> list[Study]:
    with reading() as db:
        return studies.studies(db, exam.id)


@needs(Role.ADMINISTRATOR)
def start(exam: Exam, title: str, plan: StudyPlan, source: Material, *, with_key: bool) -> int:
    """The study's id. Asking again for one that is under way, as a double click does, adds nothing."""
    model_sources.check(plan.settings.encoder, [*plan.settings.corpus, *plan.control])
    design.runs_of(plan, source.marks(plan.split, with_key=with_key))
    own = materials.lexicon(exam.id)
    plan = replace(plan, settings=replace(plan.settings, lexicon=None if own == lexicon.shipped() else own))
    examinees, busy = source.marked["examinee_id"].unique().tolist(), under_way()
    with writing() as db:
        for study in studies.studies(db, exam.id):
            is_same = (study.plan, study.with_key, study.examinees) == (plan, with_key, examinees)
            if is_same and study.id in busy:
                return study.id
        study_id = studies.add_study(db, exam.id, title, plan, with_key, examinees)
    resume(exam, study_id)
    return study_id


@needs(Role.ADMINISTRATOR)
def resume(exam: Exam, study_id: int) -> int:
    arguments = {"exam_id": exam.id, "study_id": study_id}
    for job in queue.jobs_to_show(exam.id):
        if job.arguments == arguments and not job.is_active:
            queue.dismiss(job.id)
    return queue.submit(exam.id, "Running a study", _TASK, arguments)


@needs_anywhere(Role.ADMINISTRATOR)
def under_way() -> set[int]:
    return {job.arguments["study_id"] for job in queue.active_jobs() if job.task == _TASK}


@needs(Role.ADMINISTRATOR)
def last_change(study: Study) -> int | None:
    """When the findings were last written; None until the study's first run has ended."""
    return study.findings_file.stat().st_mtime_ns if study.findings_file.exists() else None


@needs(Role.ADMINISTRATOR)
def findings(study: Study) -> Findings:
    return Findings.from_json(study.findings_file.read_bytes())


def perform(scratch: Path, progress: Progress, *, exam_id: int, study_id: int) -> queue.Finish:
    with reading() as db:
        study = next(study for study in studies.studies(db, exam_id) if study.id == study_id)
        found, name = _material(db, exam_id), next(e.name for e in exams.all_exams(db) if e.id == exam_id)
    allowed = found.marked["examinee_id"].isin(study.examinees)
    if not allowed.any():
        raise UserError("The marks that this study was to use have been removed. Start a new study.")
    if left_out := found.marked.loc[~allowed, "examinee_id"].nunique():
        name += f" (without {counted(left_out, 'examinee')}, sealed for a guarantee or added later)"
    found = replace(found, marked=found.marked[allowed])
    if found.marked["uploaded_mark"].isna().any():
        name += f": {found.source}"
    marks, store = found.marks(study.plan.split, with_key=study.with_key), studies.folder(exam_id) / "runs"
    for so_far in engine.run_study(study.plan, marks, store, source=name, progress=progress):
        engine.save(study.findings_file, so_far.to_json().encode())
    return lambda db: None


def _material(db: Connection, exam_id: int) -> Material:
    if not exams.sittings(db, exam_id):
        raise UserError("This exam has no responses. Upload some on the Responses page.")
    rows = fair_marks.for_study(fair_marks.of_exam(db, exam_id))
    marked = rows.assign(score=rows["first_mark"], question=rows["item_id"].map(exams.questions(db, exam_id)))
    return Material(marked, fair_marks.scheme_without(db, exam_id, set(marked["examinee_id"])))
