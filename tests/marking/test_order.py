import numpy as np
import pandas as pd

from grading.marking.order import RUN, next_card


def cards(**worth):
    rows = {f"{item}{n}": (item, each) for item, values in worth.items() for n, each in enumerate(values)}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["item_id", "worth"])


def test_it_starts_with_the_best_card_of_the_best_item():
    assert next_card(cards(a=[3, 0], b=[1, 2, 2]), None) == "b1"


def test_it_stays_when_another_item_is_only_a_little_better():
    assert next_card(cards(a=[0.1, 1], b=[1.1] * RUN), "a") == "a1"


def test_one_stray_card_does_not_cause_a_move():
    assert next_card(cards(a=[1], b=[5, 0, 0]), "a") == "a0"


def test_it_moves_when_another_item_is_clearly_better():
    assert next_card(cards(a=[1], b=[3] * RUN), "a") == "b0"


def test_it_moves_when_the_item_is_finished():
    assert next_card(cards(b=[0, 0]), "a") == "b0"


def test_an_unknown_worth_counts_as_none():
    assert next_card(cards(a=[np.nan, 0.1], b=[np.nan]), None) == "a1"
    assert next_card(cards(a=[np.nan], b=[np.nan]), "b") == "b0"
