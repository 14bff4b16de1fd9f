import pytest

from grading.common.errors import UserError
from grading.store.database.transactions import writing
from grading.store.history import Action
from grading.store.marks import Kind
from grading.workflow.exams import versions
from grading.workflow.results import standings
from tests.workflow import cohort


def test_a_later_change_that_bears_on_a_write_refuses_it_and_says_who_changed_what(home):
    exam, sitting = cohort.unscored()
    seen = versions.latest()
    standings.change_standard(sitting, pass_mark=2)
    cohort.give(sitting, "lv", 1, who="Colleague")
    with writing() as db:
        with pytest.raises(UserError, match=r"standard \(pass mark.*2.*; Colleague marked 1 answer \(Q2\)"):
            versions.refuse_if_changed(db, exam.id, seen, [Action.STANDARD, Kind.MARK])
        versions.refuse_if_changed(db, exam.id, seen, [Action.KEY])
        versions.refuse_if_changed(db, exam.id, seen, [Kind.MARK], sitting_id=sitting.id + 1)
        versions.refuse_if_changed(db, exam.id, versions.latest(), [Action.STANDARD, Kind.MARK])
