"""Set the pass mark, release a sitting's results, and hear appeals."""

from functools import partial

from grading.ui.common import controls, jobs, layout, navigation
from grading.ui.results import appeals, fairness, gradebooks, history, pass_mark, release_form, totals
from grading.workflow.results import standings

exam, sitting = layout.start_sitting_page(navigation.RESULTS)
layout.show_remembered()
busy = jobs.show_jobs(exam)
chosen = partial(totals.choose_standings, exam, sitting, busy=busy)

views = {
    totals.TAB: lambda: totals.show_totals(exam, chosen()),
    "Scores by response": lambda: totals.show_scores(chosen()),
    pass_mark.TAB: lambda: pass_mark.show_editor(standings.current(sitting)),
    "Release": lambda: release_form.show_release(standings.current(sitting)),
    "Gradebook": lambda: gradebooks.show_gradebook(exam, chosen()),
    "Appeal": lambda: appeals.show_appeal(sitting),
    "Fairness": lambda: fairness.show_fairness(chosen()),
    "History": lambda: history.show_history(exam),
}
controls.tabs(views, "tab")
