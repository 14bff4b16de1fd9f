import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from grading.common import paths
from grading.common.errors import UserError
from grading.language.lexicon import shipped
from grading.model.fitted import Model
from grading.scorers import SCORERS
from grading.training.encoders.encoder import Encoder
from grading.values.predictions import COLUMNS
from grading.values.settings import Settings
from tests.scorers.frames import GOUT, asked, marks

MARKED = pd.concat([GOUT, marks(("gout", 0), ("asthma", 2), ("copd", 0.5), ("", 1), item="q2")])
NEW = pd.concat([asked("goutt", "", "Gout"), asked("gout", "astma", "", item="q2"), asked("x", item="q3")])


@pytest.fixture(scope="module")
def settings(tiny_encoder):
    return Settings(encoder=str(tiny_encoder))


@pytest.fixture(scope="module")
def model(settings):
    return Model.fit(MARKED, "acta", settings=settings)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def test_predictions_keep_the_rows_order_and_index(model):
    shuffled = pd.concat([NEW, NEW]).sample(frac=1, random_state=0)
    predictions = model.predict(shuffled)
    one_by_one = [model.predict(shuffled.iloc[[row]]).iloc[0] for row in range(len(shuffled))]
    assert list(predictions) == COLUMNS and predictions.index.equals(shuffled.index)
    assert list(predictions.reason) == [row.reason for row in one_by_one]


def test_responses_are_compared_only_within_their_item(model):
    both = pd.concat([asked("gout"), asked("gout", item="q2")])
    assert list(model.predict(both).suggested_score) == [1, 0]


def test_no_responses_give_no_rows_of_the_same_types(model):
    pd.testing.assert_frame_equal(model.predict(NEW.iloc[:0]), model.predict(NEW).iloc[:0])


def test_predicting_needs_no_score_and_encodes_each_new_text_once(model, monkeypatch):
    encoded, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, texts: encoded.extend(texts) or embed(self, texts))
    model.predict(asked("goutt", "GOUTT", "goutt.", "gout", "")[["item_id", "response"]])
    assert len(encoded) == 1


def test_full_credit_is_the_highest_score_in_marks_or_key(settings):
    model = Model.fit(MARKED, "acta-untuned", settings=settings, key=marks(("tophus", 3)))
    assert model.full_credit == {"q1": 3, "q2": 2}


def test_a_key_alone_is_enough(settings):
    model = Model.fit(asked("gout"), "acta", settings=settings, key=marks(("gout", 1)))
    assert model.predict(asked("Gout")).suggested_score[0] == 1


def test_settings_are_resolved(tiny_encoder, monkeypatch):
    monkeypatch.setenv("SECOND_MARKER_ENCODER", str(tiny_encoder))
    paper = Model.fit(GOUT, "acta", settings=Settings(recipe="paper")).settings
    assert paper == Settings(
        encoder=str(tiny_encoder),
        recipe="paper",
        epochs=1,
        learning_rate=2e-5,
        lexicon=shipped(),
        language="en",
    )
    assert Model.fit(GOUT, "acta-untuned", settings=Settings(epochs=3)).settings.epochs is None


@pytest.mark.parametrize("marked", [asked("gout"), GOUT.iloc[:0]])
def test_no_marks_is_refused(marked):
    with pytest.raises(UserError, match="has a mark"):
        Model.fit(marked, "acta")


@pytest.mark.parametrize(
    "bad",
    [{"epochs": 0}, {"epochs": 1.5}, {"epochs": 101}, {"recipe": "slow"}]
    + [{"learning_rate": rate} for rate in (0, 1, float("nan"))],
)
def test_settings_out_of_range_are_refused(bad):
    with pytest.raises(UserError, match="must be"):
        Model.fit(GOUT, "acta", settings=Settings(**bad))


def test_progress_reaches_its_totals_and_nothing_else_is_printed(settings, tmp_path, capfd):
    last = {}

    def progress(stage, done, total):
        assert done >= last.get(stage, (0, 0))[0]
        last[stage] = (done, total)

    Model.fit(MARKED, "acta", settings=settings, progress=progress).save(tmp_path)
    Model.load(tmp_path).predict(NEW, progress=progress)
    assert all(done == total for done, total in last.values())
    assert last["Learning from the marks"][1] > 0 and last["Scoring"] == (7, 7)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", SCORERS)
def test_a_saved_model_stands_alone_and_scores_the_same(name, tiny_encoder, tmp_path):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    corpus = (str(paths.SAMPLE_DATA / "teaching.md"),) if SCORERS[name].needs_adaptation else ()
    model = Model.fit(
        MARKED, name, settings=Settings(encoder=str(encoder), corpus=corpus), key=marks(("tophus", 1))
    )
    model.save(tmp_path / "model")
    shutil.rmtree(encoder)
    shutil.rmtree(paths.folder("encoders"))
    loaded = Model.load((tmp_path / "model").rename(tmp_path / "moved"))

    pd.testing.assert_frame_equal(loaded.predict(NEW), model.predict(NEW), check_exact=True)
    for attribute in ("name", "settings", "device", "full_credit"):
        assert getattr(loaded, attribute) == getattr(model, attribute)
    kinds = {path.suffix for path in (tmp_path / "moved").rglob("*") if path.is_file()}
    assert kinds == ({".json", ".safetensors"} if SCORERS[name].default_encoder else {".json"})


def test_saving_replaces_an_older_model(settings, saved):
    Model.fit(GOUT, "acta-untuned", settings=settings).save(saved)
    assert Model.load(saved).name == "acta-untuned"
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("file", ["other/thesis.txt", "other/model.json", "model/scores.csv"])
def test_saving_never_destroys_other_files(model, saved, file):
    precious = saved.parent / file
    precious.parent.mkdir(exist_ok=True)
    precious.write_text("{}")
    for target in (precious.parent, precious):
        with pytest.raises(UserError, match="new or empty folder"):
            model.save(target)
    assert precious.read_text() == "{}"


@pytest.mark.parametrize(("owner", "step"), [(Encoder, "save"), (Path, "rename")])
def test_a_failed_save_leaves_the_older_model(settings, saved, monkeypatch, owner, step):
    original = getattr(owner, step)

    def fail(self, path):
        if owner is Path and self.name != "new":
            return original(self, path)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(owner, step, fail)
    with pytest.raises(UserError, match="No space left"):
        Model.fit(GOUT, "acta-untuned", settings=settings).save(saved)
    assert Model.load(saved).name == "acta"
    assert list(saved.parent.iterdir()) == [saved]


def test_any_missing_or_shortened_file_is_refused(saved):
    files = [path for path in saved.rglob("*") if path.is_file()]
    assert len(files) > 5
    for path in files:
        content = path.read_bytes()
        path.unlink()
        with pytest.raises(UserError, match="damaged"):
            Model.load(saved)
        path.write_bytes(content[:-9])
        with pytest.raises(UserError, match="damaged"):
            Model.load(saved)
        path.write_bytes(content)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 3}, "newer"), ({"name": "x"}, "no model called"), ({"settings": 3}, "damaged")],
)
def test_a_manifest_that_cannot_be_followed_is_refused(saved, change, message):
    manifest = saved / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(UserError, match=message):
        Model.load(saved)
