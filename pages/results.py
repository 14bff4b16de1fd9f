"""Release a sitting's results and download them, set the pass mark, and hear appeals."""

from grading.ui.common import controls, jobs, layout, navigation
from grading.ui.results import (
    addresses,
    appeals,
    downloads,
    external_examiner,
    feedback,
    history,
    pass_mark,
    release_form,
    totals,
)
from grading.workflow.results import standings

exam, sitting = layout.start_sitting_page(navigation.RESULTS)
layout.show_remembered()
busy = jobs.show_jobs(exam)
addresses.follow_old_tab()


def show_release() -> None:
    shown = totals.choose_standings(exam, sitting, busy=busy)
    release_form.show_release(shown)
    cards = {
        "Results": downloads.offer_results,
        "Feedback": feedback.offer_feedback,
        "Report for the exam board": downloads.offer_board_report,
    }
    downloads.show_cards(exam, shown, cards)
    totals.show_tables(shown)
    scripts = downloads.file_name(exam, shown, "scripts.pdf")
    controls.fold(
        "External examiner", "external", lambda: external_examiner.show_external_examiner(shown, scripts)
    )
    release_form.show_earlier_releases(shown)


views = {
    release_form.TAB: show_release,
    pass_mark.TAB: lambda: pass_mark.show_editor(standings.current(sitting)),
    "Appeal": lambda: appeals.show_appeal(sitting),
    "History": lambda: history.show_history(exam),
}
controls.tabs(views, "tab")
