import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import grading
from grading.evaluation import gaming
from grading.model.fitted import Model
from grading.model.references import gather_items
from grading.scorers import SCORERS, acta_plus, blend
from grading.scorers.item_classifier import Head
from grading.training.contrastive import negatives
from grading.values.settings import Concept, Settings
from tests.support.exams import marked_csv, reading_of

CLINICAL, MEANING = (Path(__file__).with_name(name) for name in ("clinical", "meaning"))


def frame(*rows):
    table = pd.DataFrame(rows, columns=["response", "score"]).assign(item_id="Q")
    return table.assign(examinee_id=[f"E{n}" for n in range(len(table))])


def test_the_default_policy_stops_near_misses_and_credits_rewordings():
    """With the real MiniLM."""
    cases = grading.read(CLINICAL / "test.csv")
    credited = grading.train(CLINICAL / "train.csv", "acta-plus").score(cases)["score"] > 0
    assert credited[cases["score"] == 0].sum() == 0
    assert credited[cases["score"] == 1].sum() >= 12


def test_the_default_policy_scores_the_meaning():
    """With the real MiniLM, and four marks an item."""
    cases = grading.read(MEANING / "test.csv")
    scored = grading.train(MEANING / "train.csv", "acta-plus").score(cases)["score"]
    assert list(cases["response"][scored.notna() & (scored != cases["score"])]) == []
    assert (scored[cases["score"] == 1] == 1).mean() >= 0.75


def test_a_synonym_is_credited_with_its_vocabulary_as_the_reason(tiny_encoder):
    settings = Settings(encoder=str(tiny_encoder), vocabulary=(Concept(("aspirin", "Disprin"), "Brands"),))
    model = Model.fit(frame(("aspirin", 1), ("codeine", 0)), "acta-plus", settings=settings)
    row = model.predict(frame(("give disprin", 0))).iloc[0]
    assert (row["suggested_score"], row["guard"], row["nearest_response"]) == (1, "", "aspirin")
    assert row["reason"].startswith('By Brands, "disprin" is "aspirin"')


def test_a_misspelling_is_credited_with_one_right_reference_and_that_is_its_reason(tiny_encoder):
    model = grading.train(frame(("Amiodarone", 1)), "acta-plus", encoder=tiny_encoder)
    scores = model.score(frame(("amioderone", 0), ("amlodipine", 0), ("not amiodarone", 0)))
    assert scores["status"].tolist() == ["matched", "unmatched", "unmatched"]
    assert (scores["score"][0], scores["nearest_response"][0]) == (1, "Amiodarone")


@pytest.mark.parametrize("name", [name for name in SCORERS if name != "dapt"])
def test_no_model_credits_one_letter_that_makes_another_word(name, tiny_encoder):
    right = "weakness of abduction at the terminal ileum"
    model = grading.train(frame((right, 1), (right, 1), ("gout", 0)), name, encoder=tiny_encoder)
    asked = frame((right.replace("abd", "add"), 0), (right.replace("ileum", "ilium"), 0))
    assert not (model.score(asked, threshold=0)["score"] > 0).any()


def test_the_finished_model_learnt_nothing_from_the_answers_that_calibrated_it(tiny_encoder, monkeypatch):
    marked = frame(*[(f"{'right' if n % 2 else 'wrong'} {n}", n % 2) for n in range(40)])
    tuned_on, fitted_on, calibrated_on = set(), set(), []

    def watch(owner, name, note):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda first, *rest: (note(first), real(first, *rest))[1])

    watch(acta_plus, "with_hard_negatives", lambda item: tuned_on.update(r.text for r in item.references))
    watch(Head, "fit", fitted_on.update)
    watch(blend, "calibrate", calibrated_on.extend)
    model = Model.fit(marked, "acta-plus", settings=Settings(encoder=str(tiny_encoder)))
    held_back = set(marked["response"]) - tuned_on
    ((signals, _),) = calibrated_on
    assert tuned_on == fitted_on
    assert len(held_back) == len(signals) == 8
    assert signals[:, :, 1].max() < 0.99999, "An answer was compared with itself."
    # They are still marked answers, but no part of the reason for a new one's score.
    predicted = model.predict(frame(*[(text + end, 0) for end in ("", " indeed") for text in held_back]))
    assert list(predicted["basis"]) == ["identical"] * 8 + ["blend"] * 8
    assert held_back.isdisjoint(predicted["nearest_response"][8:])


def test_calibration_finds_the_weights_that_made_the_marks():
    rng = np.random.default_rng(0)
    signals, true = rng.normal(size=(20_000, 3, len(blend.USUAL_WEIGHTS))) / 3, blend.USUAL_WEIGHTS * 0.6
    marks = rng.multinomial(1, np.exp(blend.log_probabilities(signals, true)))
    assert blend.calibrate([(signals, marks)]) == pytest.approx(true, rel=0.15)
    assert blend.calibrate([]) == pytest.approx(blend.USUAL_WEIGHTS)


def test_the_same_seed_gives_the_same_scores_and_no_invented_answer_is_evidence(tiny_encoder):
    marked = reading_of(marked_csv()).responses
    asked = pd.DataFrame({"item_id": "Q1", "response": ["not insulin", "insulin or aspirin", "glucagon"]})
    one, other = (
        Model.fit(marked, "acta-plus", settings=Settings(encoder=str(tiny_encoder))).predict(asked)
        for _ in range(2)
    )
    pd.testing.assert_frame_equal(one, other)
    assert set(one["basis"]) == {"blend"}
    assert set(one["nearest_response"]) <= set(marked["response"])


def test_gamed_answers_share_no_wording_with_hard_negatives():
    items = gather_items(grading.read(CLINICAL / "train.csv"))
    trained_on = {
        text
        for seed in range(30)
        for item in items
        for text in negatives.hard_negatives(item, random.Random(seed))
    }
    gamed = gaming.gamed_answers(items)
    assert set(gamed["kind"]) == set(gaming.KINDS)
    assert trained_on.isdisjoint(gamed["response"].str.lower())
    assert any("hypokal" in text for text in trained_on)
