"""The server's side of the cards that a browser is sent, and of the decisions that it sends back."""

import json

from grading.common.cache import forget_everything
from grading.store.marks import Kind
from grading.ui.common.deck import deck
from grading.workflow.access import people, rights
from grading.workflow.access.rights import Role
from grading.workflow.marking import choices, decisions, tickets
from grading.workflow.marking.choices import Action, Choice
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.office import team
from grading.workflow.results import standings
from grading.workflow.schemes.phrases import Verdict
from tests.support.team import ADMINISTRATOR, MARKER, VIEWER
from tests.ui.deck_stand_in import click, component_data, entry_for, html_of, send
from tests.ui.test_marking import ME, on_card, opened
from tests.ui.test_marking import links as links
from tests.workflow import cohort
from tests.workflow.schemes import phrase_paper

WROTE = {"A": ["one"], "B": ["two"], "C": ["three"]}


def entries_for_all(app, score):
    cards = component_data(app, "deck")["cards"]
    choice = {"action": "score", "score": score}
    return [{"id": card["place"], "ticket": card["sides"][0]["ticket"], "choice": choice} for card in cards]


def test_decisions_are_saved_in_order_and_once_however_often_they_are_sent():
    _, sitting = cohort.unscored(WROTE)
    app = opened()
    entries = entries_for_all(app, 1)[::-1]
    send(app, entries).run()
    send(opened(), entries).run()  # As after a reload.
    forget_everything()  # As after a restart.
    receipts = component_data(send(opened(), entries).run(), "outbox")["receipts"]
    assert cohort.made(sitting)["answer_id"].tolist() == [int(entry["id"]) for entry in entries]
    assert [receipt["refusal"] for receipt in receipts.values()] == ["", "", ""]


def test_a_refusal_stops_no_other_decision():
    _, sitting = cohort.unscored(WROTE)
    app = opened()
    first, *rest = entries_for_all(app, 1)
    send(app, [first | {"choice": {"action": "score", "score": 7}}, *rest]).run()
    assert "7 is above the full marks" in component_data(app, "outbox")["receipts"][first["id"]]["refusal"]
    assert (len(cohort.made(sitting)), on_card(app)) == (2, ["one"])


def test_an_undo_that_arrives_again_after_a_restart_takes_back_nothing_more():
    _, sitting = cohort.unscored(WROTE)
    app = opened()
    undo = entry_for(send(app, entries_for_all(app, 1)).run(), "Undo")
    for _ in range(2):
        forget_everything()
        send(opened(), [undo]).run()
    assert len(cohort.made(sitting)) == 2


def test_a_fault_in_saving_is_a_refusal_and_does_not_stop_the_next_page(monkeypatch):
    cohort.unscored(WROTE)
    monkeypatch.setattr(decisions, "decide", lambda *_, **__: 1 / 0)
    app = click(opened(), "Score 1").run()
    assert app.exception
    assert "a fault of its own" in html_of(app.run())


def test_a_ticket_is_good_only_as_it_was_dealt_and_for_whom(monkeypatch):
    exam, sitting = cohort.unscored(WROTE)
    team.add(exam, f"{MARKER.address} {ADMINISTRATOR.address}", Role.MARKER)
    team.add(exam, VIEWER.address, Role.VIEWER)
    monkeypatch.setattr(people, "marker_name", lambda: rights.person().address)
    facts = vars(tickets.blank(sitting, MARKER.address)) | {"answer_ids": (cohort.answer(sitting, "one"),)}
    sealed = tickets.seal(tickets.Ticket(**facts))
    for person, ticket, refusal in [
        (MARKER, sealed[:-8] + sealed[-8:].swapcase()[::-1], "dealt from other data"),
        (ADMINISTRATOR, sealed, "signed out"),
        (VIEWER, sealed, "You are a viewer"),
    ]:
        with rights.acting_as(person):
            assert refusal in choices.save("press", ticket, Choice(Action.SCORE, 1)).refusal
    assert cohort.made(sitting).empty
    with rights.acting_as(MARKER):
        assert not choices.save("press", sealed, Choice(Action.SCORE, 1)).refusal


def test_the_two_kinds_of_blind_ticket_are_as_long_as_each_other():
    for length in range(16):
        facts = {"exam_id": 1, "sitting_id": 1, "revision": "", "who": "x" * length}
        sealed = [
            tickets.seal(tickets.Ticket(**facts, task=task)) for task in (Task.BLIND_CHECK, Task.SECOND)
        ]
        assert len(sealed[0]) == len(sealed[1])


def test_nothing_that_is_sent_with_a_blind_card_tells_what_others_gave():
    _, sitting = phrase_paper.sat({"Causes": ["booze", "stress", "worry, booze", "luck"]})
    phrase_paper.say(sitting, phrase_paper.card_for(sitting).phrase, Verdict(("alcohol",)))
    for text in ("stress", "luck"):
        cohort.give(sitting, text, 0, who="Dr Roy")
    decisions.decide(
        sitting, [cohort.answer(sitting, "stress")], Kind.COMMENT, None, who="Dr Roy", why="Surely not"
    )
    cohort.give(sitting, "worry, booze", None, Kind.FLAG, "Dr Roy")
    standings.change_standard(sitting, second_share=1.0)
    assert set(open_desk(sitting, ME).to_check["task"]) == {Task.SECOND, Task.ADJUDICATE}
    sent = component_data(opened(Task.SECOND), "deck")
    assert {card["sides"][0]["name"] for card in sent["cards"]} >= {'"stress"', '"luck"'}
    for card in sent["cards"]:
        (side,) = card["sides"]
        del side["ticket"]
        assert "booze" not in side["html"].partition("sm-scheme")[2]
    hints = ("Dr Roy", "Surely not", "Accept", "sm-part", "worry", Task.SECOND.value, Kind.SECOND.value)
    assert [hint for hint in hints if hint in json.dumps(sent)] == []


def test_a_picture_is_sent_once_and_not_to_a_browser_that_has_it(monkeypatch):
    cohort.unscored(WROTE)
    monkeypatch.setattr(deck.pictures, "of_item", lambda *_: "<img>")
    app = opened()
    (digest,) = component_data(app, "deck")["pictures"]
    sent = component_data(send(app, [], pictures=[digest]).run(), "deck")
    assert (sent["pictures"], sent["picturesOf"]) == ({}, [["Q1", digest]])
