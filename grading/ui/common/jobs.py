"""Background work on a page: its progress, a way to cancel it, and why it failed."""

import streamlit as st

from grading.ui.common import controls, layout, text
from grading.workflow.exams import background_jobs
from grading.workflow.exams.background_jobs import Job, State
from grading.workflow.exams.exams import Exam

_POLL_SECONDS = 1


def show_jobs(exam: Exam) -> bool:
    """Returns whether any job is under way. The page is drawn again when one ends."""
    listed = background_jobs.jobs_to_show(exam.id)
    active = [job.id for job in listed if job.is_active]

    @st.fragment(run_every=_POLL_SECONDS if active else None)
    def panel() -> None:
        jobs = background_jobs.jobs_to_show(exam.id)
        if [job.id for job in jobs if job.is_active] != active:
            layout.redraw()
        waiting = [job for job in jobs if job.id in active[1:]]
        _show([job for job in jobs if job not in waiting], waiting)

    # The container is always there, so that what follows keeps its place and its state.
    with st.container():
        if listed:
            panel()
    return bool(active)


def _show(jobs: list[Job], waiting: list[Job]) -> None:
    # One cause, such as a download that cannot be made, often stops several jobs.
    for error in dict.fromkeys(job.error for job in jobs if not job.is_active):
        with controls.row():
            _show_shared_failure([job for job in jobs if not job.is_active and job.error == error])
    for job in (job for job in jobs if job.is_active):
        with controls.row():
            _show_progress(job)
            if waiting:
                with st.popover(f"{len(waiting)} more waiting"):
                    _show(waiting, [])


def _show_progress(job: Job) -> None:
    stage = "Waiting its turn" if job.state == State.WAITING else job.stage or "Starting"
    left = "" if job.seconds_left is None else f", about {text.duration(job.seconds_left)} left in this step"
    st.progress(job.fraction, text=f"**{job.title}.** {stage}{left}. It carries on if you close this tab.")
    if st.button("Cancel", key=f"cancel-{job.id}"):
        background_jobs.cancel(job.id)
        st.toast("Cancelled.")
        st.rerun()


def _show_shared_failure(jobs: list[Job]) -> None:
    first, titles = jobs[0], " and ".join(dict.fromkeys(job.title for job in jobs))
    text.notice("error", f"{titles} did not finish. {first.error}")
    if st.button("Try again", key=f"retry-{first.id}"):
        for job in jobs:
            background_jobs.retry(job)
        st.rerun()
    if st.button("Dismiss", key=f"dismiss-{first.id}"):
        for job in jobs:
            background_jobs.dismiss(job.id)
        st.rerun()
