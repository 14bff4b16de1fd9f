"""Taking an examinee out of each kind of model, in the folders that the release saved."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from grading.files import read_responses
from grading.model import erasure
from grading.model.fitted import ERASED, Model, examinee_digest
from grading.scorers import SCORERS
from grading.scorers.item_classifier import _ngrams
from grading.values.settings import Settings
from tests.released.adapter import STORED

MODELS = STORED / "clinic/models"
ONLY_WEIGHTS = {"classifier.json", "head.safetensors"}
HANDLED = {"model.json", "references.json", "references.safetensors", "blend.safetensors"}


def forget(tmp_path, name, references, models=MODELS):
    texts = {(item_id, reference.text) for item_id, reference in references}
    spellings = {(item_id, reference.response): ERASED for item_id, reference in references}
    ids = pd.read_csv(STORED / "clinic/inputs/marked.csv")["examinee_id"]
    forgotten = erasure.Forgotten(ids[0], "Erased 1", texts, spellings)
    assert erasure.write_without(forgotten, models / name, tmp_path / "new")
    assert examinee_digest(ids[0]) in (models / name / "model.json").read_text()
    assert examinee_digest(ids[0]) not in (tmp_path / "new/model.json").read_text()
    return Model.load(tmp_path / "new")


def asked(items):
    rows = [
        (item.item_id, f"{r.response}{more}")
        for item in items
        for r in item.references
        for more in ("", " too")
    ]
    return pd.DataFrame(rows, columns=["item_id", "response"])


@pytest.mark.parametrize("name", [*SCORERS, "adopted", "incite-by-length"])
def test_references_go_and_other_items_are_scored_as_before(name, tmp_path, tiny_encoder):
    """The first item loses every reference, which renumbers the saved arrays, and the second loses one."""
    models = MODELS
    if not (models / name).exists():  # The release had no such model.
        marked, models = read_responses(STORED / "clinic/inputs/marked.csv").responses, tmp_path
        Model.fit(marked, name, settings=Settings(encoder=str(tiny_encoder))).save(models / name)
    old = Model.load(models / name)
    first, second, *others = old.items
    lone = max((r for r in second.references if not r.key_scores), key=lambda r: len(r.text))
    going = [(first.item_id, r) for r in first.references] + [(second.item_id, lone)]
    new = forget(tmp_path, name, going, models)

    kept = {(item.item_id, r.text) for item in new.items for r in item.references}
    every = {(item.item_id, r.text) for item in old.items for r in item.references}
    assert every - kept == {(item_id, r.text) for item_id, r in going if not r.key_scores}
    found = new.predict(asked([second]))
    assert json.dumps(lone.response, ensure_ascii=False) not in "".join(found["evidence"])
    assert found["suggested_score"].notna().any()
    assert new.predict(asked([first])).shape[0] == 2 * len(first.references)
    # The majority is counted over every item.
    columns = (
        ["nearest_response"] if name == "majority" else ["suggested_score", "confidence", "nearest_response"]
    )
    assert others
    pd.testing.assert_frame_equal(new.predict(asked(others))[columns], old.predict(asked(others))[columns])
    outside_encoders = {p.name for p in (tmp_path / "new").rglob("*.*") if "encoder" not in p.parts[-3:-1]}
    assert outside_encoders <= HANDLED | ONLY_WEIGHTS, "Teach erasure.py about the new file"


def test_their_embeddings_and_hashed_ngrams_go(tmp_path):
    item = Model.load(MODELS / "acta-plus").items[0]
    place, lone = max(
        ((n, r) for n, r in enumerate(item.references) if r.is_settled and not r.key_scores),
        key=lambda found: len(found[1].text),
    )
    forget(tmp_path, "acta-plus", [(item.item_id, lone)])
    for part in ("published", "tuned"):
        file = f"scorer/{part}/references.safetensors"
        embedding = load_file(MODELS / "acta-plus" / file)["0.embeddings"][place].tobytes()
        assert embedding in (MODELS / "acta-plus" / file).read_bytes()
        assert embedding not in (tmp_path / "new" / file).read_bytes()
    others = [r.text for r in item.references if r != lone]
    own = np.setdiff1d(_ngrams([lone.text]).indices, _ngrams(others).indices)
    before, after = (
        np.isin(own, load_file(folder / "scorer/blend.safetensors")["0.columns"]).sum()
        for folder in (MODELS / "acta-plus", tmp_path / "new")
    )
    assert (before > 0, after) == (True, 0)


def test_a_model_that_holds_nothing_of_them_gets_no_new_version(tmp_path):
    nobody = erasure.Forgotten("nobody", "Erased 1", {("Q1", "never written")}, {})
    assert not erasure.write_without(nobody, MODELS / "acta", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_damage_is_not_passed_off_as_a_sound_new_version(tmp_path):
    folder = shutil.copytree(MODELS / "exact", tmp_path / "old")
    (folder / "references.json").write_text("[]")
    with pytest.raises(erasure.DamagedModel):
        erasure.write_without(erasure.Forgotten("A", "Erased 1", set(), {}), folder, tmp_path / "new")
