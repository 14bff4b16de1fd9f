import numpy as np
import pandas as pd
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sklearn.decomposition import PCA

from grading.model.fitted import Model
from grading.scorers import holds, neighbours
from grading.training.encoders.download import fetch
from grading.values.predictions import Evidence
from grading.values.settings import MINILM, Settings
from tests.scorers.frames import GOUT, RIGHT, WRONG, asked, marks

NEW = asked("goutt", "acute gout flare", "celulitis", "septic joint", "a fracture")


def fit(encoder, name="acta", marked=GOUT, **settings):
    return Model.fit(marked, name, settings=Settings(encoder=str(encoder), **settings))


def separation(model):
    """At worst, how much nearer a reference is to two others than to any with the other score."""
    evidence = model.predict(GOUT)["evidence"].map(Evidence.from_json)
    return min(each.neighbours[2].similarity - each.rival.similarity for each in evidence)


@pytest.mark.parametrize("real", [False, True])
def test_neighbours_and_rival_agree_with_brute_force(tiny_encoder, real, monkeypatch):
    monkeypatch.setattr(neighbours, "CHUNK", 2)
    folder = fetch(MINILM) if real else tiny_encoder
    stock = SentenceTransformer(str(folder), device="cpu")
    cosines = stock.similarity(stock.encode(list(NEW.response)), stock.encode(list(GOUT.response))).numpy()

    for row, expected in zip(fit(folder, "acta-untuned").predict(NEW).itertuples(), cosines, strict=True):
        ranked = GOUT.assign(cosine=expected).sort_values("cosine", ascending=False)
        evidence = Evidence.from_json(row.evidence)
        assert [each.response for each in evidence.neighbours] == list(ranked.response[:3])
        assert row.suggested_score == ranked.score.iloc[0]
        assert row.confidence == pytest.approx(expected.max(), abs=1e-5)
        assert evidence.rival.response == ranked[ranked.score != row.suggested_score].response.iloc[0]


def test_the_map_is_the_references_principal_components(tiny_encoder):
    stock = SentenceTransformer(str(tiny_encoder), device="cpu")
    references, new = (stock.encode(list(frame.response), normalize_embeddings=True) for frame in (GOUT, NEW))
    places = fit(tiny_encoder, "acta-untuned").predict(NEW)[["map_x", "map_y"]]
    np.testing.assert_allclose(places.abs(), np.abs(PCA(2).fit(references).transform(new)), atol=1e-4)


def test_a_prediction_does_not_depend_on_its_company(tiny_encoder):
    model = fit(tiny_encoder)
    alone = pd.concat(model.predict(NEW.iloc[[row]]) for row in range(len(NEW)))
    pd.testing.assert_frame_equal(
        alone.drop(columns="evidence"), model.predict(NEW).drop(columns="evidence"), atol=2e-6
    )


@pytest.mark.parametrize(("recipe", "epochs"), [("fast", 60), ("paper", 30)])
def test_fine_tuning_pushes_the_scores_apart(tiny_encoder, recipe, epochs):
    tuned = fit(tiny_encoder, recipe=recipe, epochs=epochs, learning_rate=5e-3)
    assert separation(fit(tiny_encoder, "acta-untuned")) < 0.05
    assert separation(tuned) > 0.35


def test_minilm_learns_that_right_answers_are_alike():
    new = asked("an attack of gout")
    before, after = (fit(MINILM, name) for name in ("acta-untuned", "acta"))
    assert separation(after) > separation(before) + 0.1
    assert before.predict(new).confidence[0] < after.predict(new).confidence[0]
    assert after.predict(new).suggested_score[0] == 1


def test_minilm_cannot_tell_emoji_apart_and_says_so():
    model = fit(MINILM, "acta-untuned", marks(("potassium 🔼", 1), ("sodium", 0)))
    assert model.predict(asked("potassium 🔽")).hold[0] == holds.UNREADABLE


@pytest.mark.parametrize("recipe", ["fast", "paper"])
@pytest.mark.parametrize("float32", ["0", "1"])
def test_the_seed_alone_decides_the_scores(tiny_encoder, recipe, float32, monkeypatch):
    monkeypatch.setenv("SECOND_MARKER_FLOAT32", float32)
    marked = marks(*[(f"{text} {n}", text in RIGHT) for text in RIGHT + WRONG for n in range(3)])

    def scores(seed, rows):
        torch.rand(1)
        model = fit(tiny_encoder, marked=rows, recipe=recipe, epochs=2, learning_rate=1e-3, seed=seed)
        return model.predict(NEW)

    first = scores(1, marked)
    pd.testing.assert_frame_equal(first, scores(1, marked[::-1]), check_exact=True)
    assert not first.confidence.equals(scores(2, marked).confidence)


def test_fitting_leaves_the_callers_random_state_alone(tiny_encoder):
    state = torch.get_rng_state()
    fit(tiny_encoder, recipe="paper", seed=-7)
    assert torch.equal(state, torch.get_rng_state())


def test_an_item_with_one_score_level_teaches_nothing(tiny_encoder):
    one_level = marks(("asthma", 1), ("wheeze", 1), item="q2")
    with_it = fit(tiny_encoder, marked=pd.concat([GOUT, one_level]))
    pd.testing.assert_frame_equal(with_it.predict(NEW), fit(tiny_encoder).predict(NEW), check_exact=True)
    assert fit(tiny_encoder, marked=one_level).settings.epochs is None


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_cuda_trains_repeatably_and_its_model_scores_alike_on_a_cpu(tiny_encoder, tmp_path, monkeypatch):
    model, again = (fit(tiny_encoder, recipe="paper", epochs=30, learning_rate=5e-3) for _ in range(2))
    on_gpu = model.predict(NEW)
    assert model.device.startswith("NVIDIA GPU") and separation(model) > 0.35
    pd.testing.assert_frame_equal(on_gpu, again.predict(NEW), check_exact=True)

    model.save(tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    np.testing.assert_allclose(Model.load(tmp_path).predict(NEW).confidence, on_gpu.confidence, atol=1e-4)
