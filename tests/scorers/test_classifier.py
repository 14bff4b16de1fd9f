import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from grading.common.errors import UserError
from grading.model.fitted import Model
from grading.scorers import holds
from grading.training.classifier import hyperparameters as plan
from grading.values.predictions import Basis, Evidence
from grading.values.settings import Settings
from tests.scorers.frames import GOUT, asked, marks
from tests.support.tiny import build_tiny_encoder

NEW = asked("goutt", "acute gout flare", "celulitis", "septic joint", "a fracture")
THREE = marks(("aaa", 0), ("aa a", 0), ("mmm", 0.5), ("m mm", 0.5), ("zzz", 1), ("z zz", 1))
MODERATE = {"epochs": 40, "learning_rate": 1e-3}
THOROUGH = {"epochs": 60, "learning_rate": 5e-3}


def fit(encoder, marked=GOUT, **settings):
    return Model.fit(marked, "bert", settings=Settings(encoder=str(encoder), **settings))


def probabilities(predictions):
    return [dict(Evidence.from_json(text).probabilities) for text in predictions["evidence"]]


def test_it_learns_three_levels_and_reports_their_probabilities(tiny_encoder):
    predictions = fit(tiny_encoder, THREE, **THOROUGH).predict(THREE)
    assert list(predictions["suggested_score"]) == list(THREE["score"])
    assert set(predictions["basis"]) == {Basis.CLASSIFIER}
    for row, given in zip(predictions.itertuples(), probabilities(predictions), strict=True):
        assert list(given) == [0, 0.5, 1]
        assert sum(given.values()) == pytest.approx(1, abs=1e-5)
        assert 0.5 < row.confidence == given[row.suggested_score] < 1


def test_the_deciding_word_comes_first(tiny_encoder):
    wrong = ["a", "b", "c", "a b", "b c", "c a", "a b c"]
    marked = marks(*[(text, 0) for text in wrong], *[(f"{text} yy", 1) for text in wrong])
    predictions = fit(tiny_encoder, marked, **MODERATE).predict(asked("b a yy", "c b yy"))
    firsts = [Evidence.from_json(text).words[0] for text in predictions["evidence"]]
    assert [(word, value > 0) for word, value in firsts] == [("yy", True)] * 2


def test_items_without_questions_are_told_apart(tiny_encoder):
    model = fit(tiny_encoder, pd.concat([GOUT, GOUT.assign(item_id="q2")]), **MODERATE)
    first, second = (model.predict(NEW.assign(item_id=item))["confidence"] for item in ("q1", "q2"))
    assert (first - second).abs().max() > 1e-4


def test_an_item_keeps_to_its_own_scores(tiny_encoder):
    model = fit(tiny_encoder, pd.concat([THREE, marks(("aaa", 0), ("zzz", 1), item="q2")]), **THOROUGH)
    assert model.predict(asked("mmm"))["suggested_score"].item() == 0.5
    predictions = model.predict(asked("mmm", item="q2"))
    assert predictions["suggested_score"].item() in (0, 1)
    assert list(probabilities(predictions)[0]) == [0, 1]


@pytest.mark.parametrize("others", [GOUT[:0], GOUT])
def test_an_item_with_one_level_is_held(tiny_encoder, others):
    model = fit(tiny_encoder, pd.concat([others, marks(("gout", 1), item="q2")]))
    row = model.predict(asked("fracture", item="q2")).iloc[0]
    assert (row["suggested_score"], row["hold"]) == (1, holds.ONE_LEVEL)
    assert row["confidence"] < 1


def test_what_it_could_not_read_is_held(tiny_encoder):
    model = fit(tiny_encoder, GOUT.assign(question="why? " * 100))
    found = model.predict(asked("gout " * 20, "gout " * 30, "gout 痛"))["hold"]
    assert list(found) == ["", holds.TOO_LONG, holds.UNKNOWN_CHARACTERS]


@pytest.mark.parametrize(("text", "message"), [(" ", "blank"), ("gout " * 40, "longer than")])
def test_nothing_to_learn_from_is_explained(tiny_encoder, text, message):
    with pytest.raises(UserError, match=message):
        fit(tiny_encoder, marks((text, 1), (text + " ", 0)))


def test_the_seed_alone_decides_the_scores(tiny_encoder):
    marked = pd.concat([GOUT, GOUT.assign(item_id="q2")])
    first, again, other = (fit(tiny_encoder, marked, seed=seed).predict(NEW) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again, check_exact=True)
    assert not first["confidence"].equals(other["confidence"])


@pytest.mark.parametrize("architecture", ["bert", "distilbert"])
def test_saving_and_company_change_no_score(tmp_path, architecture):
    model = fit(build_tiny_encoder(tmp_path / "encoder", architecture=architecture))
    assert (model.settings.epochs, model.settings.learning_rate) == (plan.MAX_EPOCHS, plan.LEARNING_RATE)
    model.save(tmp_path / "model")
    expected = model.predict(NEW)
    pd.testing.assert_frame_equal(Model.load(tmp_path / "model").predict(NEW), expected, check_exact=True)
    np.testing.assert_allclose(model.predict(NEW[:1])["confidence"], expected["confidence"][:1], atol=2e-6)


@pytest.mark.parametrize(("architecture", "explains"), [("albert", True), ("deberta-v2", False)])
def test_unusual_architectures_score_with_words_or_without(tmp_path, architecture, explains):
    predictions = fit(build_tiny_encoder(tmp_path, architecture=architecture), **MODERATE).predict(NEW)
    assert predictions["confidence"].nunique() > 1
    assert any(Evidence.from_json(text).words for text in predictions["evidence"]) == explains


def foreign(encoder, folder, labels, **config):
    """A classifier as transformers itself saves one."""
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(
        encoder, id2label=dict(enumerate(labels)), **config
    )
    torch.nn.init.normal_(model.classifier.weight)
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
    return model.eval()


def adopt(folder, marked=GOUT):
    return Model.adopt(folder, marked, key=None, settings=Settings())


@pytest.mark.parametrize(
    ("labels", "marked", "scores"),
    [
        (["LABEL_0", "LABEL_1"], GOUT, [0, 1]),
        (["Correct", "Incorrect"], GOUT, [1, 0]),
        (["wrong", "right"], GOUT.assign(score=GOUT["score"] * 2), [0, 2]),
        (["1", "0", "0.5"], THREE, [1, 0, 0.5]),
        (["LABEL_0", "LABEL_1", "LABEL_2"], THREE, [0, 0.5, 1]),
    ],
)
def test_an_adopted_classifier_scores_as_in_transformers(tiny_encoder, tmp_path, labels, marked, scores):
    stock, texts = foreign(tiny_encoder, tmp_path / "theirs", labels), list(NEW["response"])
    inputs = AutoTokenizer.from_pretrained(tiny_encoder)(
        ["why?"] * 5, texts, padding=True, return_tensors="pt"
    )
    expected = stock(**inputs).logits.softmax(dim=1).detach()

    model = adopt(tmp_path / "theirs", marked.assign(question="why?"))
    predictions = model.predict(NEW)
    found = [[given[score] for score in scores] for given in probabilities(predictions)]
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert list(predictions["suggested_score"]) == [scores[index] for index in expected.argmax(dim=1)]
    model.save(tmp_path / "ours")
    pd.testing.assert_frame_equal(Model.load(tmp_path / "ours").predict(NEW), predictions, check_exact=True)


@pytest.mark.parametrize(
    ("labels", "config", "message"),
    [
        (["NEGATIVE", "POSITIVE"], {}, "cannot be read as scores"),
        (["contradiction", "neutral", "entailment"], {}, "cannot be read as scores"),
        (["1", "1.0"], {}, "cannot be read as scores"),
        (["LABEL_0"], {}, "regression"),
        (["0", "1"], {"problem_type": "multi_label_classification"}, "multi-label"),
        (["LABEL_0", "LABEL_1", "LABEL_2"], {}, r"do not fit the scores in the marks \(0, 1\)"),
        (["1", "2"], {}, "do not fit"),
    ],
)
def test_wrong_labels_are_refused(tiny_encoder, tmp_path, labels, config, message):
    foreign(tiny_encoder, tmp_path, labels, **config)
    with pytest.raises(UserError, match=message):
        adopt(tmp_path)


def test_a_missing_head_is_refused(tiny_encoder):
    with pytest.raises(UserError, match="no classifier head"):
        adopt(tiny_encoder)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_damaged_file_is_refused(tiny_encoder, tmp_path, name):
    foreign(tiny_encoder, tmp_path, ["0", "1"])
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
    with pytest.raises(UserError, match="cannot be used"):
        adopt(tmp_path)


def test_pickled_weights_are_refused(tiny_encoder, tmp_path):
    torch.save(foreign(tiny_encoder, tmp_path, ["0", "1"]).state_dict(), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(UserError, match="safetensors"):
        adopt(tmp_path)
