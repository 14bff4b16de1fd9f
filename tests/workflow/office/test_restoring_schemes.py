"""A copy that is restored beside its original gets new ids, and its scheme must follow them."""

from dataclasses import replace

import pytest

from grading.workflow.exams import exams
from grading.workflow.marking.desk import open_desk
from grading.workflow.office import backups, restoration
from grading.workflow.schemes import drafts, phrases
from grading.workflow.schemes.phrases import NOTHING, Verdict
from tests.workflow import cohort
from tests.workflow.schemes.phrase_paper import phrase, sat, say, scores_of

pytestmark = pytest.mark.usefixtures("home")
ALCOHOL = Verdict(("alcohol",))


def original_and_copy(exam):
    restoration.restore(restoration.plan(backups.back_up_exam(exam).file, beside=True))
    return exam, next(each for each in exams.all_exams() if each != exam)


def test_undoing_an_adjudication_puts_back_the_markers_verdict():
    exam, sitting = sat({"Causes": ["booze, trauma", "booze"]})
    booze = phrase(sitting, "booze")
    say(sitting, booze, ALCOHOL)
    say(sitting, booze, NOTHING, "Second")
    phrases.adjudicate(sitting, "Causes", booze, NOTHING, who="Chair", seen=open_desk(sitting, "Chair").seen)
    for (own,) in map(exams.sittings, original_and_copy(exam)):
        assert scores_of(own, "Causes") == [1, 0]
        cohort.undo(own, "Chair")
        assert scores_of(own, "Causes") == [2, 1]


def test_a_draft_keeps_its_edit_of_a_markers_row():
    exam, sitting = sat()
    say(sitting, phrase(sitting, "booze"), ALCOHOL)
    shown = drafts.current(exam).items["Causes"]
    noted = tuple(row._replace(note="Slang") if row.response == "booze" else row for row in shown.rows)
    drafts.change(exam, shown, replace(shown, rows=noted))
    for each in original_and_copy(exam):
        rows = drafts.current(each).items["Causes"].rows
        assert [row.note for row in rows if row.response == "booze"] == ["Slang"]
