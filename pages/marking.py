"""Mark what the machine cannot, check what it can, and settle disagreements."""

import streamlit as st

from grading.ui.common import answer_key, jobs, layout, navigation, text
from grading.ui.marking import blind_check, cards, machine_scores, workbook
from grading.workflow.access import people, rights
from grading.workflow.marking.desk import Task, open_desk

MACHINE, KEY = "Machine", "Answer key"
TABS = [Task.MARK, MACHINE, Task.CHECK, Task.NEAR, Task.SECOND, Task.ADJUDICATE, workbook.TAB, KEY]

title = layout.title_row("Marking")
with title:
    layout.choose_name()
exam = layout.require_exam(title, navigation.MARKING)
sitting = layout.require_sitting(title, exam)
layout.show_remembered()
with st.container():
    busy = jobs.show_jobs(exam)
desk = open_desk(sitting, people.marker_name())
here = {"exam": exam.id, "sitting": sitting.id}
administers = rights.administers(exam.id)
offered = [name for name in TABS if administers or name not in (MACHINE, KEY)]


def work_through(task: Task, when_done: str, left: int | None = None) -> None:
    waiting = desk.waiting(task)
    if len(waiting):
        cards.show_queue(exam, desk, task, waiting, left=left)
        return
    text.notice("success", when_done)
    cards.show_undo(desk, task)
    following = next((t for t in (Task.MARK, Task.NEAR, Task.ADJUDICATE) if len(desk.waiting(t))), None)
    if following:
        navigation.MARKING.link(f"Next: {following.lower()}", **here, task=following)
    elif administers:
        navigation.RESULTS.link("Next: release the results", **here)
    elif desk.now.policy:
        navigation.AUDIT.link("Next: audit the machine's scores", **here)
    else:
        navigation.HOME.link("See your exams")


tabs = st.tabs(list(map(str, offered)), key="task", bind="query-params", on_change="rerun")
chosen, tab = next((name, tab) for name, tab in zip(offered, tabs, strict=True) if tab.open)
with tab, text.errors_shown():
    if chosen == Task.MARK:
        work_through(Task.MARK, "Nothing waits for a first mark.")
        if administers and desk.now.policy is None and len(desk.waiting(Task.MARK)):
            navigation.MARKING.link("You need not mark them all: let the machine score", **here, task=MACHINE)
    elif chosen == MACHINE:
        machine_scores.show_machine(exam, desk.now, busy=busy)
    elif chosen == Task.CHECK:
        if desk.check is None:
            blind_check.offer_sample(desk)
        elif blind_check.show_verdict(desk.check):
            waiting = desk.check.waiting["answer_id"]
            work_through(Task.CHECK, "", waiting.head(desk.check.verdict.more or len(waiting)).nunique())
        else:
            cards.show_undo(desk, Task.CHECK)
    elif chosen == Task.NEAR:
        if desk.now.standard.pass_mark is None:
            text.notice(
                "info", "Once there is a pass mark, a person checks the machine's scores near it here."
            )
            if administers:
                navigation.RESULTS.link("Set a pass mark", **here)
        else:
            work_through(Task.NEAR, "No failing or near result rests on an unchecked machine score.")
    elif chosen == Task.SECOND:
        blind_check.choose_share(desk)
        if desk.now.standard.second_share:
            work_through(Task.SECOND, f"Nothing waits for a second mark from {desk.who}.")
        blind_check.show_agreement(desk)
    elif chosen == Task.ADJUDICATE:
        work_through(Task.ADJUDICATE, "There is no disagreement or flag to settle.")
    elif chosen == workbook.TAB:
        workbook.show_offline(exam, desk)
    else:
        answer_key.show_key(exam)
