from dataclasses import replace
from datetime import datetime, timedelta

import pandas as pd
import pytest

from grading.evaluation.totals import WITHDRAWN
from grading.store.marks import Kind
from grading.workflow.exams import exams
from grading.workflow.marking import blind_check, dealing, decisions, suggestions
from grading.workflow.marking.cards import card_for
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.suggestions import Advice
from grading.workflow.marking.tasks import Task
from grading.workflow.results import standings
from tests.support import keys
from tests.support.exams import HEADER, make_exam, wait_until
from tests.workflow import cohort

TEXTS = ["insulin", "INSULIN", "insulin ", "aspirin", "aspirin", "give insulin", "insulin please"]


@pytest.fixture
def sitting(home):
    rows = "".join(f"E{number},Q1,{text},\n" for number, text in enumerate(TEXTS))
    return exams.sittings(make_exam(text=HEADER + rows))[0]


def next_card(sitting, task=Task.MARK, who="One", known=suggestions.NONE, grouped=True):
    desk = open_desk(sitting, who)
    waiting = desk.waiting(task)
    if waiting.empty:
        return None
    return card_for(desk, waiting, dealing.next_answers(desk, waiting, known, None, grouped=grouped), known)


def texts(card):
    return card.answers["response"].tolist()


def decide(sitting, card, kind, score=None, who="One", why=""):
    decisions.decide(sitting, card.answer_ids, kind, score, who=who, why=why)


def test_identical_responses_are_one_card_and_the_commonest_comes_first(sitting):
    card = next_card(sitting)
    assert card.answers.to_dict("records") == [{"response": "insulin", "examinees": 3}]
    decide(sitting, card, Kind.MARK, 1)
    assert texts(next_card(sitting)) == ["aspirin"]


def test_a_skip_goes_to_the_end_for_that_marker_alone(sitting):
    seen = []
    for _ in range(5):
        seen += texts(card := next_card(sitting))
        decide(sitting, card, Kind.SKIP)
        assert texts(next_card(sitting, who="Two")) == ["insulin"]
    assert seen == ["insulin", "aspirin", "give insulin", "insulin please", "insulin"]


def test_a_flag_waits_for_an_adjudicator_with_its_comment(sitting):
    card = next_card(sitting)
    decide(sitting, card, Kind.COMMENT, why="Which kind?")
    decide(sitting, card, Kind.FLAG)
    assert texts(next_card(sitting, who="Two")) == ["aspirin"]
    flagged = next_card(sitting, Task.ADJUDICATE, "Two")
    assert flagged.notes == ["One, comment: Which kind?", "One, flag"]
    decide(sitting, flagged, Task.ADJUDICATE.kind, 1, "Two")
    assert next_card(sitting, Task.ADJUDICATE) is None


def test_a_group_holds_only_answers_with_one_suggestion(sitting):
    ids = open_desk(sitting, "One").waiting(Task.MARK).index
    rows = {"suggestion": [1, 0, 1, 0], "confidence": 0.6, "worth": [1, 2, 3, 0], "group": [0, 1, 0, 0]}
    known = Advice(pd.DataFrame(rows, ids).assign(doubt="", likely=""))
    card = next_card(sitting, known=known)
    assert (texts(card), card.suggestion) == (["give insulin", "insulin"], 1)
    assert texts(next_card(sitting, known=known, grouped=False)) == ["give insulin"]


def test_a_doubt_about_one_answer_keeps_the_suggestion_off_its_group(sitting):
    ids = open_desk(sitting, "One").waiting(Task.MARK).index
    rows = {"suggestion": 1, "worth": [1, 2, 3, 0], "group": [0, 1, 0, 2], "doubt": ["Why.", "", "", ""]}
    card = next_card(sitting, known=Advice(pd.DataFrame(rows, ids)))
    assert (texts(card), card.suggestion, card.doubt) == (["give insulin", "insulin"], None, "Why.")


def test_a_second_marker_sees_nothing_of_the_first(sitting):
    standings.change_standard(sitting, second_share=1.0)
    card = next_card(sitting)
    decide(sitting, card, Kind.COMMENT, why="Plainly right")
    decide(sitting, card, Kind.MARK, 1)
    assert next_card(sitting, Task.SECOND) is None
    known = Advice(pd.DataFrame({"suggestion": 1.0, "worth": 1.0, "group": 0}, card.answer_ids))
    second = next_card(sitting, Task.SECOND, "Two", known)
    assert (texts(second), second.suggestion, second.notes) == (["insulin"], None, [])


def test_a_blind_check_hides_the_score_that_a_check_near_the_pass_mark_shows(scored):
    standings.change_standard(scored, pass_mark=2.0)
    blind_check.draw(scored, 0.05)
    assert next_card(scored, Task.BLIND_CHECK).suggestion is None
    assert next_card(scored, Task.NEAR).suggestion in (0, 1)


def test_no_task_asks_about_a_withdrawn_item(home):
    _, sitting = cohort.modelled()
    standings.change_standard(sitting, pass_mark=3, second_share=1)
    blind_check.draw(sitting, 0.05)
    cohort.give(sitting, "lv", 1)
    cohort.give(sitting, "lv", 0, Kind.SECOND, "Second")
    cohort.give(sitting, "aorta", None, Kind.FLAG)
    standings.change_standard(sitting, treatments={"Q2": WITHDRAWN})
    desk = open_desk(sitting, "Third")
    assert [task for task in Task if "Q2" in set(desk.waiting(task)["item_id"]) or desk.held_by_flags()] == []


def test_pace_is_by_answer_and_leaves_out_breaks_and_workbooks(sitting):
    desk = open_desk(sitting, "One")
    assert desk.seconds_per_answer() is None
    steps = [(1, 0), (2, 10), (3, 30), (3, 30), (4, 4000), (5, 4006), (6, 4006.01)]
    made = [(batch, datetime(2020, 1, 1) + timedelta(seconds=at), "one", 1.0) for batch, at in steps]
    desk = replace(
        desk, made=pd.DataFrame(made, columns=["batch", "decided_at", "who", "score"]).assign(kind=Kind.MARK)
    )
    assert desk.seconds_per_answer() == (10 + 20 + 6) / 4


def test_a_key_answer_is_never_suggested_at_a_mark_that_was_undone(sitting, tiny_encoder, monkeypatch):
    monkeypatch.setenv("SECOND_MARKER_ENCODER", str(tiny_encoder))
    keys.set_entry(exams.all_exams()[0], "Q1", "insulin", 1)
    card = next_card(sitting)

    def catch_up():
        suggestions.refresh(sitting)
        wait_until(lambda: not suggestions.latest(sitting).is_working)

    decide(sitting, card, Kind.MARK, 0)
    catch_up()
    cohort.undo(sitting, "One")
    assert next_card(sitting, known=suggestions.latest(sitting)).suggestion is None
    catch_up()
    assert suggestions.latest(sitting).rows.loc[card.answer_ids[0], "suggestion"] == 1


def test_suggestions_follow_marks_and_undos_from_behind(sitting, tiny_encoder, monkeypatch):
    monkeypatch.setenv("SECOND_MARKER_ENCODER", str(tiny_encoder))
    card = next_card(sitting)

    def suggested():
        suggestions.refresh(sitting)
        wait_until(lambda: not suggestions.latest(sitting).is_working)
        return suggestions.latest(sitting).rows.loc[card.answer_ids[0], "suggestion"]

    decide(sitting, card, Kind.MARK, 1)
    assert suggested() == 1
    decisions.undo(sitting, decisions.last_step(sitting, "One"), "One")
    assert pd.isna(suggested())
