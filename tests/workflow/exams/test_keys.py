import math

import pytest
from streamlit.testing.v1 import AppTest

from grading.common.errors import UserError
from grading.ui.common import navigation
from grading.workflow.exams import keys
from grading.workflow.results import result_tables, standings
from tests.workflow.cohort import KEY, unscored


def entries(exam):
    return keys.key(exam).to_numpy().tolist()


def test_an_answer_is_in_an_items_key_once_and_keeps_its_place():
    exam, _ = unscored()
    for item, text, score in [("Q1", "insulin", 1), ("Q2", "insulin", 0), ("Q1", " INSULIN ", 0.5)]:
        keys.set_entry(exam, item, text, score)
    assert entries(exam) == [["Q1", "INSULIN", 0.5], ["Q2", "insulin", 0]]
    for item in ("Q1", "Q2", "Q2"):
        keys.set_entry(exam, item, "Insulin", None)
    assert entries(exam) == []


def test_history_holds_just_the_entries_that_changed():
    exam, _ = unscored()
    keys.replace_key(exam, KEY)
    before = len(result_tables.history_table(exam.id))
    keys.replace_key(exam, KEY.assign(score=[1, 0.5, 1, 0, 1, 0]))
    lines = result_tables.history_table(exam.id)[:-before][["detail", "response", "score"]]
    assert lines.to_numpy().tolist() == [["Added", "aspirin", 0.5], ["Removed", "aspirin", 0]]


@pytest.mark.parametrize(
    ("text", "score"), [(" ", 1), ("insulin", -1), ("insulin", math.nan), ("insulin", 3)]
)
def test_a_bad_entry_leaves_the_key_alone(text, score):
    exam, sitting = unscored()
    standings.change_standard(sitting, full_marks={"Q1": 2})
    keys.replace_key(exam, KEY)
    before = entries(exam)
    with pytest.raises(UserError):
        keys.set_entry(exam, "Q1", text, score)
    assert entries(exam) == before


def test_a_key_is_typed_changed_and_emptied_on_the_page(monkeypatch):
    exam, sitting = unscored()
    standings.change_standard(sitting, full_marks={"Q2": 2})
    links = []
    monkeypatch.setattr(navigation.Destination, "link", lambda place, label, **query: links.append(query))
    app = AppTest.from_string(
        "from grading.ui.common.answer_key import show_key\nfrom grading.workflow.exams import exams\n"
        "show_key(exams.all_exams()[0])",
        default_timeout=60,
    ).run()
    app.selectbox[0].select("Q2").run()
    app.text_input[0].set_value("lv")
    app.button[0].click().run()
    assert (entries(exam), links) == ([["Q2", "lv", 2]], [{"exam": exam.id, "task": "Machine"}])
    app.number_input[0].set_value(3).run()
    assert "above the full marks" in app.get("html")[0].proto.body
    assert app.number_input[0].value == 2
    app.number_input[0].set_value(0.5).run()
    assert entries(exam) == [["Q2", "lv", 0.5]]
    app.button[1].click().run()
    assert (entries(exam), list(app.exception)) == ([], [])
