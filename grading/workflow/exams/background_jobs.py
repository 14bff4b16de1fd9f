"""What pages may do with background jobs. Starting one belongs to the use case that needs it."""

from grading.jobs import queue
from grading.jobs.queue import Job as Job
from grading.jobs.queue import State as State
from grading.workflow.access import rights
from grading.workflow.access.rights import Role, needs, open_to_all

_MODEL_TASKS = [f"grading.workflow.models.{task}" for task in ("tasks:train", "tasks:score", "transfer:load")]


def is_model_at_work(exam_id: int) -> bool:
    """Whether a model is being trained or loaded for the exam, or is scoring it."""
    return any(job.exam_id == exam_id and job.task in _MODEL_TASKS for job in queue.active_jobs())


@needs(Role.MARKER, Role.VIEWER, conceal=lambda jobs: [])
def jobs_to_show(exam_id: int) -> list[Job]:
    """Only administrators are shown any jobs, since an error can quote a response."""
    return queue.jobs_to_show(exam_id)


@open_to_all
def cancel(job_id: int) -> None:
    rights.check(queue.get(job_id).exam_id)
    queue.cancel(job_id)


@open_to_all
def dismiss(job_id: int) -> None:
    rights.check(queue.get(job_id).exam_id)
    queue.dismiss(job_id)


@needs(Role.ADMINISTRATOR)
def retry(job: Job) -> int:
    queue.dismiss(job.id)
    return queue.submit(job.exam_id, job.title, job.task, job.arguments)
