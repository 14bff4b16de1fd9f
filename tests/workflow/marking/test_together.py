"""Several people at work on one sitting."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import chain, repeat

import pytest
from sqlalchemy import select

from grading.common.errors import UserError
from grading.policy.thresholds import Thresholds
from grading.store import claims
from grading.store.database import schema
from grading.store.database.transactions import writing
from grading.store.marks import Kind
from grading.workflow.exams import exams, versions
from grading.workflow.marking import dealing, decisions, suggestions
from grading.workflow.marking.decisions import Conflict
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.policies import thresholds
from grading.workflow.results import scores, standings
from tests.workflow import cohort

pytestmark = pytest.mark.usefixtures("home")


def take(desk, task=Task.MARK, **options):
    card = dealing.take_card(desk, desk.waiting(task), suggestions.NONE, **options)
    return card and card.answer_ids


def disputed(sitting):
    return open_desk(sitting, "Chair").waiting(Task.ADJUDICATE)["response"].tolist()


def test_markers_who_arrive_together_get_different_cards_until_none_is_left():
    _, sitting = cohort.unscored()
    desks = [open_desk(sitting, f"Marker {number}") for number in range(9)]
    with ThreadPoolExecutor(9) as pool:
        taken = list(pool.map(take, desks))
    assert taken.count(None) == 2
    assert len({card[0] for card in taken if card}) == 7


def test_a_card_stays_its_holders_and_a_link_to_it_gives_another_unless_one_insists():
    _, sitting = cohort.unscored()
    mine = take(open_desk(sitting, "One"))
    assert take(open_desk(sitting, "Two"), wanted=mine) != mine
    assert take(open_desk(sitting, "Two"), wanted=mine, insist=True) == mine
    assert take(open_desk(sitting, "ONE"), wanted=mine) == mine


def test_an_abandoned_card_comes_back(monkeypatch):
    _, sitting = cohort.unscored()
    monkeypatch.setattr(claims, "LASTS", timedelta(0))
    assert take(open_desk(sitting, "One")) == take(open_desk(sitting, "Two"))


def test_a_claim_that_runs_out_as_another_is_made_is_no_error(monkeypatch):
    _, sitting = cohort.unscored()
    card, start = take(open_desk(sitting, "One")), schema.now()
    times = chain([start], repeat(start + 2 * claims.LASTS))
    monkeypatch.setattr(schema, "now", lambda: next(times))
    with writing() as db:
        claims.hold(db, sitting, "Two", card)
        assert set(db.scalars(select(schema.claims.c.who))) == {"one"}


def test_a_card_decided_while_the_page_was_being_drawn_is_not_dealt():
    _, sitting = cohort.unscored()
    slow, first = open_desk(sitting, "Two"), take(open_desk(sitting, "One"))
    decisions.decide(sitting, first, Kind.MARK, 1, who="One")
    assert take(slow) not in (first, None)


@pytest.mark.parametrize(("second", "conflict"), [(0, Conflict("One", 1)), (1, None)])
def test_two_marks_on_one_answer_are_both_kept_and_a_difference_is_shown(second, conflict):
    _, sitting = cohort.unscored()
    seen, answer = open_desk(sitting, "Two").seen, cohort.answer(sitting, "lv")
    cohort.give(sitting, "lv", 1, who="One")
    assert decisions.decide(sitting, [answer], Kind.MARK, second, who="Two", seen=seen) == conflict
    assert cohort.made(sitting)["score"].tolist() == [1, second]
    assert cohort.row(sitting, "A", "Q2")["score"] == 1
    assert disputed(sitting) == (["lv"] if conflict else [])


def test_a_key_pressed_twice_marks_once():
    _, sitting = cohort.unscored()
    answer = cohort.answer(sitting, "lv")
    for _ in range(2):
        decisions.decide(sitting, [answer], Kind.MARK, 1, who="One", seen=0)
    assert len(cohort.made(sitting)) == 1


@pytest.mark.parametrize("kind", [Kind.MARK, Kind.OVERRULE, Kind.ADJUDICATE])
def test_neither_a_stale_audit_page_nor_a_fresh_one_replaces_a_colleagues_mark(kind):
    _, sitting = cohort.keyed()
    stale = scores.for_audit(sitting)
    cohort.give(sitting, "lv", 0, kind, who="One")
    assert cohort.audit_mark(stale, "lv", 1, who="Two") == Conflict("One", 0)
    assert (cohort.row(sitting, "A", "Q2")["score"], disputed(sitting)) == (0, ["lv"])
    assert cohort.audit_mark(scores.for_audit(sitting), "lv", 1, who="Two") == Conflict("One", 0)
    assert (cohort.row(sitting, "A", "Q2")["score"], disputed(sitting)) == (0, ["lv"])


def test_a_stale_page_cannot_replace_a_newer_policy():
    exam, sitting = cohort.keyed()
    (first,), stale = thresholds.saved_policies(exam), versions.latest()
    newer = thresholds.save_policy(first.model, Thresholds(0.9), [sitting.id], "One", seen=stale)
    with pytest.raises(UserError, match=r"applied a policy \(Policy 2"):
        thresholds.save_policy(first.model, Thresholds(0.8), [sitting.id], "Two", seen=stale)
    with pytest.raises(UserError, match="Policy 2"):
        thresholds.apply_policy(first, [sitting.id], seen=stale)
    assert thresholds.saved_policies(exam) == [newer, first]
    thresholds.apply_policy(first, [sitting.id], seen=versions.latest())
    assert exams.sittings(exam)[0].policy_id == first.id


def test_a_stale_page_cannot_change_a_newer_standard():
    _, sitting = cohort.keyed()
    stale = versions.latest()
    standings.change_standard(sitting, pass_mark=2)
    for change in ({"pass_mark": 1}, {"weights": {"Q1": 2}}):
        with pytest.raises(UserError, match="pass mark: none to 2"):
            standings.change_standard(sitting, seen=stale, **change)
    standings.change_standard(sitting, seen=versions.latest(), margin=0.5)
    standard = standings.current(sitting).standard
    assert (standard.pass_mark, standard.margin, standard.weights) == (2, 0.5, {})


def test_cards_that_are_sent_ahead_go_to_a_colleague_only_when_nothing_else_is_left():
    _, sitting = cohort.unscored(
        {f"N{number}": [f"answer {number}"] for number in range(dealing.CARDS_AHEAD + 2)}
    )

    def dealt(who):
        desk = open_desk(sitting, who)
        card = dealing.take_card(desk, desk.waiting(Task.MARK), suggestions.NONE)
        ahead = dealing.reserve_cards(desk, desk.waiting(Task.MARK), suggestions.NONE, card)
        return [each.answer_ids[0] for each in (card, *ahead)]

    first = dealt("One")
    assert len(set(first)) == dealing.CARDS_AHEAD + 1
    (second,), (third,) = dealt("Two"), dealt("Three")
    assert (second in first, third) == (False, first[-1])
    assert dealt("One") == first[:-1]
