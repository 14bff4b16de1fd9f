"""The exam on show: partly marked, with a model, a policy and a pass mark."""

import time

from benchmarks.support import generated
from grading import files
from grading.values.settings import Settings
from grading.workflow.exams import background_jobs, exams
from grading.workflow.models import training
from grading.workflow.policies import thresholds
from grading.workflow.results import standings

EXAMINEES, MARKED_EXAMINEES = 500, 150


def prepare(seed: int) -> int:
    """Returns the number of responses."""
    rows = generated.responses(EXAMINEES, seed=seed)
    marked = rows["examinee_id"].isin(rows["examinee_id"].unique()[:MARKED_EXAMINEES])
    content = files.to_csv(rows.assign(score=rows["score"].where(marked)))
    upload = files.understand(files.read_table("exam.csv", content))
    exams.create_exam("Generated", upload, sitting_name="Summer", file_name="exam.csv")
    (exam,) = exams.all_exams()
    training.start_training(exam, "acta-untuned", Settings(seed=seed))
    while any(job.is_active for job in background_jobs.jobs_to_show(exam.id)):
        time.sleep(0.2)
    (model,), (sitting,) = training.trained_models(exam), exams.sittings(exam)
    thresholds.save_policy(model, thresholds.draft(model), [sitting.id], "Staff")
    standings.change_standard(sitting, pass_mark=standings.current(sitting).possible / 2)
    return len(upload.responses)
