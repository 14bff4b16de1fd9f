import pytest

from grading.common.errors import UserError
from grading.store.marks import Kind
from grading.workflow.exams import exams
from grading.workflow.results import standings
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, make_exam
from tests.workflow.cohort import KEY, csv_of, give, unscored

pytestmark = pytest.mark.usefixtures("home")


def full_marks(sitting):
    return standings.current(sitting).items["full_marks"].iloc[0]


def implied_by_nothing():
    return unscored()[1], 1


def implied_by_the_key():
    exam, sitting = unscored()
    keys.replace_key(exam, KEY.assign(score=KEY["score"] * 2))
    return sitting, 2


def implied_by_uploaded_marks():
    return exams.sittings(make_exam(text=HEADER + "A,Q1,insulin,\nB,Q1,a drip,3\n"))[0], 3


@pytest.mark.parametrize("arrange", [implied_by_nothing, implied_by_the_key, implied_by_uploaded_marks])
def test_no_decision_exceeds_or_raises_the_full_marks_shown(arrange):
    sitting, full = arrange()
    for kind in (Kind.MARK, Kind.OVERRULE, Kind.ADJUDICATE):
        with pytest.raises(UserError, match=f"Q1, which are {full}. .* Scheme page"):
            give(sitting, "insulin", full + 0.5, kind)
    give(sitting, "insulin", full)
    assert full_marks(sitting) == full


def test_a_mark_does_not_raise_the_full_marks_of_another_sitting():
    exam, first = unscored()
    second = add_sitting(exam, csv_of({"N": ["glucagon"]}))
    standings.change_standard(second, full_marks={"Q1": 3})
    assert full_marks(first) == 3
    standings.change_standard(first, full_marks={"Q1": 2})
    with pytest.raises(UserError, match=f"which are 2 in the sitting .{first.name}"):
        give(second, "glucagon", 3)
    give(second, "glucagon", 2)
    assert (full_marks(first), full_marks(second)) == (2, 3)
