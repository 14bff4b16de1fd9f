"""Each page in each state, without a browser. AppTest runs no component JavaScript."""

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from grading.common.progress import silent
from grading.scorers import SCORERS
from grading.store import preferences
from grading.store.database.transactions import writing
from grading.training import device_choice
from grading.ui.common import evidence, navigation
from grading.values.speed import Speed
from grading.workflow.marking import suggestions
from grading.workflow.models import computer, device_check
from tests.support import keys
from tests.support.exams import UNMARKED, add_sitting, make_exam, train_here
from tests.ui.deck_stand_in import click, html_of
from tests.workflow import cohort


@pytest.fixture(autouse=True)
def already_timed(home):
    with writing() as db:
        preferences.put(db, "speed", vars(Speed("CPU, float32", False, "", 1, [1e-5, 4e-5], [1e-5, 4e-5])))


def shown(title, monkeypatch, **query):
    """Through `main`, since AppTest.from_file("app.py") would draw nothing and so could not fail."""
    monkeypatch.setattr(navigation, "HOME", next(place for place in navigation.ALL if place.title == title))
    app = AppTest.from_string("from app import main\nmain()", default_timeout=60)
    app.query_params.update(query)
    app.run()
    assert not app.exception
    assert app.title[0].value.startswith("Second Marker" if title == "Home" else title)
    return html_of(app)


@pytest.mark.parametrize("title", ["Models", "Threshold", "Audit", "Marking", "Results", "Studies"])
def test_with_no_exam_a_page_says_what_to_do(title, monkeypatch):
    assert "There is no exam yet" in shown(title, monkeypatch)


@pytest.mark.parametrize(
    ("title", "message"),
    [
        ("Home", "0 uploaded with marks"),
        ("Responses", "0 marked"),
        ("Scheme", "of 6 responses settled"),
        ("Models", "this exam has neither"),
        ("Threshold", "has none yet"),
        ("Audit", "0 of 1 answer that the machine scored"),
        ("Results", "3 of 3 totals incomplete"),
        ("Studies", "A study needs two or more examinees"),
    ],
)
def test_with_no_marks_or_model(title, message, monkeypatch):
    make_exam(text=UNMARKED)
    assert message in shown(title, monkeypatch, exam="junk", sitting="999")


def test_a_mark_can_be_corrected_without_a_model(monkeypatch):
    _, sitting = cohort.unscored()
    monkeypatch.setattr(navigation, "HOME", navigation.AUDIT)
    app = AppTest.from_string("from app import main\nmain()", default_timeout=60)
    app.query_params["text"] = "aspirin"
    cohort.give(sitting, "aspirin", 1, who=app.run().text_input("name").value)
    assert not click(app.run(), "Overrule (0)").run().exception
    assert cohort.row(sitting, "D", "Q1")["score"] == 0


def test_neither_an_old_address_nor_a_new_model_changes_what_is_being_audited(monkeypatch):
    exam, _ = cohort.unscored()
    keys.replace_key(exam, cohort.KEY)
    train_here(exam, None, "exact")
    monkeypatch.setattr(navigation, "HOME", navigation.AUDIT)
    app = AppTest.from_string("from app import main\nmain()", default_timeout=60)
    app.query_params.update(response="1", status="Machine gave credit")

    def press(label):
        click(app, label).run()

    def words():
        return " ".join(element.proto.body for element in app.get("html")).replace("&#x27;", "'")

    app.run()
    press("Overrule (0)")
    app.query_params["response"] = "1"
    train_here(exam, None, "incite")
    app.run()
    assert "Answer 2 of 3" in words()
    assert "Checked: 1 of 6 answers that the machine scored. 1 overruled" in words()
    assert app.session_state["previewing-1"] == 1
    press("Audit that one")
    assert app.session_state["previewing-1"] == 2


@pytest.mark.parametrize(
    ("item_id", "html"),
    [("Q1", "<b>Q1.</b> Which drug &amp; dose?"), ("Which drug… 1a2b3c4d", "Which drug &amp; dose?")],
)
def test_an_item_is_named_once(item_id, html):
    assert evidence.titled(item_id, "Which drug & dose?") == html


def test_with_only_a_key_no_figure_is_claimed(monkeypatch, tiny_encoder):
    exam = make_exam(text=UNMARKED)
    keys.replace_key(
        exam, pd.DataFrame({"item_id": ["Q1"], "question": "", "response": "insulin", "score": 1.0})
    )
    train_here(exam, tiny_encoder)
    assert "nothing is known of this model" in shown("Threshold", monkeypatch)
    assert "It gives the scheme&#x27;s answer" in shown("Audit", monkeypatch, text="insulin")
    assert "no marked answers" in shown("Audit", monkeypatch, item="Q2")


def test_a_refit_says_whose_figures_these_are(monkeypatch, tiny_encoder):
    exam = make_exam()
    train_here(exam, tiny_encoder, refit_of_id=train_here(exam, tiny_encoder).id)
    assert "These figures describe model 1" in shown("Threshold", monkeypatch)


def test_a_neighbour_is_the_reason_only_when_it_gave_the_score(monkeypatch, tiny_encoder):
    exam = make_exam()
    add_sitting(exam)
    train_here(exam, tiny_encoder)
    assert "The reason" in shown("Audit", monkeypatch, text="insulin")
    for query in [{"text": "zzz"}, {"text": "insulin", "sitting": "1"}]:
        page = shown("Audit", monkeypatch, **query)
        assert "Closest" in page
        assert "The reason" not in page


@pytest.mark.parametrize("name", ["acta-plus", "bert", "incite", "exact", "majority"])
def test_every_kind_of_model_works_in_every_page(name, monkeypatch, tiny_encoder):
    exam = make_exam()
    add_sitting(exam)
    train_here(exam, None, "exact")
    train_here(exam, tiny_encoder, name)
    assert "Model 2" in shown("Models", monkeypatch, train=SCORERS[name].title)
    assert "On the same 8 responses of 4 examinees" in shown("Models", monkeypatch, tab="Compare")
    assert ("dotted line" in shown("Threshold", monkeypatch, errors="true", show="Reliability")) == (
        name in ("bert", "acta-plus")
    )
    audit = shown("Audit", monkeypatch, text="insulin", preview="2")
    assert ("The reason" in audit) == (name in ("acta-plus", "incite", "exact"))
    assert ("Similar marked answers" in audit) == (name in ("bert", "majority"))
    assert ("probabilities are" in audit) == (name == "bert")
    assert "No word here" not in shown("Audit", monkeypatch, text="zzz") or name == "bert"


@pytest.mark.parametrize(
    ("one", "other", "html"),
    [
        ("not a left MCA", "Left MCA.", "<mark>not a</mark> left MCA"),
        ("Co gas", "CO Gas", "<mark>Co</mark> gas"),
        ("4 MIU/L", "4mIU/l", "4 <mark>MIU</mark>/L"),
        ("Na <135", "Na >135", "Na <mark>&lt;</mark>135"),
        ("give .5mg IV", "give 0.5 mg IM", "give .5mg <mark>IV</mark>"),
    ],
)
def test_the_words_that_differ_are_highlighted(one, other, html):
    assert evidence.highlight(one, other) == html


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("Mark", "4 answers left"),
        ("Machine", "No score changes until"),
        ("Blind check", "nothing to check"),
        ("Near the pass mark", "Once there is a pass mark"),
        ("Second marking", "due on 0 answers"),
        ("Adjudicate", "Nothing waits to be checked"),
    ],
)
def test_each_marking_task_from_a_cold_start(task, message, monkeypatch):
    monkeypatch.setattr(suggestions, "refresh", lambda *_: None)
    make_exam(text=UNMARKED)
    assert message in shown("Marking", monkeypatch, task=task, card="mark-999-x")


def test_staff_can_choose_the_processor_and_check_the_computer(monkeypatch):
    def run_at_once(exam_id, title, task, arguments):
        finish = computer.measure(None, silent, **arguments)
        with writing() as db:
            finish(db)

    make_exam()
    monkeypatch.setattr(computer.queue, "submit", run_at_once)
    monkeypatch.setattr(computer, "measure_now", computer.speed)
    monkeypatch.setattr(device_check, "short_check", lambda progress: ["BERT failed (no kernel)."])
    monkeypatch.setattr(navigation, "HOME", navigation.MODELS)
    app = AppTest.from_string("from app import main\nmain()", default_timeout=60).run()
    app.toggle(key="processor-only").set_value(True).run()
    assert device_choice.chosen_device() == "cpu"
    next(button for button in app.button if button.label == "Check this computer").click().run()
    assert any("BERT failed (no kernel)." in element.proto.body for element in app.get("html"))
