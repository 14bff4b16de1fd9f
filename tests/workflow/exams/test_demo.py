from grading.workflow.exams import demo, exams
from grading.workflow.models import training
from tests.support.exams import make_exam
from tests.workflow.cohort import give, made


def test_starting_again_clears_the_demo_and_no_other_exam(home, monkeypatch):
    monkeypatch.setattr(training, "start_training", lambda *_, **__: None)
    own, first = make_exam(), demo.open_demo()
    give(exams.sittings(first)[1], "Giardia", 1)
    assert len(made(exams.sittings(demo.open_demo())[1])) == 1
    again = demo.start_again()
    assert exams.all_exams() == [again, own]
    assert made(exams.sittings(again)[1]).empty
