import pandas as pd
import pytest

from benchmarks import marking
from benchmarks.marking import Decision, Sitting, decisions_to_target, replay, switches

ROWS = [
    *[("1", "Asthma", 1.0)] * 3,
    ("1", "asthma.", 0.0),
    ("1", "gout", 0.0),
    *[("2", "insulin", 1.0)] * 2,
    ("2", "", 0.0),
]
SITTING = Sitting.of(pd.DataFrame(ROWS, columns=["item_id", "response", "score"]).assign(question=""))


def test_a_replay_asks_about_each_distinct_response_once_and_ends_at_the_ceiling(embed):
    decisions = list(replay(SITTING, embed))
    assert sorted(each.item_id for each in decisions) == ["1", "1", "2", "2"]
    assert decisions[-1].agreeing == len(ROWS) - 1


def test_a_response_without_a_suggestion_counts_as_wrong(embed):
    first = next(replay(SITTING, embed, largest_first=True))
    # Three of the four "asthma", "gout" by suggestion, and the blank; neither "insulin".
    assert (first.item_id, first.agreeing) == ("1", 5)


def test_the_key_gives_suggestions_before_any_mark(embed):
    key = pd.DataFrame({"item_id": ["2"], "response": ["Insulin"], "score": [1.0]})
    assert next(replay(SITTING, embed, key=key, largest_first=True)).agreeing == 7


def test_the_advice_behind_a_card_lags_by_one_decision(embed, monkeypatch):
    shown, choose = [], marking.next_card
    monkeypatch.setattr(marking, "next_card", lambda cards, item: shown.append(cards) or choose(cards, item))
    one_item = Sitting.of(SITTING.responses.assign(item_id="1"))
    list(replay(one_item, embed))
    first, second, third = (cards["worth"] for cards in shown[:3])
    assert second.equals(first[second.index])
    assert not third.equals(first[third.index])


@pytest.mark.parametrize(
    ("agreeing", "needed"), [([99, 100], 1), ([50, 99, 98, 99, 100], 4), ([99, 98], None)]
)
def test_the_target_counts_only_once_it_holds_to_the_end(agreeing, needed):
    assert decisions_to_target([Decision("1", count, 0) for count in agreeing], 100) == needed


def test_switches_are_changes_of_item():
    assert switches([Decision(item_id, 0, 0) for item_id in "aabba"]) == 2
