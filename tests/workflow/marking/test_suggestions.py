from dataclasses import asdict

import numpy as np
import pytest

from grading.marking import doubts, item_advice
from grading.values.settings import Settings
from grading.workflow.marking import suggestions
from grading.workflow.marking.advice_requests import SittingFacts
from grading.workflow.marking.cards import card_for
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from tests.support.exams import wait_until
from tests.workflow import cohort


@pytest.fixture(autouse=True)
def credulous_encoder(monkeypatch):
    """It finds every text the same, and works in this process."""
    monkeypatch.setattr(item_advice, "_embedder", lambda _: lambda texts: np.full((len(texts), 4), 0.5))
    monkeypatch.setattr(suggestions._fetcher, "folder", lambda: "credulous")
    monkeypatch.setattr(suggestions.resident, "call", lambda _, **arguments: item_advice.advise(**arguments))


def advice_on(texts, *, marks=None, key=None):
    counts = [(text, 1) for text in texts]
    return item_advice.advise("credulous", "Q1", "", counts, marks or {}, key or {}, 1, asdict(Settings()))


def caught_up(sitting, first_item=None):
    suggestions.refresh(sitting, first_item)
    wait_until(lambda: not suggestions.is_working(sitting), seconds=60)
    return suggestions.latest(sitting).rows


def items_asked_about(monkeypatch, meanwhile=lambda asked: None):
    asked = []

    def call(_, **arguments):
        asked.append(arguments["item_id"])
        meanwhile(asked)
        return item_advice.advise(**arguments)

    monkeypatch.setattr(suggestions.resident, "call", call)
    return asked


def test_the_item_in_view_goes_first_even_when_the_marker_moves_on_meanwhile(monkeypatch):
    _, sitting = cohort.unscored({"A": ["one", "two", "three", "four"]})
    asked = items_asked_about(
        monkeypatch, lambda asked: len(asked) == 1 and suggestions.refresh(sitting, "Q4")
    )
    assert len(caught_up(sitting, "Q2")) == 4
    assert asked == ["Q2", "Q4", "Q1", "Q3"]


def test_a_mark_made_meanwhile_is_taken_in_after_one_other_item(monkeypatch):
    _, sitting = cohort.unscored({"A": ["one", "two", "three"]})
    asked = items_asked_about(monkeypatch, lambda asked: len(asked) == 1 and cohort.give(sitting, "three", 1))
    assert caught_up(sitting, "Q3").loc[cohort.answer(sitting, "three"), "suggestion"] == 1
    assert asked == ["Q3", "Q1", "Q3", "Q2"]


def test_a_mark_has_only_its_own_item_read_again_and_an_undo_withdraws_the_advice_at_once(monkeypatch):
    _, sitting = cohort.unscored()
    before, read, request = caught_up(sitting), [], SittingFacts.request
    monkeypatch.setattr(
        SittingFacts, "request", lambda *given, **named: read.append(given[1]) or request(*given, **named)
    )
    cohort.give(sitting, "lv", 1)
    assert caught_up(sitting)["suggestion"].count() == 3
    assert read == ["Q2"]
    cohort.undo(sitting)
    assert len(suggestions.latest(sitting).rows) == len(before) - 3
    assert caught_up(sitting).sort_index().equals(before.sort_index())


def test_warming_up_loads_an_encoder_that_is_here_and_downloads_none(monkeypatch, tmp_path):
    loaded = []
    monkeypatch.setattr(
        suggestions.resident,
        "call",
        lambda _, encoder: loaded.append(encoder) or item_advice.warm_up(encoder),
    )
    for encoder in ("nobody/not-on-disk", str(tmp_path)):
        monkeypatch.setenv("SECOND_MARKER_ENCODER", encoder)
        suggestions.warm_up().join()
    assert loaded == [str(tmp_path)]


@pytest.mark.parametrize(
    ("key", "right", "other", "reason"),
    [
        ("insulin", "give insulin", "not insulin", 'adds "not"'),
        ("phrenic nerve", "the phrenic nerve", "vagus nerve", 'says "vagus"'),
        ("CO", "the CO", "Co", "No marked answer"),
    ],
)
def test_a_card_offers_only_what_the_guards_pass_and_else_says_why(key, right, other, reason):
    _, sitting = cohort.unscored({"A": [right], "B": [other], "C": [key]})
    cohort.give(sitting, key, 1)
    caught_up(sitting)
    desk, advice = open_desk(sitting, "One"), suggestions.latest(sitting)
    offered, doubted = (
        card_for(desk, desk.waiting(Task.MARK), [cohort.answer(sitting, text)], advice)
        for text in (right, other)
    )
    assert (offered.suggestion, offered.doubt, doubted.suggestion) == (1, "", None)
    assert reason in doubted.doubt


@pytest.mark.parametrize(
    ("confidence", "has_critical", "doubt"),
    [(0.9, False, ""), (0.7, False, doubts.NOT_SURE), (0.99, True, doubts.MIGHT_BE_DANGEROUS)],
)
def test_credit_is_not_offered_when_unsure_or_where_an_answer_might_be_dangerous(
    confidence, has_critical, doubt
):
    item = doubts.marked_item("Q1", "", marks={}, key={"insulin": 1}, full_marks=1, settings=Settings())
    found = doubts.doubts(item, {"give insulin": (1, confidence)}, Settings(), has_critical=has_critical)
    assert found == {"give insulin": doubt}


def test_zero_is_offered_for_a_known_wrong_answer_but_not_for_an_unfamiliar_one():
    found = advice_on(["the aorta", "Disprin"], marks={"aorta": 0})
    assert found["suggestion"] == [0, 0]
    assert found["doubt"][0] == ""
    assert "unfamiliar" in found["doubt"][1]


def test_with_no_suggestion_there_is_no_doubt():
    assert advice_on(["insulin"])["doubt"] == [""]


def test_two_erased_responses_each_have_their_row():
    assert len(advice_on(["[erased]", "insulin", "[erased]"], key={"insulin": 1})["worth"]) == 3
