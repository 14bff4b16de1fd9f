"""Deciding a phrase once: what it settles, how it is undone, and what happens when people cross."""

import pytest

from grading.common.errors import UserError
from grading.store import corrections, exams
from grading.store.database.transactions import writing
from grading.store.marks import Kind
from grading.workflow.marking import cards, dealing, decisions, suggestions
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.results import result_tables, standings
from grading.workflow.schemes import guide, phrases
from grading.workflow.schemes.phrases import ACCEPTED, DANGEROUS, NOTHING, Verdict
from tests.workflow import cohort
from tests.workflow.schemes.phrase_paper import (
    SCHEME,
    card_for,
    phrase,
    sat,
    say,
    scheme_of,
    scores_of,
    set_scheme,
)

pytestmark = pytest.mark.usefixtures("home")
ALCOHOL = Verdict(("alcohol",))
OPEN, AS_ALCOHOL, AS_NOTHING = [None] * 5 + [2], [2, 2, 1, None, None, 2], [1, 1, 0, None, None, 2]


def test_the_commonest_phrase_is_asked_about_and_one_decision_settles_it_until_undone():
    exam, sitting = sat()
    before, card = scheme_of(sitting), card_for(sitting)
    assert (card.asks_phrase, card.phrase.text, card.phrase.examinees) == (True, "booze", 3)
    for _ in range(2):
        assert say(sitting, card.phrase, ALCOHOL) == []
    assert scores_of(sitting, "Causes") == AS_ALCOHOL
    assert cohort.made(sitting)["kind"].tolist() == [Kind.PHRASE]
    assert decisions.last_step(sitting, "First").description == '"booze" makes the point alcohol'
    assert '"booze" makes the point alcohol' in result_tables.history_table(exam.id)["why"].tolist()
    assert card_for(sitting).phrase.text == "stress"
    cohort.undo(sitting)
    assert scores_of(sitting, "Causes") == OPEN
    assert scheme_of(sitting).equals(before)


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [(NOTHING, [1, 1, 0]), (DANGEROUS, [0, 0, 0]), (Verdict(("alcohol", "trauma")), [2, 2, 2])],
)
def test_a_phrase_may_earn_nothing_be_dangerous_or_make_several_points(verdict, expected):
    _, sitting = sat({"Causes": ["booze, trauma", "trauma; booze", "booze"]})
    say(sitting, phrase(sitting, "booze"), verdict)
    assert scores_of(sitting, "Causes") == expected
    assert set(standings.current(sitting).rows["critical"]) == {"booze" if verdict.critical else ""}


@pytest.mark.parametrize(("verdict", "expected"), [(ACCEPTED, [1, 1, 0]), (NOTHING, [0, 0, 0])])
def test_a_unit_is_asked_about_once_for_the_item(verdict, expected):
    _, sitting = sat()
    card = card_for(sitting, item_id="Gap")
    assert (card.asks_phrase, card.phrase.is_unit) == (True, True)
    say(sitting, card.phrase, verdict, item_id="Gap")
    assert scores_of(sitting, "Gap") == [*expected, 1, 1, 1]


def test_a_whole_mark_beats_the_phrase():
    _, sitting = sat()
    booze = phrase(sitting, "booze")
    cohort.give(sitting, "booze", 0, who="Second")
    say(sitting, booze, ALCOHOL)
    assert scores_of(sitting, "Causes")[:3] == [2, 2, 0]


def test_an_answer_with_phrases_of_its_own_is_marked_whole_but_one_short_phrase_is_asked_about():
    long = "the duct gets blocked by some small thing"
    _, sitting = sat({"Causes": ["spiders, cold weather", long, "trauma, booze"]})
    desk = open_desk(sitting, "First")
    waiting = desk.waiting(Task.MARK)
    shown = [cards.card_for(desk, waiting, [answer_id], suggestions.NONE) for answer_id in waiting.index]
    assert [card.asks_phrase for card in shown] == [False, False, True]
    assert all(card.phrase for card in shown)


def test_a_sheet_is_one_step_and_an_empty_one_saves_nothing():
    _, sitting = sat()
    booze, stress = dealing.take_sheet(open_desk(sitting, "First"), "Causes")
    with pytest.raises(UserError, match="Nothing was ticked"):
        phrases.decide(sitting, "Causes", [], who="First")
    phrases.decide(sitting, "Causes", [(booze, ALCOHOL), (stress, NOTHING)], who="First")
    assert scores_of(sitting, "Causes") == [2, 2, 1, 1, 1, 2]
    assert decisions.last_step(sitting, "First").description == "a sheet of 2 phrases"
    cohort.undo(sitting)
    assert scores_of(sitting, "Causes") == OPEN


def test_markers_who_arrive_together_get_different_phrases():
    _, sitting = sat()
    assert [card_for(sitting, who).phrase.text for who in ("First", "Second")] == ["booze", "stress"]
    assert card_for(sitting, "Third") is None
    assert [each.text for each in dealing.take_sheet(open_desk(sitting, "Second"), "Causes")] == ["stress"]


@pytest.mark.parametrize("kind", [Kind.SKIP, Kind.FLAG])
def test_a_phrase_that_is_put_off_does_not_come_straight_back_in_another_answer(kind):
    _, sitting = sat()
    phrases.put_off(sitting, card_for(sitting).phrase, kind, who="First")
    say(sitting, (card := card_for(sitting)).phrase, NOTHING)
    assert card.phrase.text == "stress"
    assert (card_for(sitting).phrase.text, card_for(sitting).was_skipped) == ("booze", True)


def test_a_colleagues_different_verdict_changes_no_score_until_it_is_adjudicated():
    _, sitting = sat()
    booze = phrase(sitting, "booze")
    say(sitting, booze, ALCOHOL)
    for _ in range(2):
        (dispute,) = say(sitting, booze, NOTHING, "Second")
    assert str(dispute).startswith('First decided that "booze" makes the point alcohol.')
    assert scores_of(sitting, "Causes") == AS_ALCOHOL

    seen, card = open_desk(sitting, "Chair").seen, card_for(sitting, "Chair", task=Task.ADJUDICATE)
    assert card.asks_phrase
    assert card.notes[-2:] == [
        'First, phrase: "booze" makes the point alcohol',
        'Second, flag: "booze" earns nothing',
    ]
    for _ in range(2):
        phrases.adjudicate(sitting, "Causes", card.phrase, NOTHING, who="Chair", seen=seen)
    with pytest.raises(UserError, match=r"Chair decided that .* nothing was saved"):
        phrases.adjudicate(sitting, "Causes", card.phrase, ALCOHOL, who="Deputy", seen=seen)
    assert scores_of(sitting, "Causes") == AS_NOTHING
    assert open_desk(sitting, "Chair").waiting(Task.ADJUDICATE).empty

    cohort.undo(sitting, "Chair")
    assert scores_of(sitting, "Causes") == AS_ALCOHOL
    assert len(open_desk(sitting, "Chair").waiting(Task.ADJUDICATE)) == 1
    cohort.undo(sitting)
    assert scores_of(sitting, "Causes") == OPEN


def test_undoing_an_adjudication_gives_the_verdict_back_to_an_item_that_was_renamed():
    exam, sitting = sat()
    booze = phrase(sitting, "booze")
    say(sitting, booze, ALCOHOL)
    say(sitting, booze, NOTHING, "Second")
    phrases.adjudicate(sitting, "Causes", booze, NOTHING, who="Chair", seen=open_desk(sitting, "Chair").seen)
    with writing() as db:
        corrections.rename_item(db, exam.id, "Causes", "Pancreatitis")
        corrections.rename_answers(db, exam.id, "Causes", "Pancreatitis")
        exams.note_merge(db, sitting)
    cohort.undo(sitting, "Chair")
    assert scores_of(sitting, "Pancreatitis") == AS_ALCOHOL


def test_a_verdict_that_two_gave_outlasts_an_undo_by_one():
    _, sitting = sat()
    booze = phrase(sitting, "booze")
    assert say(sitting, booze, ALCOHOL) + say(sitting, booze, ALCOHOL, "Second") == []
    cohort.undo(sitting)
    assert scores_of(sitting, "Causes") == AS_ALCOHOL


def test_a_verdict_from_a_stale_page_is_refused_whole():
    exam, sitting = sat()
    booze, stress = phrase(sitting, "booze"), phrase(sitting, "stress")
    say(sitting, booze, ALCOHOL)
    with pytest.raises(UserError, match="In another window, you decided"):
        phrases.decide(sitting, "Causes", [(stress, NOTHING), (booze, NOTHING)], who="First")
    assert scores_of(sitting, "Causes") == AS_ALCOHOL
    set_scheme(exam, SCHEME.replace("Causes,alcohol,alcohol", "Causes,worry,stress"))
    with pytest.raises(UserError, match="points changed"):
        say(sitting, booze, ALCOHOL)
    with pytest.raises(UserError, match='came to settle "stress"'):
        say(sitting, stress, NOTHING)
    assert len(cohort.made(sitting)) == 1


def test_a_whole_answer_that_is_called_dangerous_scores_0_and_flags_its_like_until_undone():
    _, sitting = sat()
    before, answer_ids = scheme_of(sitting), [cohort.answer(sitting, "banana smoothie")]
    decisions.decide(sitting, answer_ids, Kind.MARK, 0, who="First", dangerous=True)
    assert cohort.row(sitting, "E1", "Drug")["score"] == 0
    assert cohort.row(sitting, "E2", "Drug")["critical"] == "banana smoothie"
    assert "as dangerous" in decisions.last_step(sitting, "First").description
    cohort.undo(sitting)
    assert scheme_of(sitting).equals(before)


def test_words_that_a_credited_answer_has_cannot_be_called_dangerous():
    _, sitting = sat({"Drug": ["calcium gluconate", "calcium"]})
    with pytest.raises(UserError, match='would make "calcium gluconate" dangerous too'):
        decisions.decide(
            sitting, [cohort.answer(sitting, "calcium")], Kind.MARK, 0, who="First", dangerous=True
        )
    assert scores_of(sitting, "Drug") == [1, None]


def test_a_blind_card_has_no_phrase_no_parts_and_none_of_the_markers_wordings():
    _, sitting = sat()
    cohort.give(sitting, "gallstones, stress", 1)
    say(sitting, phrase(sitting, "booze"), ALCOHOL)
    standings.change_standard(sitting, second_share=1.0)
    blind, sighted = card_for(sitting, "Second", task=Task.SECOND), card_for(sitting, "Third")
    assert (blind.phrase, blind.asks_phrase, blind.parts) == (None, False, {})
    assert [guide.lines_of(card.scheme)[1].wordings for card in (blind, sighted)] == [
        ["alcohol"],
        ["alcohol", "booze"],
    ]


def test_the_score_buttons_are_the_totals_that_the_points_can_make():
    scheme = SCHEME.replace("gallstones,1,2", "gallstones,2,4.5").replace("alcohol,1,2", "alcohol,2,4.5")
    _, sitting = sat(scheme=scheme.replace("trauma,1,2", "trauma,1.5,4.5"))
    assert decisions.score_choices(sitting, "Causes") == [0, 1.5, 2, 3.5, 4, 4.5]
