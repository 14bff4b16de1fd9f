import random

import pandas as pd
import pytest

from grading.model.fitted import Model
from grading.scorers import acta, acta_plus, tuning_sample
from grading.scorers.tuning_sample import FEWEST_AN_ITEM, TUNED_ON_A_SAMPLE
from grading.values.references import Item, Reference
from grading.values.settings import Settings

MOST = 48


@pytest.fixture(autouse=True)
def low_bound(monkeypatch):
    monkeypatch.setattr(tuning_sample, "MOST_ANSWERS", MOST)


def marked(text, score, times=1):
    return Reference(text, text, ((score, times),))


def item(name, count, *others):
    """All but one of its `count` answers are right, and no two are spelt alike."""
    chance = random.Random(count)
    texts = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=12)) for _ in range(count)]
    return Item(name, references=(*(marked(text, min(n, 1)) for n, text in enumerate(texts)), *others))


def sizes(items):
    return [len(each.references) for each in tuning_sample.tuning_sample(items, 0)]


def test_an_exam_within_the_bound_is_read_whole():
    items = [item("A", MOST - 5), item("B", 5)]
    assert tuning_sample.tuning_sample(items, 0) == items


def test_items_share_equally_and_a_small_one_leaves_its_share_to_the_others():
    one_score = Item("D", references=(marked("yes", 1), marked("aye", 1)))
    assert sizes([item("A", 8), item("B", 100), item("C", 900), one_score]) == [8, 20, 20, 0]


def test_with_too_many_items_some_are_left_out_so_that_the_others_have_enough():
    found = sizes([item(f"Q{n}", 30) for n in range(40)])
    assert sorted(found) == [0] * 37 + [FEWEST_AN_ITEM] * 3


def test_it_has_the_commonest_answer_every_score_and_the_nearest_misses_but_no_disputed_answer():
    wanted = [
        marked("insulin", 1, 90),
        marked("half", 0.5),
        marked("hyperkalaemia", 1),
        marked("hypokalaemia", 0),
    ]
    disputed = Reference("sugar", "sugar", ((0, 50), (1, 50)))
    (sample,) = tuning_sample.tuning_sample([item("A", 900, *wanted, disputed)], 0)
    assert set(wanted) < set(sample.references)
    assert disputed not in sample.references


def test_the_seed_fixes_it():
    one, same, other = (tuning_sample.tuning_sample([item("A", 200)], seed) for seed in (1, 1, 2))
    assert one == same != other


@pytest.mark.parametrize(
    ("name", "recipe", "examples"),
    [("acta", "fast", MOST), ("acta-plus", "fast", MOST + 8), ("acta", "paper", 100)],
)
def test_a_model_is_tuned_on_the_sample_says_so_and_keeps_every_answer(
    name, recipe, examples, tiny_encoder, monkeypatch
):
    """Eight of the examples of acta-plus are hard negatives."""
    taught = []
    for scorer in (acta, acta_plus):
        monkeypatch.setattr(scorer, "fine_tune", lambda _, lessons, *rest, **more: taught.extend(*lessons))
    rows = pd.DataFrame(
        [(f"E{n}", "Q", f"answer {n}", n % 2) for n in range(100)],
        columns=["examinee_id", "item_id", "response", "score"],
    )
    model = Model.fit(rows, name, settings=Settings(encoder=str(tiny_encoder), recipe=recipe))
    assert len(taught) == examples
    assert model.notice == (TUNED_ON_A_SAMPLE if recipe == "fast" else "")
    assert set(model.predict(rows)["basis"]) == {"identical"}
