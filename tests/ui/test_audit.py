"""The Audit page, without a browser. Each `Window` is one person's."""

import re
from html import unescape

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from grading.policy.thresholds import Thresholds
from grading.store.marks import Kind
from grading.ui.common import evidence
from grading.values.predictions import Basis, Evidence, Neighbour
from grading.workflow.access import rights
from grading.workflow.access.rights import Role
from grading.workflow.exams import exams
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.office import team
from grading.workflow.policies import thresholds
from grading.workflow.results import result_tables, standings
from tests.support import keys
from tests.support.exams import train_here
from tests.support.team import ADMINISTRATOR, CHIEF, MARKER
from tests.ui.deck_stand_in import click, html_of, keys_of
from tests.workflow import cohort
from tests.workflow.schemes import phrase_paper


class Window:
    def __init__(self, person, **query):
        self.person = person
        self.app = AppTest.from_string("from app import main\nmain()", default_timeout=60)
        self.app._page_hash = calc_hash("audit")
        self.app.query_params.update(query)
        self.run()

    def run(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(rights, "_identify", lambda: self.person)
            assert not self.app.run().exception
        return self

    def press(self, label, **filled):
        click(self.app, label, **filled)
        return self.run()

    def box(self, label):
        return next(box for box in [*self.app.text_input, *self.app.number_input] if box.label == label)

    def type(self, label, value):
        self.box(label).set_value(value)
        return self.run()

    @property
    def words(self):
        return unescape(html_of(self.app))

    @property
    def buttons(self):
        return {button.label for button in self.app.button if not button.disabled} | set(keys_of(self.app))

    @property
    def listed(self):
        return self.app.dataframe[0].value


@pytest.fixture
def sitting():
    exam, sitting = cohort.keyed()
    team.add(exam, MARKER.address, Role.MARKER)
    team.add(exam, ADMINISTRATOR.address, Role.ADMINISTRATOR)
    return sitting


def disputed(sitting):
    return open_desk(sitting, "Chair").waiting(Task.ADJUDICATE)["response"].tolist()


def test_the_last_card_is_followed_by_an_end_with_nothing_to_decide(sitting):
    window = Window(MARKER, text="aspirin").press("Agree (0)")
    assert "Finished" in window.words
    assert window.buttons == {"Previous", "Undo"}
    assert "Finished" in Window(MARKER, text="aspirin", response=window.app.query_params["response"]).words
    assert "Keep (0)" in window.press("Previous").buttons
    assert "Agree (1)" in window.press("Keep (0)").type("Response contains", "insulin").buttons


def test_a_list_that_the_last_decision_empties_ends_too(sitting):
    assert "Finished" in Window(MARKER, status="Needs a human").press("Mark (1)").words
    assert "passes these filters" in Window(MARKER, status="Needs a human").words


def test_the_end_says_how_many_were_passed_over(sitting):
    window = Window(MARKER, item="Q1").press("Next").press("Agree (0)")
    assert "Nobody has checked 1 of its 2 answers" in window.words
    assert "Finished" not in window.words
    assert "Answer 1 of 2" in window.press("Go to the first unchecked").words


def test_undo_names_and_shows_a_decision_that_the_filter_hides(sitting):
    window = Window(MARKER, text="aspirin").press("Overrule (1)").type("Response contains", "lv")
    assert 'Last saved: 1 for "aspirin"' in window.words
    window.press("Undo")
    assert 'Took back 1 for "aspirin"' in window.words
    assert re.search('sm-response"><span[^>]*>aspirin<', window.words)
    assert window.box("Response contains").value == ""
    assert cohort.made(sitting).empty


def test_undo_leaves_a_filter_that_hides_nothing_of_it(sitting):
    window = Window(MARKER, status="Needs a human").press("Mark (1)").press("Undo")
    assert window.listed["response"].tolist() == ["left side"]


def test_a_reason_is_saved_with_its_score_and_an_impossible_score_is_refused(sitting):
    window = Window(CHIEF, item="Q1").press("Overrule (0)", text="No dose").press("Other score", score=10)
    assert "10 is above the full marks of item Q1" in window.words
    assert cohort.made(sitting)["why"].tolist() == ["No dose"]


def test_part_of_an_identifier_finds_an_examinee_but_not_for_a_marker(sitting):
    found = Window(ADMINISTRATOR, examinee="07").listed["response"]
    assert set(found) == {"INSULIN", "left side", "yes"}
    assert Window(MARKER, examinee="07").listed.equals(Window(MARKER).listed)


def test_a_whole_identifier_finds_nobody_else():
    cohort.unscored({"N1": ["insulin"], "N10": ["aspirin"]})
    assert Window(CHIEF, examinee="n1").listed["response"].tolist() == ["insulin"]


@pytest.mark.parametrize("treatment", ["withdrawn", "credited to all"])
def test_an_item_that_does_not_count_needs_no_human(sitting, treatment):
    standings.change_standard(sitting, treatments={"Q2": treatment})
    assert "passes these filters" in Window(MARKER, status="Needs a human").words
    window = Window(MARKER, text="left side")
    assert window.listed["status"].tolist() == ["Needs no score"]
    assert "needs no score" in window.words
    assert "Needs a human" not in window.words


def test_a_marker_corrects_their_own_mark_but_sends_a_colleagues_to_adjudication(sitting):
    cohort.give(sitting, "left side", 0, who="Dr Roy")
    window = Window(MARKER, text="left side")
    assert "Dr Roy gave 0. Another score does not replace it, but goes to adjudication" in window.words
    window.press("Dispute (1)")
    assert "Dr Roy gave that answer 0" in window.words
    assert "under Check" in window.words
    assert (cohort.row(sitting, "007", "Q2")["score"], disputed(sitting)) == (0, ["left side"])

    Window(MARKER, text="aspirin").press("Overrule (1)").press("Previous").press("Overrule (0)")
    assert (cohort.row(sitting, "D", "Q1")["score"], disputed(sitting)) == (0, ["left side"])
    line = result_tables.history_table(sitting.exam_id, most=1).iloc[0]
    assert (line["who"], line["detail"]) == (MARKER.address, "Before: 1. After: 0.")


def test_two_people_audit_at_once(sitting):
    one, two = Window(MARKER, item="Q1"), Window(ADMINISTRATOR, item="Q1")
    one.press("Overrule (0)")
    assert f"{MARKER.address} gave that answer 0" in two.press("Agree (1)").words
    assert (cohort.row(sitting, "A", "Q1")["score"], disputed(sitting)) == (0, ["insulin"])

    two.press("Agree (0)")
    assert "Answer 2 of 2" in one.run().words
    one.press("Undo")
    made = cohort.made(sitting)
    assert made[["who", "kind"]].to_numpy().tolist() == [
        [ADMINISTRATOR.address, kind] for kind in (Kind.MARK, Kind.AGREE)
    ]
    assert (cohort.row(sitting, "A", "Q1")["score"], disputed(sitting)) == (1, [])


def test_a_marker_whose_role_ends_cannot_decide_the_card_that_is_open(sitting):
    window = Window(MARKER, text="aspirin")
    team.set_role(exams.all_exams()[0], MARKER.address, Role.VIEWER)
    assert "aspirin" not in window.press("Overrule (1)").words
    assert cohort.made(sitting).empty


@pytest.mark.parametrize(
    ("rival", "labels"), [(0, ["Closest", "Also close"]), (1, ["Closest", "Closest with another score"])]
)
def test_the_nearest_neighbour_is_called_closest_even_when_it_is_the_rival(rival, labels):
    neighbours = (Neighbour("aspirin", 0.9, rival, 1), Neighbour("insulin", 0.8, 1 - rival, 1))
    card = pd.Series({"status": "matched", "basis": Basis.BLEND, "response": "asulin"})
    drawn = evidence.grounds_html(card, Evidence(neighbours, neighbours[rival]))
    assert re.findall(r"<tr><th>(.*?)</th>", drawn) == labels


def test_a_half_has_a_key_on_an_item_that_has_been_given_one(sitting):
    cohort.give(sitting, "insulin", 0.5)
    window = Window(MARKER, text="aspirin")
    assert keys_of(window.app)["Overrule (0.5)"]["shortcut"] == "H"
    window.press("Overrule (0.5)")
    assert cohort.row(sitting, "D", "Q1")["score"] == 0.5


def test_an_exam_with_no_model_says_nothing_of_what_the_machine_does():
    _, sitting = cohort.unscored()
    cohort.give(sitting, "aspirin", 0)
    said = Window(CHIEF, text="aspirin").words
    assert "Score 0. Marked by First." in said
    assert "The machine" not in said


def test_a_suggestion_that_a_guard_stopped_cannot_be_accepted_with_one_key():
    exam, sitting = cohort.unscored(cohort.WROTE | {"E": ["not insulin", "lv", "yes"]})
    keys.replace_key(exam, cohort.KEY)
    thresholds.save_policy(train_here(exam, None, "majority"), Thresholds(0), [sitting.id], "Staff")
    window = Window(CHIEF, text="not insulin")
    assert "It would suggest" in window.words
    assert {"Mark (0)", "Mark (1)"} <= window.buttons
    assert not any(label.startswith("Accept") for label in window.buttons)


def test_parts_are_escaped_labelled_and_called_the_reason_only_when_they_were(home):
    scheme = phrase_paper.SCHEME.replace("Causes,trauma,", 'Causes,"<i>""hurt",')
    _, sitting = phrase_paper.sat({"Causes": ["trauma, alcohol"]}, scheme)
    window = Window(CHIEF)
    drawn = html_of(window.app)
    assert 'data-label="✓ &lt;i&gt;&quot;hurt">trauma</span>' in drawn
    assert "the marking scheme finds (the reason)" in window.words
    cohort.give(sitting, "trauma, alcohol", 1)
    assert "the marking scheme finds (not the reason for its score)" in window.run().words


def test_credit_for_a_dangerous_answer_has_no_key(home):
    phrase_paper.sat(
        {"Q": ["potassium bolus"]}, "item_id,response,score,critical\nQ,calcium,1,\nQ,potassium,0,yes\n"
    )
    window = Window(CHIEF)
    credit = [key for key in keys_of(window.app).values() if key.get("choice", {}).get("score")]
    assert [key["shortcut"] for key in credit] == [""]
    assert "which the scheme calls dangerous" in window.words
