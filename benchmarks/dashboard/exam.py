"""The exam on show: partly marked, with two models, a pass mark and a release, and cards that still wait."""

import time

from benchmarks.support import generated
from grading import files
from grading.policy.thresholds import Thresholds
from grading.store.marks import Kind
from grading.values.settings import Settings
from grading.workflow.exams import background_jobs, exams
from grading.workflow.marking import decisions
from grading.workflow.marking.desk import open_desk
from grading.workflow.models import training
from grading.workflow.policies import thresholds
from grading.workflow.results import releases, standings

EXAMINEES, MARKED_EXAMINEES = 500, 150


def prepare(seed: int) -> int:
    """Returns the number of responses."""
    rows = generated.responses(EXAMINEES, seed=seed)
    marked = rows["examinee_id"].isin(rows["examinee_id"].unique()[:MARKED_EXAMINEES])
    content = files.to_csv(rows.assign(score=rows["score"].where(marked)))
    upload = files.understand(files.read_table("exam.csv", content))
    exams.create_exam("Generated", upload, sitting_name="Summer", file_name="exam.csv")
    (exam,) = exams.all_exams()
    for name in ("exact", "acta-untuned"):
        training.start_training(exam, name, Settings(seed=seed))
    while any(job.is_active for job in background_jobs.jobs_to_show(exam.id)):
        time.sleep(0.2)
    model = next(model for model in training.trained_models(exam) if model.name == "acta-untuned")
    (sitting,) = exams.sittings(exam)
    # A release needs every score, so it is made under a policy that leaves next to nothing for people.
    thresholds.save_policy(model, Thresholds(0, guards=False), [sitting.id], "Staff")
    standings.change_standard(sitting, pass_mark=standings.current(sitting).possible / 2)
    now = standings.current(sitting).rows
    for _, left in now[now["score"].isna()].groupby("item_id"):
        decisions.decide(sitting, left["answer_id"].tolist(), Kind.ADJUDICATE, 0, who="Staff")
    releases.release(sitting, waiver="A benchmark")
    usual = Thresholds(model.info.default_threshold)
    thresholds.save_draft(model, usual)
    thresholds.save_policy(model, usual, [sitting.id], "Staff")
    return len(upload.responses)


def decisions_by(who: str) -> int:
    """How many steps this person has had saved."""
    (sitting,) = exams.sittings(exams.all_exams()[0])
    return int(open_desk(sitting, who).mine["batch"].nunique())
