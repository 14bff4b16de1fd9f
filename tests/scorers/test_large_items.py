"""What keeps a large item, or a large exam, within memory. Sizes are bounded here, and never times."""

import gc
import random
import string
import weakref

import numpy as np
import pandas as pd
import pytest

from grading.guards.registry import ItemGuards
from grading.guards.v1.differences import TermIndex, contrast
from grading.language.definition import Kind
from grading.language.languages.english_v1 import ENGLISH
from grading.language.spelling import Spellings, is_slip
from grading.language.terms import Term, parse
from grading.model.fitted import Model
from grading.scorers import SCORERS, incite, neighbours
from grading.scorers.neighbours import Comparison
from grading.values.settings import Settings
from tests.scorers.frames import GOUT, RIGHT, WRONG, asked, marks


# DAPT is BERT's scorer with another encoder.
@pytest.mark.parametrize("name", sorted(set(SCORERS) - {"dapt"}))
def test_similarities_are_held_a_block_at_a_time_and_that_changes_nothing(name, tiny_encoder, monkeypatch):
    marked = marks(*[(f"{text} {n}", text in RIGHT) for text in RIGHT + WRONG for n in range(3)])
    new = asked(*[f"{text}s {n}" for text in RIGHT + WRONG for n in range(2)])
    sizes, build = [], Comparison.__init__

    def recording(self, *args, **kwargs):
        build(self, *args, **kwargs)
        sizes.append(self.similarity.size)

    with monkeypatch.context() as patch:
        patch.setattr(neighbours, "BLOCK", 150)
        patch.setattr(Comparison, "__init__", recording)
        model = Model.fit(marked, name, settings=Settings(encoder=str(tiny_encoder), epochs=1))
        in_blocks = model.predict(new).drop(columns="evidence")
    assert 0 < max(sizes) <= 150
    pd.testing.assert_frame_equal(in_blocks, model.predict(new).drop(columns="evidence"), atol=1e-5)


def test_only_the_latest_items_guards_are_kept(monkeypatch):
    made = []

    def recording(item, settings, **options):
        made.append(weakref.ref(guards := ItemGuards(item, settings, **options)))
        return guards

    monkeypatch.setattr("grading.model.fitted.ItemGuards", recording)
    model = Model.fit(pd.concat(GOUT.assign(item_id=item) for item in "abc"), "incite")
    model.predict(pd.concat(asked("gouty arthritiss", "podagras", item=item) for item in "abc"))
    gc.collect()
    assert [guards() is not None for guards in made] == [False, False, True]


def test_the_index_of_spellings_misses_no_slip():
    words = ["gout", "renal", "asthma", "insulin", "pneumonia", "phenytoin", "cellulitis", "hyperkalaemia"]
    rng, spellings = random.Random(0), Spellings(words, ENGLISH)

    def mistype(word):
        at, letter = rng.randrange(len(word) - 1), rng.choice(string.ascii_lowercase)
        middles = [word[at + 1] + word[at], word[at], word[at + 1], letter + word[at + 1], word[at] + letter]
        return word[:at] + rng.choice([*middles, word[at] + letter + word[at + 1]]) + word[at + 2 :]

    typed = {each for word in words for _ in range(300) for each in (mistype(word), mistype(mistype(word)))}
    slips = [
        (each, word) for each in [*typed, "kellulitiz"] for word in words if is_slip(each, word, ENGLISH)
    ]
    assert {("guot", "gout"), ("kellulitiz", "cellulitis")} < set(slips)
    assert all(word in spellings.near(each, 1) | spellings.near(each, 2) for each, word in slips)
    assert not spellings.near("boat", 1) | spellings.near("boat", 2)


@pytest.mark.parametrize(
    "said", ["hypokalaemia", "atypical", "stable", "chronic", "prednisone", "right", "6 mg", "low", "zebra"]
)
def test_the_index_of_terms_finds_the_clash_that_comparing_all_would(said):
    terms = parse(
        "acute typical unstable hyperkalaemia left bilateral 5 mg 6 g prednisolone high", ENGLISH
    ).terms
    (ours,) = parse(said, ENGLISH).terms
    few = TermIndex(terms, ENGLISH).against(ours)
    assert len(few) < len(terms) / 2
    assert contrast([ours], few, ENGLISH) == contrast([ours], terms, ENGLISH)
    assert (contrast([ours], few, ENGLISH) is None) == (said == "zebra")


def test_the_index_of_terms_misses_no_look_alike():
    rng = random.Random(0)
    words = sorted({"".join(rng.choices("abc", k=rng.randint(1, 11))) for _ in range(300)})
    terms = [Term(word, Kind.WORD, word) for word in words]
    vocabulary = TermIndex(terms[::2], ENGLISH)
    clashes = [
        (ours, theirs) for ours in terms[1::2] for theirs in terms[::2] if contrast([ours], [theirs], ENGLISH)
    ]
    assert len(clashes) > 100
    assert all(theirs in vocabulary.against(ours) for ours, theirs in clashes)


@pytest.mark.parametrize("count", [1, 64, 300])
def test_lazy_ranking_is_a_stable_sort(count):
    values = np.random.default_rng(0).integers(20, size=count) / 20
    assert list(incite._highest_first(values)) == sorted(range(count), key=lambda at: -values[at])
