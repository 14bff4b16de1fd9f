"""Background work on a page: its progress, a way to cancel it, and why it failed."""

import streamlit as st

from grading.ui import text
from grading.workflow import activity
from grading.workflow.activity import Job, State
from grading.workflow.exams import Exam

_POLL_SECONDS = 1


def show_jobs(exam: Exam) -> bool:
    """Whether any is under way. The page is drawn again when one ends."""
    listed = activity.jobs_to_show(exam.id)
    active = [job.id for job in listed if job.is_active]

    @st.fragment(run_every=_POLL_SECONDS if active else None)
    def panel() -> None:
        jobs = activity.jobs_to_show(exam.id)
        if [job.id for job in jobs if job.is_active] != active:
            st.rerun()
        waiting = [job for job in jobs if job.id in active[1:]]
        _show([job for job in jobs if job not in waiting], waiting)

    if listed:
        panel()
    return bool(active)


def _show(jobs: list[Job], waiting: list[Job]) -> None:
    for job in jobs:
        with st.container(horizontal=True, vertical_alignment="center"):
            (_progress if job.is_active else _failure)(job)
            if job.is_active and waiting:
                with st.popover(f"{len(waiting)} more waiting"):
                    _show(waiting, [])


def _progress(job: Job) -> None:
    stage = "Waiting its turn" if job.state == State.WAITING else job.stage or "Starting"
    left = "" if job.seconds_left is None else f", about {text.duration(job.seconds_left)} left in this step"
    st.progress(job.fraction, text=f"**{job.title}.** {stage}{left}. It carries on if you close this tab.")
    if st.button("Cancel", key=f"cancel-{job.id}"):
        activity.cancel(job.id)
        st.toast("Cancelled.")
        st.rerun()


def _failure(job: Job) -> None:
    text.notice("error", f"{job.title} did not finish. {job.error}")
    if st.button("Try again", key=f"retry-{job.id}"):
        activity.retry(job)
        st.rerun()
    if st.button("Dismiss", key=f"dismiss-{job.id}"):
        activity.dismiss(job.id)
        st.rerun()
