import pytest

from grading.policy.thresholds import Thresholds
from grading.workflow.exams import exams
from grading.workflow.policies import thresholds
from tests.support.exams import add_sitting, make_exam, train_here


@pytest.fixture
def exam(home):
    return make_exam()


@pytest.fixture
def scored(exam, tiny_encoder):
    """The unmarked sitting, under a policy that matches identical answers only."""
    sitting = add_sitting(exam)
    thresholds.save_policy(train_here(exam, tiny_encoder), Thresholds(1), [sitting.id], "Staff")
    return exams.sittings(exam)[-1]
