"""What pages may do with background jobs. Starting one belongs to the use case that needs it."""

from grading.jobs.queue import Job, State, cancel, dismiss, jobs_to_show, retry

__all__ = ["Job", "State", "cancel", "dismiss", "jobs_to_show", "retry"]
