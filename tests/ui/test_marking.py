"""The Marking page without a browser."""

import re

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from grading.store import marks
from grading.store.database.transactions import writing
from grading.store.marks import Kind
from grading.ui.common import navigation
from grading.ui.marking import card_keys
from grading.workflow.access import people
from grading.workflow.marking import decisions, suggestions
from grading.workflow.marking.tasks import Task
from grading.workflow.schemes.phrases import NOTHING, Verdict
from tests.ui.deck_stand_in import click, html_of, keys_of, side_in_view
from tests.workflow import cohort
from tests.workflow.schemes import phrase_paper

ME = "Me"


@pytest.fixture(autouse=True)
def links(home, monkeypatch):
    """Where the page's links lead, by label."""
    found = {}
    monkeypatch.setattr(people, "marker_name", lambda: ME)
    monkeypatch.setattr(suggestions, "refresh", lambda *_: None)
    monkeypatch.setattr(navigation, "HOME", navigation.MARKING)
    monkeypatch.setattr(
        navigation.Destination, "link", lambda _, label, **query: found.update({label: query})
    )
    return found


def opened(task=Task.MARK):
    app = AppTest.from_string("from app import main\nmain()", default_timeout=60)
    app.query_params["task"] = task.value
    return app.run()


def words(app):
    return html_of(app).replace("&quot;", '"')


def press(app, label, **options):
    return click(app, label, **options).run()


def on_card(app):
    return re.findall(r'class="sm-text sm-response[^>]*>([^<]*)', side_in_view(app)["html"])


def test_marking_with_a_flag_open_is_not_finished_and_leads_to_the_check(links):
    _, sitting = cohort.keyed({"A": ["aspirin", "left side"]})
    cohort.give(sitting, "left side", None, Kind.FLAG)
    said = words(opened())
    assert "an adjudicator must settle 1 flagged answer" in said
    assert "sm-notice sm-success" not in said
    assert links["Next: settle the flags"]["task"] == "Check"


def test_undo_names_a_decision_of_another_task_and_opens_its_card():
    _, sitting = cohort.unscored()
    cohort.give(sitting, "aorta", None, Kind.FLAG)
    cohort.give(sitting, "aorta", 0, Kind.ADJUDICATE, ME)
    app = opened()
    assert 'Last saved: 0 for "aorta" (2 responses), in adjudication' in words(app)
    assert 'Took back 0 for "aorta"' in words(press(app, "Undo"))
    assert (app.session_state["task"], on_card(app)) == ("Check", ["aorta"])


def test_an_undone_card_gives_way_when_another_item_is_chosen():
    cohort.unscored({"A": ["one", "two"]})
    app = opened()
    assert on_card(press(press(app, "Score 0"), "Undo")) == ["one"]
    assert on_card(app.selectbox(key="item").set_value("Q2").run()) == ["two"]


def test_undo_of_a_decision_made_on_audit_links_to_it(links):
    _, sitting = cohort.keyed()
    cohort.give(sitting, "aspirin", 1, Kind.OVERRULE, ME)
    assert 'Took back 1 for "aspirin" (1 response), on Audit' in words(press(opened(), "Undo"))
    assert links["See that answer on Audit"]["response"] == cohort.row(sitting, "D", "Q1")["response_id"]


def test_undo_names_a_workbook_and_has_no_key_for_it():
    _, sitting = cohort.unscored()
    batch, facts = None, {"who": ME, "why": decisions.workbook_note("mine.xlsx", "")}
    for answer_id, score in [(cohort.answer(sitting, "yes"), 1), (cohort.answer(sitting, "no"), 0)]:
        with writing() as db:
            batch = marks.add_decisions(db, sitting, [answer_id], Kind.MARK, score, batch=batch, **facts)
    app = opened()
    assert 'Last saved: the whole workbook "mine.xlsx" (2 answers)' in words(app)
    assert keys_of(app)["Undo the workbook"]["shortcut"] == ""
    assert "Took back the whole workbook" in words(press(app, "Undo the workbook"))
    assert cohort.made(sitting).empty


def test_an_answer_pulled_out_of_a_group_comes_back_last_and_alone(monkeypatch):
    _, sitting = cohort.unscored({"A": ["one"], "B": ["won"], "C": ["two"]})
    answer_ids = [cohort.answer(sitting, text) for text in ("one", "won", "two")]
    advice = pd.DataFrame(
        {"suggestion": 1.0, "worth": [3, 2, 1], "group": [0, 0, 1], "doubt": "", "likely": ""}, answer_ids
    ).assign(machine_score=float("nan"), has_had_enough=0.0)
    monkeypatch.setattr(suggestions, "latest", lambda _: suggestions.Advice(advice))
    app = opened()
    dealt = [on_card(app), *(on_card(press(app, label)) for label in ["Pull out", "Score 1", "Score 1"])]
    assert dealt == [["one", "won"], ["won"], ["two"], ["one"]]


def test_a_phrase_is_decided_from_its_card_or_a_sheet_and_its_response_can_be_marked_whole():
    _, sitting = phrase_paper.sat({"Causes": phrase_paper.WROTE["Causes"]})
    app = opened()
    assert '"booze": which point, or none?' in words(app)
    assert 'Last saved: "booze" makes the point alcohol' in words(press(app, "alcohol"))
    press(app, "Score 0", side=1)
    assert phrase_paper.scores_of(sitting, "Causes").count(0) == 1
    press(press(press(app, "Undo"), "Undo"), "Tick many phrases at once")
    booze, stress = app.pills
    assert (booze.value, stress.value) == ([], [])
    booze.set_value([Verdict(("alcohol",)), NOTHING])
    assert "contradict each other" in words(press(app, "Save the ticked phrases"))
    app.pills[0].set_value([Verdict(("alcohol",))])
    press(app, "Save the ticked phrases")
    assert phrase_paper.scores_of(sitting, "Causes") == [2, 2, 1, None, None, 2]


def test_each_point_has_a_key_of_its_own_that_is_no_other_key():
    keys = card_keys.point_keys(["alcohol", "liver", "<135", *(f"sign {number}" for number in range(20))])
    assert (keys["liver"], keys["alcohol"]) == ("L", "B")
    assert len(set(keys.values())) == len(keys) == 14
    assert set(keys.values()).isdisjoint("0123456789ACDFHMORSUWY")
